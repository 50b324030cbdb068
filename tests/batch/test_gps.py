"""--strip-gps, on files that ExifTool and ImageMagick wrote and as ExifTool reads the results."""

import struct

import numpy as np
import pytest

from batching import SAME, quarters, read, write
from marks import needs, needs_jxl

pytestmark = needs("exiftool", "convert")

PLACE = [
    "-GPSLatitude=48.8583",
    "-GPSLatitudeRef=N",
    "-GPSLongitude=2.2945",
    "-GPSAreaInformation=Secretfield",
    "-XMP-exif:GPSLatitude=48.8583",
    "-XMP-photoshop:City=Secretville",
    "-XMP-photoshop:Country=Secretland",
    "-XMP-iptcCore:Location=Secret Tower",
    "-XMP-iptcExt:LocationShownCity=Secretville",
    "-XMP-drone-dji:GPSLongtitude=2.2945",
]
REST = ["-EXIF:Make=Maker", "-EXIF:ISO=320", "-XMP-dc:Title=照片", "-XMP-xmp:Rating=4"]
IPTC = ["-IPTC:City=Secretville", "-IPTC:Sub-location=Secret Tower", "-IPTC:Keywords=iron"]
WITH_IPTC = ("jpg", "png", "tif")


def tag(batch, name, *tags):
    batch.execute("exiftool", "-overwrite_original", *tags, name)


def telling(batch, name):
    tags = batch.tags(name, "-a", "-ee", "-u")
    return {k: v for k, v in tags.items() if "gps" in k.lower() or "Secret" in str(v)}


def assert_only_the_place_is_gone(batch, name, iptc):
    assert telling(batch, name) == {}
    assert b"Secret" not in (batch / name).read_bytes()
    tags = batch.tags(name)
    kept = [tags[key] for key in ("IFD0:Make", "ExifIFD:ISO", "XMP-dc:Title", "XMP-xmp:Rating")]
    assert kept == ["Maker", 320, "照片", 4]
    assert not iptc or tags["IPTC:Keywords"] == "iron"


@pytest.mark.parametrize(
    "kind", [*WITH_IPTC, "webp", "heic", "avif", pytest.param("jxl", marks=needs_jxl)]
)
@pytest.mark.slow
def test_only_the_place_goes(direct, kind):
    name, iptc = f"in/a.{kind}", IPTC * (kind in WITH_IPTC)
    write(direct / "a.png", quarters(64, 96))
    direct.run("--format", kind, "-o", "in", "a.png")
    tag(direct, name, "-m", *PLACE, *REST, *iptc)
    assert len(telling(direct, name)) >= len(PLACE)
    direct.run("--strip-gps", "--format", "jpg", "-o", "out", name)
    assert direct.notes("--strip-gps", "--overwrite", "-o", "in", name) == {f"a.{kind}": ""}
    for result in (name, "out/a.jpg"):
        assert_only_the_place_is_gone(direct, result, iptc)


@pytest.mark.parametrize("kind", ["jpg", "tif"])
def test_only_the_place_goes_through_gimp(batch, kind):
    write(batch / f"a.{kind}", quarters())
    tag(batch, f"a.{kind}", *PLACE, *REST, *IPTC)
    batch.run("--via", "gimp", "-r", SAME, "--strip-gps", "-o", "out", f"a.{kind}")
    assert_only_the_place_is_gone(batch, f"out/a.{kind}", IPTC)


def test_the_coordinates_are_erased_and_not_only_unlinked(direct):
    write(direct / "a.jpg", quarters())
    tag(direct, "a.jpg", "-ExifByteOrder=MM", "-GPSLatitude=48.8583", *REST)
    degrees_and_minutes = struct.pack(">4I", 48, 1, 51, 1)
    for folder, options, found in (("kept", [], True), ("gone", ["--strip-gps"], False)):
        direct.run("-r", SAME, *options, "-o", folder, "a.jpg")
        assert (degrees_and_minutes in (direct / f"{folder}/a.jpg").read_bytes()) == found


def test_imagemagicks_copies_of_the_tags_go_too(direct):
    write(direct / "a.jpg", quarters())
    tag(direct, "a.jpg", *PLACE, *REST, *IPTC)
    direct.execute("convert", "a.jpg", "a.png")
    assert telling(direct, "a.png")
    direct.run("--strip-gps", "-o", "out", "a.png")
    assert telling(direct, "out/a.png") == {}
    assert direct.tags("out/a.png")["IFD0:Make"] == "Maker"
    assert np.array_equal(read(direct / "out/a.png", "RGB"), read(direct / "a.png", "RGB"))


def test_a_motion_photos_video_is_left_out_with_a_note(direct):
    write(direct / "in/a.jpg", quarters())
    photo = (direct / "in/a.jpg").read_bytes() + b"\0\0\0\x18ftypmp42\xa9xyz+48.8583+002.2945/"
    (direct / "in/a.jpg").write_bytes(photo)
    assert "may hold a GPS position" in direct.notes("--strip-gps", "-o", "out", "in")["a.jpg"]
    assert b"48.8583" not in (direct / "out/a.jpg").read_bytes()
    errors = direct.errors("--strip-gps", "--overwrite", "-o", "in", "in")
    assert "may hold a GPS position" in errors["a.jpg"]
    assert (direct / "in/a.jpg").read_bytes() == photo


def test_a_geotiff_loses_its_position_on_the_map(direct):
    tiepoint, scale = 33922, 33550
    place = {tiepoint: (0.0, 0.0, 0.0, 448251.0, 5411932.0, 0.0), scale: (1.0, 1.0, 0.0)}
    write(direct / "a.tif", quarters(), tiffinfo=place)
    for folder, options, found in (("kept", [], True), ("gone", ["--strip-gps"], False)):
        direct.run("-r", SAME, *options, "-o", folder, "a.tif")
        assert ("448251" in str(direct.tags(f"{folder}/a.tif"))) == found
