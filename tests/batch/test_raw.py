"""Camera raw, and its sidecars."""

import numpy as np
import pytest
import tifffile
from skimage.color import rgb2lab

from batching import read, write
from marks import each_route
from pictures import photo, psnr, to_unit
from raws import write_dng

PHOTO = photo()[:300, 60:420]
TAKEN = "2026:01:31 14:05:09"


@each_route
def test_it_looks_like_the_photograph(batch, via):
    write_dng(batch / "in/a.dng", np.rot90(PHOTO), orientation=6)
    write_dng(batch / "in/dark.DNG", PHOTO, stops=2)
    batch.execute(
        "exiftool",
        "-overwrite_original",
        f"-DateTimeOriginal={TAKEN}",
        "-ISO=800",
        "-GPSLatitude=12",
        "in",
    )
    assert not any(batch.notes("--format", "tif", "--via", via, "-o", "out", "in").values())
    for name in ("a", "dark"):
        result = tifffile.imread(batch / f"out/{name}.tif")
        assert result.dtype == "uint16" and len(np.unique(result)) > 4096
        assert psnr(result, to_unit(PHOTO)) > 22
        ours, theirs = (rgb2lab(each)[20:200, 250:280].mean((0, 1)) for each in (result, PHOTO))
        assert np.abs(ours - theirs)[1:].max() < 2
    tags = batch.tags("out/a.tif")
    assert tags["ExifIFD:DateTimeOriginal"] == TAKEN and tags["ExifIFD:ISO"] == 800
    assert tags["IFD0:Model"] == "Camera" and tags["GPS:GPSLatitude"] == 12
    assert tags.get("IFD0:Orientation", 1) == 1 and "IFD0:DNGVersion" not in tags


def test_the_recipe_gets_its_full_depth(batch):
    write_dng(batch / "a.dng", np.tile(np.linspace(0.02, 0.08, 400)[:, None], (40, 1, 3)))
    batch.run(
        "-r", "develop exposure=7", "--format", "jpg", "--quality", "100", "-o", "out", "a.dng"
    )
    assert len(np.unique(read(batch / "out/a.jpg")[20, :, 1])) > 80


@pytest.mark.parametrize("sidecar", ["a.xmp", "a.dng.xmp", "a.XMP"])
def test_a_sidecar_reaches_the_result_without_its_development(batch, sidecar):
    write_dng(batch / "in/a.dng", PHOTO)
    said = (
        "-XMP:Rating=4",
        "-XMP:Subject=Zoë",
        "-XMP:Subject=<cake>",
        "-XMP:Rights=Mine",
        "-XMP:City=Paris",
    )
    batch.execute(
        "exiftool", *said, "-XMP-crs:Exposure2012=2", "-XMP-tiff:Orientation#=6", "-o", "s.xmp"
    )
    (batch / "s.xmp").rename(batch / f"in/{sidecar}")
    assert (
        "left out"
        not in batch.run(
            "--format", "jpg", "--strip-gps", "--sizes", "99,50", "-o", "out", "in"
        ).stderr
    )
    tags = {
        k: v for k, v in batch.tags("out/a-50.jpg").items() if k[:4] == "XMP-" and k[:6] != "XMP-x:"
    }
    assert tags == {
        "XMP-xmp:Rating": 4,
        "XMP-dc:Subject": ["Zoë", "<cake>"],
        "XMP-dc:Rights": "Mine",
    }


def test_what_goes_wrong_is_named(batch):
    whole = write_dng(batch / "in/a.dng", PHOTO).read_bytes()
    (batch / "in/a.xmp").write_text("<x:xmpmeta")
    (batch / "in/cut.dng").write_bytes(whole[: len(whole) // 2])
    write(batch / "preview.tif", PHOTO)
    (batch / "preview.tif").rename(batch / "in/new.nef")
    report = batch.report("--format", "jpg", "-o", "out", "in", status=1)
    assert "sidecar" in str(report["in/a.dng"]["notes"]) and batch.files("out") == ["a.jpg"]
    assert (
        "cut short" in report["in/cut.dng"]["error"] and "LibRaw" in report["in/new.nef"]["error"]
    )
    assert "--format" in batch.errors("-r", "invert", "-o", "out", "in/a.dng")["a.dng"]


def test_a_raw_file_and_its_jpeg(batch):
    write_dng(batch / "in/a.dng", PHOTO)
    write(batch / "in/a.JPG", PHOTO)
    job = "--format", "jpg", "-o", "out", "in"
    said = batch.run(*job, status=2).stderr
    assert "--exclude '*.jpg'" in said and "{ext}" in said
    assert list(batch.report("--exclude", "*.jpg", *job)) == ["in/a.dng"]
    batch.run("--name", "{stem}-{ext}", *job)
    assert batch.files("out") == ["a-JPG.jpg", "a-dng.jpg", "a.jpg"]


def test_compressed_tiles_that_are_cut_off(batch):
    """As in a phone's DNG that was copied in part. LibRaw leaves such tiles black."""
    path = write_dng(batch / "a.dng", photo(64, 64)[..., :3], tile=(32, 32))
    with tifffile.TiffFile(path, mode="r+b") as file:
        file.pages[0].tags["Compression"].overwrite(7)
        start = file.pages[0].dataoffsets[0]
    path.write_bytes(path.read_bytes()[:start])
    assert "cut short" in batch.errors("--format", "jpg", "-o", "out", "a.dng")["a.dng"]
