"""What survives a batch: pixels, depth, alpha, profiles, metadata, orientation and layers."""

import io
import json
import os
import re

import numpy as np
import pytest
import tifffile
from astropy.io import fits
from PIL import Image, ImageCms, ImageOps, JpegImagePlugin

from batching import INVERT, SAME, distance, frames, noise, png_layout, profile_of, quarters
from batching import read, wide_profile, write
from harness import GIMP3
from marks import each_route, needs


TAGGED = ("jpg", "png", "tif", "webp")


@pytest.mark.slow
def test_depth_and_alpha(batch):
    ramp = np.arange(65536, dtype=np.uint16).reshape(256, 256)
    floats = np.random.default_rng(0).uniform(-1, 4, (8, 8, 3)).astype(np.float32)
    translucent = noise(channels=4) | np.array([0, 0, 0, 1], np.uint8)
    eight_bits = {
        "rgb.png": noise(),
        "grey.png": noise(channels=1),
        "translucent.png": translucent,
        "grey-alpha.png": translucent[..., 2:].copy(),
        "opaque-alpha.png": translucent | np.array([0, 0, 0, 255], np.uint8),
        "tall.tga": noise(300, 5),
        "grey.tga": noise(channels=1),
        "translucent.tga": translucent,
        "rgb.webp": noise(),
        "translucent.webp": translucent,
    }
    tiffs = {"rgb.tif": noise(), "deep.tif": noise(dtype=np.uint16), "translucent.tif": translucent}
    for name, pixels in eight_bits.items():
        write(batch / f"in/{name}", pixels, lossless=True)
    for name, pixels in (tiffs | {"float.tif": floats}).items():
        tifffile.imwrite(batch / f"in/{name}", pixels, photometric="rgb")
    write(batch / "in/ramp.png", ramp)

    report = batch.report("-r", SAME, "-o", "out", "in")
    assert not any(line["notes"] for line in report.values())
    for name, pixels in eight_bits.items():
        assert np.array_equal(read(batch / f"out/{name}"), pixels), name
    for name, pixels in tiffs.items():
        result = tifffile.imread(batch / f"out/{name}")
        assert result.dtype == pixels.dtype and np.array_equal(result, pixels), name
    assert png_layout(batch / "out/ramp.png") == (16, 0)
    assert np.array_equal(read(batch / "out/ramp.png"), ramp)
    result = tifffile.imread(batch / "out/float.tif")
    assert result.dtype == np.float32 and np.abs(result - floats).max() < 5e-5
    assert profile_of(batch / "out/rgb.png") is None

    for kind in ("psd", "pgm"):
        batch.run("-r", SAME, "--format", kind, "-o", kind, "in/ramp.png")
        batch.run("-r", SAME, "--format", "png", "-o", kind, f"{kind}/ramp.{kind}")
        assert np.array_equal(read(batch / f"{kind}/ramp.png"), ramp), kind


@each_route
def test_what_changes_is_said(batch, via):
    Image.fromarray(quarters()).quantize(4).save(batch / "in/indexed.png")
    Image.fromarray(quarters()).convert("CMYK").save(batch / "in/cmyk.jpg")
    tifffile.imwrite(batch / "in/deep.tif", quarters() * np.uint16(257), photometric="rgb")
    write(batch / "in/clear.png", np.zeros((8, 8, 4), np.uint8))
    words = {"indexed": "to RGB", "cmyk": "CMYK", "deep": "8 bits", "clear": "white"}
    args = ("-r", SAME, "--via", via, "--format", "jpg", "-o", "out", "in")
    result = batch.run(*args)
    for name, word in words.items():
        assert any(f"in/{name}." in line and word in line for line in result.stderr.splitlines())
    for name in ("indexed", "deep"):
        assert distance(read(batch / f"out/{name}.jpg"), quarters()) < 2
    assert (read(batch / "out/clear.jpg") == 255).all()

    batch.run("-r", INVERT, "-o", "same", "in/indexed.png")
    assert png_layout(batch / "same/indexed.png") == (8, 2)
    assert np.array_equal(read(batch / "same/indexed.png"), 255 - quarters())


