"""What is not pixels crosses the direct route byte for byte, or is missed by the inventory."""

import struct

import numpy as np
import pytest
from PIL import Image, JpegImagePlugin, PngImagePlugin

from batching import INVERT, SAME, distance, noise, png_chunk, png_chunks, profile_of, quarters
from batching import read, wide_profile, write
from jpegs import camera_exif, encoded, jpeg_segments, with_segments
from marks import needs, needs_jxl


def test_jpeg_segments_cross_as_they_are(direct):
    private = [(0xEB, b"JP\0\1 credentials"), (0xED, b"Photoshop 3.0\08BIM\7\xd0\0\0\0\0\0\2ab")]
    jpeg = encoded(
        quarters(), "JPEG", exif=camera_exif(1), icc_profile=wide_profile(), dpi=(72, 96)
    )
    video = b"\0\0\0\x18ftypmp42" + b"a motion photo's video" * 99
    (direct / "in/camera.jpg").write_bytes(
        with_segments(jpeg, *private, (0xFE, b"\xe9t\xe9")) + video
    )
    write(direct / "in/bare.jpg", quarters())
    before = {name: jpeg_segments(direct / f"in/{name}") for name in direct.files("in")}
    notes = direct.notes("-r", INVERT, "--keep-attachments", "--overwrite", "-o", "in", "in")
    assert notes == {"bare.jpg": "", "camera.jpg": "kept its data after the picture unfiltered"}
    for name, segments in before.items():
        assert sorted(jpeg_segments(direct / f"in/{name}")) == sorted(segments)
        assert distance(read(direct / f"in/{name}"), 255 - quarters()) < 8
    assert (direct / "in/camera.jpg").read_bytes().endswith(b"\xff\xd9" + video)


@needs("exiftool")
@pytest.mark.parametrize(
    "kind", ["jpg", "png", "tif", "webp", "heic", "avif", pytest.param("jxl", marks=needs_jxl)]
)
def test_a_maker_note_stays_readable(direct, kind):
    write(direct / "a.jpg", quarters(64, 96), exif=camera_exif(6), icc_profile=wide_profile())
    direct.execute("exiftool", "-overwrite_original", "-XMP-dc:Title=照片", "a.jpg")
    assert direct.notes("-r", SAME, "--format", kind, "-o", "in", "a.jpg") == {"a.jpg": ""}
    assert direct.notes("-r", SAME, "--overwrite", "-o", "in", "in") == {f"a.{kind}": ""}
    assert direct.notes("-r", SAME, "--format", "jpg", "-o", "back", "in") == {f"a.{kind}": ""}
    for path in (f"in/a.{kind}", "back/a.jpg"):
        tags = direct.tags(path)
        found = [tags[key] for key in ("Sanyo:SpecialMode", "IFD0:Orientation", "XMP-dc:Title")]
        assert found == ["1 2 3", 1, "照片"]
    assert distance(read(direct / "back/a.jpg"), np.rot90(quarters(64, 96), -1)) < 8
    assert profile_of(direct / "back/a.jpg") == wide_profile()


@needs("exiftool")
def test_further_pictures_of_a_jpeg(direct):
    xmp = b"""http://ns.adobe.com/xap/1.0/\0<x:xmpmeta xmlns:x="adobe:ns:meta/">
        <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description
        xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" xmlns:xmp="http://ns.adobe.com/xap/1.0/"
        xmlns:Container="http://ns.google.com/photos/1.0/container/" hdrgm:Version="1.0"
        xmp:Rating="4"><Container:Directory><rdf:Seq/></Container:Directory></rdf:Description>
        </rdf:RDF></x:xmpmeta>"""
    gain = {"save_all": True, "append_images": [Image.new("RGB", (48, 32), (99, 99, 99))]}
    for name, turn in (("upright", 1), ("turned", 6)):
        both = encoded(quarters(), "MPO", exif=camera_exif(turn), **gain)
        (direct / f"in/{name}.jpg").write_bytes(with_segments(both, (0xE1, xmp)))
    (direct / "in/cut.jpg").write_bytes(both[:-20])
    turned = (direct / "in/turned.jpg").read_bytes()

    errors = direct.errors("-r", INVERT, "--keep-attachments", "--overwrite", "-o", "in", "in")
    assert "further pictures" in errors["turned.jpg"] and "cut short" in errors["cut.jpg"]
    assert (direct / "in/turned.jpg").read_bytes() == turned
    with Image.open(direct / "in/upright.jpg") as image:
        assert distance(np.asarray(image), 255 - quarters()) < 8
    direct.sh("exiftool -b -MPImage2 in/upright.jpg > second.jpg")
    assert (read(direct / "second.jpg", "L") == 99).all()

    assert (
        "further pictures" in direct.notes("-r", SAME, "-o", "out", "in/turned.jpg")["turned.jpg"]
    )
    tags = direct.tags("out/turned.jpg")
    assert [key for key in tags if key.startswith(("MP", "XMP")) and "Toolkit" not in key] == [
        "XMP-xmp:Rating"
    ]


