"""Metadata follows the pixels: no old picture stays, no place, and no stale position."""

import numpy as np
import pytest
import tifffile
from astropy.io import fits
from astropy.wcs import WCS
from PIL import Image

from awkward import THUMBNAIL, TOWN, make, ramps
from batching import SAME, distance, frames, png_chunk, png_chunks, read
from jpegs import encoded
from marks import each_route, needs

PREVIEWS = [
    "photoshop-thumbnail",
    "note-preview",
    "exif-thumbnail",
    "jfif-thumbnail",
    "exif-ends-as-a-jpeg",
]
ATTACHMENTS = ["xmp-thumbnail", "unknown-segment", "trailer", "two-pictures", "two-indexes"]
pytestmark = needs("exiftool")


def make_all(runner, *names):
    return [make(name, (runner / "in/any").parent) for name in names]


@each_route
@pytest.mark.parametrize("kind", ["jpg", "png", "tif", "webp"])
def test_no_old_picture_stays(batch, via, kind):
    paths = make_all(batch, *(f"{name}.jpg" for name in PREVIEWS + ATTACHMENTS))
    notes = batch.notes("-r", "crop width=9", "--via", via, "--format", kind, "-o", "out", "in")
    for path in paths:
        result = (batch / f"out/{path.stem}.{kind}").read_bytes()
        assert b"\xff\xd8\xff" not in result[1:] and b"/9j/" not in result, path.name
        assert kind != "jpg" or bool(notes[path.name]) == (path.stem in ATTACHMENTS), path.name


def test_what_lies_beside_a_preview_is_kept(direct):
    make_all(direct, "photoshop-thumbnail.jpg", "exif-thumbnail.jpg")
    direct.run("-r", "invert", "--overwrite", "-o", "in", "in")
    assert direct.tags("in/photoshop-thumbnail.jpg")["IPTC:ObjectName"] == "Ode"
    assert direct.tags("in/exif-thumbnail.jpg")["GPS:GPSLatitude"] == 12.5


def test_the_only_copy_of_an_attachment_is_not_lost(direct):
    (path,) = make_all(direct, "trailer.jpg")
    job = ("-r", "invert", "--overwrite", "-o", "in", "in")
    assert "may not replace" in direct.errors(*job)[path.name] and distance(read(path), ramps()) < 3
    direct.run("--keep-attachments", *job)
    assert path.read_bytes().endswith(THUMBNAIL) and distance(read(path), 255 - ramps()) < 3


@each_route
@pytest.mark.parametrize("option", ["--strip", "--strip-gps"])
def test_the_place_goes_and_the_pixels_are_copied(batch, via, option):
    names = ["photoshop-thumbnail.jpg", "unknown-segment.jpg", "specimen.jpg", "face.jpg"]
    paths = make_all(batch, *names, "exif-thumbnail.jpg", "tagged.png", "tagged.webp", "tagged.tif")
    batch.run(option, "--via", via, "-o", "out", "in")
    for path in paths:
        result = batch / f"out/{path.name}"
        assert TOWN not in result.read_bytes() and b"ACME" not in result.read_bytes()
        assert np.array_equal(read(result), read(path)), path.name
    assert "GPS" not in batch.sh("exiftool -a -G1 out")
    assert batch.tags("out/face.jpg")["IFD0:Orientation"] == 6


@pytest.mark.parametrize("option", ["--strip", "--strip-gps"])
def test_an_observatorys_site_goes(direct, option):
    direct.run(option, "-o", "out", make("sky.fits", direct.work))
    assert "SITELAT" not in fits.getheader(direct / "out/sky.fits")


def test_a_face_and_a_subject_follow_a_turn_and_a_crop(direct):
    make_all(direct, "face.jpg", "exif-thumbnail.jpg")
    direct.run("-r", "crop x=16 resize scale=2", "-o", "out", "in")
    face = direct.tags("out/face.jpg")
    area = [face[f"XMP-mwg-rs:RegionArea{name}"] for name in "XYWH"]
    assert area == pytest.approx([0.5, 0.75, 0.5, 0.125])
    assert direct.tags("out/exif-thumbnail.jpg")["ExifIFD:SubjectArea"] == "28 20 16 12"


def test_a_microscopes_scale_and_shape_follow(direct):
    make_all(direct, "shaped.tif", "imagej.tif", "cells.ome.tif")
    direct.run("-r", "resize scale=0.5", "--overwrite", "-o", "in", "in")
    assert tifffile.imread(direct / "in/shaped.tif").shape == (16, 24, 3)
    with tifffile.TiffFile(direct / "in/imagej.tif") as file:
        assert file.series[0].axes == "ZYX"
        assert np.divide(*file.pages[0].tags["XResolution"].value) == 2
    direct.run("--depth", "float", "-o", "out", "in/cells.ome.tif")
    with tifffile.TiffFile(direct / "out/cells.ome.tif") as file:
        stated = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]
        assert (stated["PhysicalSizeX"], stated["Type"]) == (0.5, "float")
        assert file.asarray().shape == (2, 16, 24)