def test_colours_move_to_srgb_where_no_profile_fits(batch):
    pixels = write(batch / "a.png", quarters() // 2 + 64, icc_profile=wide_profile())
    report = batch.report("-r", SAME, "--format", "ppm", "-o", "out", "a.png")
    assert "sRGB" in report["a.png"]["notes"][0]
    wide, srgb = io.BytesIO(wide_profile()), ImageCms.createProfile("sRGB")
    expected = np.asarray(ImageCms.profileToProfile(Image.fromarray(pixels), wide, srgb))
    assert distance(read(batch / "out/a.ppm"), expected) < 1 < distance(pixels, expected)


def hostile_preferences(profile):
    """A user who has told GIMP to export no metadata, and never to turn a picture."""
    kinds = ("color-profile", "metadata-exif", "metadata-xmp", "metadata-iptc")
    (profile / "gimprc").write_text("".join(f"(export-{kind} no)\n" for kind in kinds))
    parasites = {
        "jpeg-save-defaults": "10 0 1 1 0 1 0 0 0 0 0 0 0 0 0 0",
        "png-save-defaults": "0 0 0 0 0 0 0 0 9 0 0 0 0 0",
        "gimp-metadata-exif-rotate(image/jpeg)": "no",
    }
    text = "".join(f'(parasite "{k}" 1 {len(v) + 1} "{v}\\0")\n' for k, v in parasites.items())
    (profile / "parasiterc").write_text(text)
    return text


@needs("exiftool")
@pytest.mark.parametrize("via", ["direct", pytest.param("gimp", marks=pytest.mark.slow)])
def test_orientation_date_and_profile(batch, via):
    parasites = hostile_preferences(batch.profile)
    names = [f"{turn}.{kind}" for turn in range(1, 9) for kind in TAGGED]
    for name in names:
        write(batch / f"in/{name}", quarters(), icc_profile=wide_profile(), quality=95)
    date = "2001:02:03 04:05:06"
    tag = ("-n", "-overwrite_original", "-EXIF:Orientation<${FileName;s/\\..*//}")
    batch.execute("exiftool", *tag, f"-DateTimeOriginal={date}", "in")

    batch.run("-r", INVERT, "--via", via, "-o", "out", "in")
    found = json.loads(batch.execute("exiftool", "-j", "-n", "out").stdout)
    assert len(found) == len(names)
    for tags in found:
        name = tags["FileName"]
        assert (tags["Orientation"], tags["DateTimeOriginal"]) == (1, date), name
        shown = Image.fromarray(quarters())
        shown.getexif()[0x0112] = int(name[0])
        expected = 255 - np.asarray(ImageOps.exif_transpose(shown))
        assert distance(read(batch / f"out/{name}"), expected) < 8, name
        assert profile_of(batch / f"out/{name}") == wide_profile(), name
    assert (batch.profile / "parasiterc").read_text() == parasites


XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:survey="urn:example:survey/" survey:Plot="7b"/>
</rdf:RDF></x:xmpmeta>"""

TAGS = {
    "IFD0:Make": "Acme",
    "IFD0:ImageDescription": "A description",
    "IFD0:ModifyDate": "2002:03:04 05:06:07",
    "IFD0:XPKeywords": "one;two",
    "ExifIFD:UserComment": "A comment",
    "ExifIFD:ISO": 400,
    "GPS:GPSLatitude": 12.5,
    "XMP-dc:Title": "照片",
    "XMP-xmp:Rating": 4,
    "XMP-xmp:CreatorTool": "A camera",
    "XMP-iptcCore:CreatorCity": "Oslo",
}


@needs("exiftool")
@pytest.mark.parametrize("target, via", [(None, "gimp"), *((t, "direct") for t in (None, *TAGGED))])
def test_metadata(batch, target, via):
    hostile_preferences(batch.profile)
    (batch / "custom.xmp").write_text(XMP)
    for kind in TAGGED:
        write(batch / f"in/{kind}.{kind}", quarters(), icc_profile=wide_profile())
    batch.execute("exiftool", "-overwrite_original", "-xmp<=custom.xmp", "in")
    values = [f"-{name}={value}" for name, value in TAGS.items()]
    lists = ["-XMP-dc:Subject=a, b", "-XMP-dc:Subject=c", "-IPTC:City=Bergen"]
    batch.execute("exiftool", "-n", "-overwrite_original", *values, *lists, "in")

    batch.run(
        "-r", INVERT, "--via", via, *(["--format", target] if target else []), "-o", "out", "in"
    )
    found = json.loads(batch.execute("exiftool", "-j", "-n", "-G1", "out").stdout)
    expected = TAGS | {"XMP-dc:Subject": ["a, b", "c"], "XMP-survey:Plot": "7b"}
    assert len(found) == len(TAGGED)
    for tags in found:
        name = tags["System:FileName"]
        assert {key: tags.get(key) for key in expected} == expected, name
        assert "webp" in name or tags["IPTC:City"] == "Bergen"
        assert profile_of(batch / f"out/{name}") == wide_profile(), name
        assert distance(read(batch / f"out/{name}"), 255 - quarters()) < 8, name


@needs("exiftool")
def test_thumbnail_comment_and_strip(batch):
    write(batch / "small.jpg", quarters(8, 8))
    for name in ("tagged.jpg", "plain.jpg"):
        write(batch / f"in/{name}", quarters(), icc_profile=wide_profile())
    batch.execute("exiftool", "-overwrite_original", "-Comment=Hello", "in")
    tag = ("-ThumbnailImage<=small.jpg", "-Artist=Someone", "-ImageDescription=Other")
    batch.execute("exiftool", "-overwrite_original", *tag, "in/tagged.jpg")
    batch.run("-r", INVERT, "-o", "out", "in")
    batch.run("-r", INVERT, "--strip", "-o", "bare", "in")
    batch.run("-r", INVERT, "--strip", "--format", "tif", "-o", "bare", "in/tagged.jpg")

    def tags(path):
        keys = ("-Comment", "-Artist", "-ThumbnailImage")
        return batch.execute("exiftool", "-s3", *keys, path).stdout.split()

    assert tags("out/tagged.jpg") == ["Hello", "Someone"]
    assert tags("out/plain.jpg") == ["Hello"]
    assert tags("bare/tagged.jpg") == tags("bare/tagged.tif") == []
    assert profile_of(batch / "bare/tagged.jpg") == wide_profile()


@needs("exiftool")
def test_a_long_xmp_is_split_over_a_jpegs_segments(batch):
    xmp = XMP.replace("7b", "x" * 70000).encode()
    tifffile.imwrite(batch / "a.tif", quarters(), extratags=[(700, "B", len(xmp), xmp, True)])
    batch.run("-r", SAME, "--format", "jpg", "-o", "out", "a.tif")
    assert "x" * 70000 in batch.sh("exiftool -b -XMP:all out/a.jpg")


def jpeg_settings(path):
    with Image.open(path) as image:
        return image.quantization, JpegImagePlugin.get_sampling(image)


@each_route
def test_quality_and_compression(batch, via):
    pixels = noise(64, 64)
    write(batch / "in/fine.jpg", pixels, quality=97, subsampling="4:2:2")
    write(batch / "in/coarse.jpg", pixels, quality=50, subsampling="4:2:0")
    write(batch / "in/lossless.webp", pixels, lossless=True)
    write(batch / "in/lzw.tif", pixels, compression="tiff_lzw")
    write(batch / "in/jpeg.tif", pixels, compression="jpeg")
    for quality in (90, 30):
        write(batch / f"{quality}.jpg", pixels, quality=quality, subsampling="4:2:0")
    batch.run("-r", SAME, "--via", via, "-o", "own", "in")
    batch.run("-r", SAME, "--quality", "30", "--via", via, "-o", "low", "in")
    batch.run("-r", SAME, "--quality", "95", "--via", via, "-o", "high", "in/lossless.webp")

    assert jpeg_settings(batch / "own/fine.jpg") == jpeg_settings(batch / "in/fine.jpg")
    assert jpeg_settings(batch / "own/coarse.jpg") == jpeg_settings(batch / "90.jpg")
    assert jpeg_settings(batch / "low/coarse.jpg") == jpeg_settings(batch / "30.jpg")
    low, high, own = ((batch / f"{o}/lossless.webp").stat().st_size for o in ("low", "high", "own"))
    assert low < high < own
    for name, compression in {"lzw": "tiff_lzw", "jpeg": "tiff_adobe_deflate"}.items():
        with Image.open(batch / f"own/{name}.tif") as image:
            assert image.info["compression"] == compression


def test_the_content_decides_the_format(batch):
    pixels = write(batch / "really-png.jpg", noise(), format="PNG")
    write(batch / "scan.2024", pixels, format="PNG")
    batch.run("-r", INVERT, "-o", "out", "really-png.jpg", "scan.2024")
    for name in ("really-png.jpg", "scan.2024"):
        assert np.array_equal(read(batch / f"out/{name}"), 255 - pixels)
    batch.run("-r", SAME, "--format", ".TIF", "-o", "tiff", "really-png.jpg", "scan.2024")
    assert batch.files("tiff") == ["really-png.tif", "scan.2024.tif"]


@needs("convert")
@pytest.mark.slow
def test_every_format_that_is_offered_goes_out_and_back(batch):
    refusal = batch.run("--format", "?", status=2).stderr
    kinds = refusal.split("one of: ")[1].strip().split(", ") + ["xcf.gz"]
    colours = write(batch / "colours.png", quarters(64, 64))
    black_white = write(batch / "black-white.png", (colours[..., [0, 0, 0]] > 128) * np.uint8(255))
    (batch / "in").mkdir()
    expected = {}
    for kind in kinds:
        stem, plain = kind.replace(".", "-"), kind in ("pbm", "xbm", "pgm")
        source = "black-white.png" if plain else "colours.png"
        expected[stem] = 255 - (black_white if plain else colours)
        # ImageMagick is quicker, where it writes the format the right way up and with sRGB's curve.
        if kind in ("xcf", "xcf.gz", "pix", "tga", "heic", "avif", "jxl", "exr", "hdr", "pfm"):
            (batch / f"{stem}.png").symlink_to(source)
            batch.run("-r", SAME, "--format", kind, "-o", "in", f"{stem}.png")
        elif kind in ("fits", "fit", "fts"):  # a plane for each colour, from the bottom up
            fits.PrimaryHDU(colours[::-1].transpose(2, 0, 1)).writeto(batch / f"in/{stem}.{kind}")
        else:
            batch.execute("convert", source, "-type", "TrueColor", f"in/{stem}.{kind}")
    batch.run("-r", INVERT, "-o", "same", "in")
    assert batch.files("same") == batch.files("in")
    batch.run("-r", SAME, "--format", "png", "-o", "back", "same")
    errors = {k: distance(read(batch / f"back/{k}.png", "RGB"), expected[k]) for k in expected}
    assert {kind: error for kind, error in errors.items() if error > 8} == {}


def test_an_input_is_not_replaced_by_less(batch):
    Image.fromarray(quarters()).convert("CMYK").save(batch / "in/a.jpg")
    before = (batch / "in/a.jpg").read_bytes()
    assert "CMYK" in batch.run("-r", SAME, "--overwrite", "-o", "in", "in", status=1).stderr
    assert (batch / "in/a.jpg").read_bytes() == before


def test_both_routes_write_the_same_bytes(batch):
    colour, ramp = quarters(), (np.mgrid[:32, :48][1] * 1000).astype("u2")
    rgb = {"photometric": "rgb", "metadata": None}
    planes = np.moveaxis(colour, 2, 0).copy()
    tifffile.imwrite(batch / "in/planes.tif", planes, planarconfig="separate", tile=(32, 32), **rgb)
    tifffile.imwrite(batch / "in/white.tif", ramp, photometric="miniswhite")
    with tifffile.TiffWriter(batch / "in/mixed.tif") as file:
        file.write(colour[..., 0], metadata=None)
        file.write(colour, **rgb)
    write(batch / "in/no-dpi.jpg", colour)
    write(batch / "in/plain.bmp", colour)
    for via in ("direct", "gimp"):
        batch.run("-r", INVERT, "--via", via, "-o", via, "in")
    for name in batch.files("in"):
        assert (batch / f"gimp/{name}").read_bytes() == (batch / f"direct/{name}").read_bytes()


def test_each_file_takes_its_route(batch):
    pixels = write(batch / "in/a.png", noise())
    write(batch / "in/really-bmp.png", pixels, format="BMP")
    batch.run("-r", SAME, "--format", "xcf", "-o", "in", "in/a.png")
    os.rename(batch / "in/a.xcf", batch / "in/b.xcf")
    report = batch.report("-r", INVERT, "--format", "tif", "-o", "out", "in")
    routes = {name: line["via"] for name, line in report.items()}
    assert routes == {"in/a.png": "direct", "in/b.xcf": "gimp", "in/really-bmp.png": "direct"}
    for name in batch.files("out"):
        assert np.array_equal(read(batch / f"out/{name}"), 255 - pixels)
    batch.run("-r", INVERT, "--overwrite", "-o", "in", "in/b.xcf")


def test_a_format_that_is_only_read(batch):
    svg = '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="6">%s</svg>'
    (batch / "a.svg").write_text(svg % '<rect width="8" height="6" fill="#0080ff"/>')
    assert "--format" in batch.run("-r", INVERT, "-o", "out", "a.svg", status=1).stderr
    batch.run("-r", INVERT, "--format", "png", "-o", "out", "a.svg")
    assert (read(batch / "out/a.png", "RGB") == [255, 127, 0]).all()


@needs("convert")
def test_the_other_formats_that_are_only_read(batch):
    """GIMP's own XPM loader needs a display."""
    clear = np.dstack([quarters(), np.full((32, 48), 255, np.uint8)])
    clear[:4, :4] = 0
    write(batch / "opaque.png", quarters())
    write(batch / "clear.png", clear)
    for source, name in (("opaque", "a.xpm"), ("clear", "b.xpm"), ("opaque", "c.jp2")):
        batch.execute("convert", f"{source}.png", batch / f"in/{name}")
    batch.run("-r", SAME, "--format", "png", "-o", "out", "in")
    for name, pixels in (("a", quarters()), ("b", clear), ("c", quarters())):
        assert np.array_equal(read(batch / f"out/{name}.png"), pixels), name


@each_route
def test_pages_and_frames(batch, via):
    pages = [quarters(), quarters(), quarters()]
    pages[1][4:12, 4:12] = 99
    pages[2][20:, 30:] = 255
    first, *rest = map(Image.fromarray, pages)
    for kind in ("tif", "gif", "webp"):
        options = {"save_all": True, "append_images": rest, "lossless": True}
        first.save(batch / f"in/{kind}.{kind}", duration=[50, 120, 300], **options)
    with tifffile.TiffWriter(batch / "in/thumbnail.tif") as tiff:
        tiff.write(quarters())
        tiff.write(quarters(8, 12), subfiletype=1)

    batch.run("-r", INVERT, "--via", via, "-o", "out", "in")
    for kind in ("tif", "gif", "webp"):
        result = frames(batch / f"out/{kind}.{kind}")
        assert np.array_equal([pixels for pixels, _ in result], 255 - np.array(pages)), kind
        assert kind == "tif" or [duration for _, duration in result] == [50, 120, 300]

    report = batch.report(
        "-r", INVERT, "--via", via, "--format", "png", "-o", "flat", "in", status=1
    )
    assert sum("3 pages" in (line["error"] or "") for line in report.values()) == 1
    for kind in ("gif", "webp"):
        result = frames(batch / f"flat/{kind}.png")
        assert np.array_equal([pixels for pixels, _ in result], 255 - np.array(pages)), kind
    assert np.array_equal(read(batch / "flat/thumbnail.png"), 255 - quarters())


IN_GIMP2 = """
(define new-group gimp-layer-group-new)
(define (new-layer image name width) (gimp-layer-new image width 8 RGBA-IMAGE name 100 28))
(define (save image layer name) (gimp-xcf-save 0 image layer name name))
(define (open name) (gimp-file-load 1 name name))
(define (red pixel) (vector-ref (cadr pixel) 0))
(define count car)"""
IN_GIMP3 = """
(define (new-group image) (gimp-group-layer-new image "group"))
(define (new-layer image name width) (gimp-layer-new image name width 8 RGBA-IMAGE 100 28))
(define (save image layer name) (gimp-xcf-save 1 image name))
(define (open name) (gimp-file-load 1 name))
(define red caar)
(define (count lists) (vector-length (car lists)))"""
DIALECT = IN_GIMP3 if GIMP3 else IN_GIMP2

MAKE_LAYERS = f"""{DIALECT}
(let* ((image (car (gimp-image-new 8 8 RGB)))
       (group (car (new-group image))))
  (define (add name parent width colour)
    (let ((layer (car (new-layer image name width))))
      (gimp-image-insert-layer image layer parent 0)
      (gimp-context-set-foreground colour)
      (gimp-drawable-fill layer FILL-FOREGROUND)
      layer))
  (add "back" 0 8 '(10 20 30))
  (gimp-image-insert-layer image group 0 0)
  (gimp-item-set-lock-content (add "left" group 4 '(200 100 0)) TRUE)
  (gimp-item-set-visible (add "hidden" 0 8 '(1 2 3)) FALSE)
  (gimp-image-select-rectangle image CHANNEL-OP-REPLACE 2 2 3 3)
  (save image group "a.xcf"))"""

DESCRIBE_LAYERS = f"""{DIALECT}
(let ((image (car (open "out/a.xcf"))))
  (define (say . numbers)
    (gimp-message (apply string-append
                         (map (lambda (n) (string-append "#" (number->string n))) numbers))))
  (for-each
    (lambda (name)
      (let ((layer (car (gimp-image-get-layer-by-name image name))))
        (say (red (gimp-drawable-get-pixel layer 0 0))
             (car (gimp-item-get-visible layer)) (car (gimp-item-get-lock-content layer)))))
    '("back" "left" "hidden"))
  (apply say (gimp-selection-bounds image))
  (say (count (gimp-image-get-layers image)) (count (gimp-image-get-channels image))))"""


def test_layers(batch):
    batch.script_fu(MAKE_LAYERS)
    batch.run("-r", INVERT, "--histogram-format", "json", "-o", "out", "a.xcf")
    said = re.findall(r"#[#\d]+", batch.script_fu(DESCRIBE_LAYERS))
    assert said == ["#245#1#0", "#55#1#1", "#254#0#0", "#1#2#2#5#5", "#3#0"]
    red = json.loads((batch / "out/a.xcf.histogram.json").read_text())["channels"]["red"]["counts"]
    assert red[245] == red[55] == 32

    report = batch.report("-r", INVERT, "--format", "png", "-o", "flat", "a.xcf")
    assert report["a.xcf"]["notes"] == ["merged its visible layers"]
    expected = np.array([[[55, 155, 255]] * 4 + [[245, 235, 225]] * 4] * 8)
    assert np.array_equal(read(batch / "flat/a.png"), expected)


@needs("convert")
def test_a_bmp_of_16_bits_reaches_white(batch):
    batch.sh("convert -size 8x8 xc:white -type TrueColor -define bmp:subtype=RGB565 a.bmp")
    batch.run("--format", "png", "-o", "out", "a.bmp")
    assert (read(batch / "out/a.png") == 255).all()