@needs("cjpeg")
def test_jpeg_encodings(direct):
    pixels = write(direct / "a.ppm", quarters())
    (direct / "in").mkdir()
    direct.sh(
        """cjpeg -sample 1x2,1x2,1x2 a.ppm > in/alike.jpg
        cjpeg -sample 2x1 -progressive -restart 1 a.ppm > in/progressive.jpg
        cjpeg -arithmetic a.ppm > in/arithmetic.jpg
        cjpeg -rgb a.ppm > in/rgb.jpg"""
    )
    assert not any(direct.notes("-r", INVERT, "-o", "out", "in").values())
    for name, sampling in {"alike": 0, "progressive": 1, "arithmetic": 2, "rgb": 0}.items():
        with Image.open(direct / f"out/{name}.jpg") as image:
            assert JpegImagePlugin.get_sampling(image) == sampling, name
            assert distance(np.asarray(image), 255 - pixels) < 8, name


def test_a_linear_profile_changes_no_sample(direct):
    profile = bytearray(wide_profile())
    struct.pack_into(">H2xi", profile, profile.index(b"para") + 8, 0, 65536)
    edge = np.array([[[0] * 3, [200] * 3]], np.uint8)
    write(direct / "in/a.jpg", np.full((16, 16, 3), [128, 64, 200], "u1"), icc_profile=profile)
    write(direct / "in/b.png", edge, icc_profile=bytes(profile))
    direct.run("-r", "convolve kernel='1 1'", "-o", "out", "in")
    assert np.abs(read(direct / "out/a.jpg") - np.array([128, 64, 200])).max() <= 2
    assert profile_of(direct / "out/a.jpg") == profile
    assert read(direct / "out/b.png")[0, 0].tolist() == [100] * 3


@needs("convert")
def test_png_chunks_cross_as_they_are(direct):
    text = PngImagePlugin.PngInfo()
    text.add_text("Copyright", "Example")
    text.add_text("parameters", "a prompt " * 50, zip=True)
    text.add_itxt("Title", "照片", "zh")
    plain = encoded(noise(), "PNG", pnginfo=text, dpi=(300, 300), icc_profile=wide_profile())
    early = png_chunk(b"cICP", bytes([9, 16, 0, 1])) + png_chunk(b"gAMA", bytes([0, 1, 134, 160]))
    late = png_chunk(b"prVt", b"private")
    (direct / "in/a.png").write_bytes(plain[:33] + early + plain[33:-12] + late + plain[-12:])
    direct.sh("convert in/a.png -interlace PNG -depth 16 -set comment Hello PNG48:in/b.png")

    notes = direct.notes("-r", SAME, "--format", "webp", "-o", "webp", "in/a.png")["a.png"]
    assert all(word in notes for word in ("Copyright", "HDR", "prVt", "resolution"))
    assert not any(direct.notes("-r", INVERT, "-o", "out", "in").values())
    for name in ("a.png", "b.png"):
        before, after = (png_chunks(direct / f"{side}/{name}") for side in ("in", "out"))
        picture = (b"IHDR", b"IDAT")
        assert [c for c in after if c[0] not in picture] == [
            c for c in before if c[0] not in picture
        ]
        assert np.array_equal(read(direct / f"out/{name}"), 255 - read(direct / f"in/{name}"))


@needs("convert")
def test_every_kind_of_png(direct):
    clear = np.dstack([quarters(), np.full((32, 48), 255, np.uint8)])
    clear[:4, :4] = 0
    write(direct / "a.png", clear)
    (direct / "in").mkdir()
    direct.sh(
        """convert a.png PNG8:in/palette.png
        convert a.png -define png:color-type=2 in/keyed.png
        convert a.png -interlace PNG PNG64:in/deep.png
        convert a.png -alpha off -monochrome in/bilevel.png
        convert a.png -alpha off -colorspace Gray -depth 4 in/nibbles.png"""
    )
    direct.run("-r", SAME, "-o", "out", "in")
    for name in direct.files("in"):
        before, after = (direct.magick(f"{side}/{name}", (32, 48, 4), 16) for side in ("in", "out"))
        assert np.array_equal(before, after), name


@needs("convert", "exiftool")
def test_metadata_as_imagemagick_writes_it(direct):
    write(direct / "a.jpg", quarters())
    direct.sh(
        """exiftool -overwrite_original -IPTC:City=Bergen -XMP:Title=Harbour a.jpg
        mkdir in; convert a.jpg in/b.tif; convert a.jpg in/c.png"""
    )
    direct.run("-r", SAME, "--format", "jpg", "-o", "out", "in")
    for name in ("b", "c"):
        tags = direct.tags(f"out/{name}.jpg")
        assert (tags["IPTC:City"], tags["XMP-dc:Title"]) == ("Bergen", "Harbour")


def test_resolution_is_neither_lost_nor_invented(direct):
    write(direct / "in/none.jpg", quarters())
    write(direct / "in/fine.png", quarters(), dpi=(600, 300))
    for kind in ("jpg", "png", "tif"):
        assert not any(direct.notes("-r", SAME, "--format", kind, "-o", kind, "in").values())
        with Image.open(direct / f"{kind}/fine.{kind}") as image:
            assert np.allclose(np.array(image.info["dpi"], float), (600, 300), atol=0.1)
        with Image.open(direct / f"{kind}/none.{kind}") as image:
            assert image.info.get("dpi", (1, 1)) == (1, 1)