def test_a_map_stays_where_it_is(direct):
    direct.run("-r", "crop x=8 y=4 resize scale=0.5", "-o", "out", make("heights.tif", direct.work))
    with tifffile.TiffFile(direct / "out/heights.tif") as file:
        scale, tie = (file.pages[0].tags[tag].value for tag in (33550, 33922))
    assert scale[:2] == (20, 20)
    assert (
        b"STATISTICS" not in (data := (direct / "out/heights.tif").read_bytes())
        and b"UNITS" in data
    )
    assert (tie[3] - 20 * tie[0], tie[4] + 20 * tie[1]) == (3e5 + 80, 5e6 - 40)


def test_the_stars_stay_where_they_are(direct):
    path = make("sky.fits", direct.work)
    direct.run("-r", "crop x=8 height=28 resize scale=0.5", "-o", "out", path)
    before, after = (WCS(fits.getheader(p)) for p in (path, direct / "out/sky.fits"))
    assert fits.getval(direct / "out/sky.fits", "MAGZERO") == pytest.approx(25 - 2.5 * np.log10(4))
    # Its rows count from the bottom, where four have gone.
    wanted = before.pixel_to_world_values(8 + 2 * 5 + 0.5, 4 + 2 * 3 + 0.5)
    assert np.allclose(after.pixel_to_world_values(5, 3), wanted, rtol=0, atol=1e-9)


def test_a_jpeg_without_its_last_marker_is_whole(direct):
    direct.run("-r", SAME, "-o", "out", make("no-end.jpg", direct.work))
    assert distance(read(direct / "out/no-end.jpg"), ramps()) < 3


def test_a_stated_gamma_counts(direct):
    direct.run("-r", "resize scale=0.5 method=box", "-o", "out", make("linear.png", direct.work))
    assert np.abs(read(direct / "out/linear.png") - 127.5).max() < 1


@pytest.mark.parametrize("source", ["gif", "png", "webp"])
@pytest.mark.parametrize("target", ["gif", "png", "webp"])
def test_an_animation_crosses_between_formats(direct, source, target):
    path = make(f"moving.{source}", direct.work)
    direct.run("-r", "invert", "--format", target, "--quality", "100", "-o", "out", path)
    result = direct / f"out/moving.{target}"
    for (ours, shown), (theirs, due) in zip(frames(result), frames(path), strict=True):
        assert distance(ours, 255 - theirs) <= (6 if target == "webp" else 0) and shown == due
    with Image.open(result) as after, Image.open(path) as before:
        # GIF counts the repeats, and the others the plays.
        assert after.info["loop"] + (target == "gif") == before.info["loop"] + (source == "gif")


def test_a_resized_gif_neither_flickers_nor_swells(direct):
    path = make("moving.gif", direct.work)
    direct.run("-r", "resize scale=0.9", "-o", "out", path)
    ground = [pixels[12:] for pixels, _ in frames(direct / "out/moving.gif")]
    assert len(ground) == 4 and all(np.array_equal(rows, ground[0]) for rows in ground)
    with Image.open(direct / "out/moving.gif") as result:
        for frame in range(1, 4):
            result.seek(frame)
            assert result.dispose_extent[3] <= 12, "a later frame holds only what moves"
    assert (direct / "out/moving.gif").stat().st_size < 2 * path.stat().st_size


def test_a_chunk_that_is_unsafe_to_copy_goes(direct):
    plain = encoded(ramps(), "PNG")
    (direct / "a.png").write_bytes(
        plain[:33] + png_chunk(b"prVT", b"1") + png_chunk(b"prVt", b"2") + plain[33:]
    )
    assert "prVT" in direct.notes("-r", "invert", "-o", "out", "a.png")["a.png"]
    assert [kind for kind, _ in png_chunks(direct / "out/a.png") if kind[:2] == b"pr"] == [b"prVt"]


def test_a_size_beyond_16_bits_is_stated_whole(direct):
    exif = Image.Exif()
    exif[0x8769] = {0xA002: 40000, 0xA003: 1}
    Image.new("L", (40000, 1)).save(direct / "a.png", exif=exif)
    direct.run("-r", "resize scale=2", "-o", "out", "a.png")
    assert direct.tags("out/a.png")["ExifIFD:ExifImageWidth"] == 80000


@pytest.mark.parametrize(
    "job, gone", [(("-r", "crop x=2"), "ROI"), (("--depth", "float"), "Ranges")]
)
def test_only_imagejs_stale_entries_go(direct, job, gone):
    direct.run(*job, "-o", "out", make("composite.tif", direct.work))
    with tifffile.TiffFile(direct / "out/composite.tif") as file:
        assert {"ROI", "Ranges"} - set(file.imagej_metadata) == {gone}
        assert file.imagej_metadata["Labels"] == ["DAPI", "GFP"]


def test_the_cover_of_an_animated_png_is_not_lost(direct):
    first, *rest = (Image.new("L", (8, 8), level) for level in (10, 20, 30))
    first.save(direct / "in/a.png", save_all=True, append_images=rest, default_image=True)
    assert (
        "further pictures"
        in direct.errors("-r", "invert", "--overwrite", "-o", "in", "in")["a.png"]
    )
