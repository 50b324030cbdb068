"""Every command of docs/jobs.md, on pictures like those that it is for."""

import re

import numpy as np
import pytest
import skimage.data
import tifffile
from astropy.io import fits
from PIL import Image
from scipy import ndimage

import oracle
from batching import read
from camera import CAMERAS
from harness import SOURCE
from pictures import photo, to_unit

SECTIONS = re.split(r"^## (.*)\n", (SOURCE / "docs/jobs.md").read_text(), flags=re.M)[1:]
JOBS = dict(zip(SECTIONS[::2], SECTIONS[1::2]))
SPOTS = np.s_[20:100:20, 25:110:30]


def for_the_web(place, run):
    exif = Image.Exif()
    exif.update({0x010F: "A maker", 0x8825: {1: "N", 2: (48.0, 8.0, 1.0)}})
    Image.fromarray(photo(2000, 3000)).save(place / "photos/a.jpg", exif=exif)
    Image.fromarray(photo(300, 200)).save(place / "photos/small.jpg")
    run()
    assert place.files("web") == ["a-2048.jpg", "small-200.jpg"]
    result = Image.open(place / "web/a-2048.jpg")
    assert result.size == (2048, 1365) and result.getexif()[0x010F] == "A maker"
    assert not result.getexif().get_ifd(0x8825)


def noisy_photograph(place, run):
    noisy, truth = CAMERAS["severe, no JPEG"].shoot(photo(300, 400))
    Image.fromarray(noisy).save(place / "night.jpg", quality=95)
    run()
    wanted, untreated = (
        np.clip(oracle.apply(each, "levels gamma=1.2 saturation scale=1.1"), 0, 1)
        for each in (truth, read(place / "night.jpg"))
    )
    result = tifffile.imread(place / "clean/night.tif")
    assert (
        result.dtype == "uint16"
        and (to_unit(result) - wanted).std() < 0.65 * (untreated - wanted).std()
    )


def scanned_page(place, run):
    """Its left side lies in shadow."""
    Image.fromarray(skimage.data.page()).convert("RGB").save(place / "scan.jpg", quality=90)
    run()
    ink = read(place / "pages/scan.png", "L") == 0
    assert 0.08 < ink[:, :80].mean() < 0.25 and 0.08 < ink[:, 200:300].mean() < 0.25


def fluorescence_stack(place, run):
    points, bead = np.zeros((3, 120, 130)), np.zeros((21, 21))
    points[0][SPOTS], points[1][SPOTS], bead[10, 10] = 60000, 50000, 50000
    rng = np.random.default_rng(0)
    cells = rng.poisson(ndimage.gaussian_filter(points, (0, 2, 2)) + 100).astype("uint16")
    tifffile.imwrite(place / "cells.tif", cells, photometric="minisblack")
    tifffile.imwrite(
        place / "bead.tif", rng.poisson(ndimage.gaussian_filter(bead, 2) + 100).astype("uint16")
    )
    run()
    restored = tifffile.imread(place / "restored/cells.tif") * 65535
    assert restored[0][SPOTS].min() > 2 * cells.max() and np.median(restored) < 40
    assert [ndimage.label(page)[1] for page in tifffile.imread(place / "masks/cells.tif")] == [
        12,
        12,
        0,
    ]


def fits_frame(place, run):
    stars = np.zeros((120, 130))
    stars[SPOTS] = 40000
    frame = (
        ndimage.gaussian_filter(stars, 2)
        + np.linspace(900, 930, 130)
        + np.random.default_rng(0).normal(0, 3, stars.shape)
    )
    frame[10, 10] = 60000
    fits.writeto(place / "frame.fits", frame.astype("float32"), fits.Header({"OBJECT": "M13"}))
    run()
    flat, header = fits.getdata(place / "flat/frame.fits", header=True)
    assert header["OBJECT"] == "M13" and abs(np.median(flat)) < 10 and flat[10, 10] < 20
    assert flat[SPOTS].min() > 1000 and read(place / "views/frame.png")[::-1][SPOTS].min() > 240
    assert place.files("plots") == ["frame.fits.histogram.png"]


CHECKS = [for_the_web, noisy_photograph, scanned_page, fluorescence_stack, fits_frame]


@pytest.mark.parametrize("title, check", list(zip(JOBS, CHECKS, strict=True)))
def test_the_job_gets_done(direct, title, check):
    commands = "".join(re.findall(r"```sh\n(.*?)```", JOBS[title], re.S))
    check(direct, lambda: direct.execute("bash", "-e", "-c", commands).stderr)
