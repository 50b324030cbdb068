"""Measured data in a batch: its own units, its stacks and its bands, and labels."""

import json

import numpy as np
import pytest
import tifffile
from astropy.io import fits
from PIL import Image
from scipy import ndimage
from skimage import filters, restoration

from awkward import make, star
from batching import read
from pictures import noise

COUNTS = np.random.default_rng(0).integers(100, 4096, (60, 70))


def histogram(runner, *options):
    runner.run("--histogram-format", "json", "--overwrite", "-o", "out", *options, "a.tif")
    return json.loads((runner / "out/a.tif.histogram.json").read_text())["channels"]["value"]


@pytest.mark.parametrize(
    "dtype, offset",
    [
        ("uint16", 0),
        ("int16", -700),
        ("uint32", 0),
        ("int32", -700),
        ("float32", -700),
        ("float32", 0),
        ("float64", 0),
    ],
)
@pytest.mark.parametrize("span", ["auto", "0:2048", "150:1174"])
def test_a_range_counts_as_numpy_does(direct, dtype, offset, span):
    values = (COUNTS + offset).astype(dtype)
    tifffile.imwrite(direct / "a.tif", values)
    low, high = (values.min(), values.max()) if span == "auto" else map(float, span.split(":"))
    got = histogram(direct, "--range", span, "--bins", "64")
    assert got["counts"] == np.histogram(values, 64, (low, high))[0].tolist()
    assert [got[key] for key in ("low", "high", "below", "above")] == [
        low,
        high,
        (values < low).sum(),
        (values > high).sum(),
    ]
    assert [got["min"], got["max"]] == pytest.approx([values.min(), values.max()], abs=1e-3)
    assert got["mean"] == pytest.approx(values.mean(), abs=0.05)


@pytest.mark.parametrize("via", ["direct", "gimp"])
def test_a_stack_gets_every_page(batch, via):
    stack = np.stack([COUNTS, COUNTS // 2, COUNTS + 900, COUNTS]).astype("uint16")
    tifffile.imwrite(batch / "a.tif", stack, photometric="minisblack")
    got = histogram(batch, "--via", via, "--range", "auto")
    assert got["counts"] == np.histogram(stack, 256)[0].tolist()
    assert histogram(batch, "--via", via, "--range", "full")["high"] == 65536


@pytest.mark.parametrize("span", ["5", "5:5", "9:2", ":4", "1:", "0:inf", "0,5:1"])
def test_a_bad_range(direct, span):
    assert "two rising numbers" in direct.run("--range", span, "-o", "out", "a", status=2).stderr


def test_a_grey_picture_has_one_plot(direct):
    Image.fromarray(noise(9, 9)).save(direct / "colour.png")
    Image.fromarray(noise(9, 9)[..., 0]).save(direct / "grey.png")
    direct.run("--histogram-format", "png", "-o", "out", "colour.png", "grey.png")
    colour, grey = (
        Image.open(direct / f"out/{name}.png.histogram.png") for name in ("colour", "grey")
    )
    assert grey.height < colour.height / 2


@pytest.mark.parametrize(
    "via, dtype", [("direct", "uint16"), ("direct", "float32"), ("gimp", "uint16")]
)
def test_the_pages_of_a_stack_share_a_stretch_or_a_threshold(batch, via, dtype):
    stack = np.stack([COUNTS // 8, COUNTS // 2, COUNTS, COUNTS // 3]).astype(dtype)
    tifffile.imwrite(batch / "a.tif", stack, photometric="minisblack")

    def result(*options):
        batch.run(*options, "--via", via, "--overwrite", "-o", "out", "a.tif")
        with tifffile.TiffFile(batch / "out/a.tif") as file:
            return np.array([page.asarray() for page in file.pages]) / (
                65535 if dtype == "uint16" else 1
            )

    assert np.allclose(
        result("--use-profile", "-r", "stretch clip=0 space=stored").max((1, 2)), 1, atol=1e-4
    )
    assert np.allclose(
        result("-r", "stretch clip=0"), (stack - stack.min()) / np.ptp(stack), atol=1e-4
    )
    wanted = stack > filters.threshold_otsu(stack.astype(int))
    assert np.array_equal(result("-r", "threshold"), wanted)


def filtered(runner, name, counts, *options):
    writer, reader = (
        (fits.writeto, fits.getdata) if "fits" in name else (tifffile.imwrite, tifffile.imread)
    )
    writer(runner / name, counts)
    runner.run(*options, "-o", "out", name)
    return reader(runner / f"out/{name}")


DEEP = pytest.mark.parametrize(
    "dtype", ["uint16", "int16", "uint32", "int32", "float32", "float64"]
)
BOTH = pytest.mark.parametrize("name", ["a.tif", "a.fits"])


@DEEP
@BOTH
def test_a_blur_averages_the_counts_themselves(direct, name, dtype):
    counts = star(dtype) - (600 if dtype[0] != "u" else 0)
    result = filtered(direct, name, counts, "-r", "gaussian-blur sigma=2")
    assert np.abs(result - ndimage.gaussian_filter(counts * 1.0, 2, mode="nearest")).max() < 1.5


@DEEP
@BOTH
def test_a_background_is_subtracted_down_to_zero(direct, name, dtype):
    result = filtered(direct, name, star(dtype), "-r", "subtract-background radius=10")
    assert 0 <= np.median(result) < 20 and 2480 < result.max() < 2530


@pytest.mark.parametrize("dtype", ["uint32", "int32", "float32"])
def test_a_threshold_finds_the_star(direct, dtype):
    assert np.array_equal(
        filtered(direct, "a.tif", star(dtype), "-r", "threshold") > 0, star() > 2000
    )


@pytest.mark.parametrize("gain", [1e-12, 1, 1e12])
def test_floats_of_any_size_are_stretched(direct, gain):
    fits.writeto(direct / "a.fits", flux := star("float32", gain))
    direct.run("-r", "stretch clip=0", "--depth", "8", "--format", "png", "-o", "out", "a.fits")
    wanted = 255 * (flux[::-1] - flux.min()) / np.ptp(flux)
    assert np.abs(read(direct / "out/a.png") - wanted).max() < 0.6


def test_a_greater_depth_does_not_change_the_rolling_ball(direct):
    counts = (star() // 16).astype("uint8")
    result = filtered(
        direct, "a.tif", counts, "-r", "subtract-background radius=9", "--depth", "float"
    )
    assert (
        np.abs(result * 255 - (counts - restoration.rolling_ball(counts * 1.0, radius=9))).max()
        < 0.01
    )


def test_a_resize_keeps_the_mean(direct):
    result = filtered(direct, "a.tif", star("float32"), "-r", "resize scale=0.25")
    assert np.allclose(result, star("float32").reshape(8, 4, 12, 4).mean((1, 3)), rtol=1e-5)


@pytest.mark.parametrize("recipe", ["resize scale=0.5", "gaussian-blur sigma=3", "median"])
def test_no_data_stays_out_of_the_values(direct, recipe):
    direct.run("-r", recipe, "-o", "out", make("heights.tif", direct.work))
    heights = tifffile.imread(direct / "out/heights.tif")
    assert set(heights.round(2).flat) == {-32768, 700} and (heights[:, :7] == -32768).all()


def test_every_band_is_filtered(direct):
    bands = tifffile.imread(make("bands.tif", direct.work))
    direct.run("-r", "gaussian-blur sigma=1", "-o", "out", "bands.tif")
    wanted = ndimage.gaussian_filter(bands * 1.0, (1, 1, 0), mode="nearest")
    assert np.abs(tifffile.imread(direct / "out/bands.tif") - wanted).max() < 3


def test_flags_are_not_filtered(direct):
    direct.run("-r", "median radius=2", "-o", "out", path := make("flags.fits", direct.work))
    assert np.array_equal(fits.getdata(direct / "out/flags.fits", "DQ"), fits.getdata(path, "DQ"))
    assert fits.getdata(direct / "out/flags.fits", "SCI").max() < 600


@pytest.mark.parametrize("name", ["classes.png", "classes.tif", "fax.tif"])
def test_labels_pass_through_a_crop_and_a_nearest_resize(direct, name):
    path = make(name, direct.work)
    direct.run("-r", "crop x=8 resize scale=2 method=nearest", "-o", "out", name)
    with Image.open(path) as before, Image.open(direct / f"out/{name}") as after:
        assert after.mode == before.mode
        assert np.array_equal(after, np.asarray(before)[:, 8:].repeat(2, 0).repeat(2, 1))


@pytest.mark.parametrize("dtype", ["int16", "int32", "uint32"])
def test_floats_keep_the_numbers_of_signed_and_wide_integers(direct, dtype):
    assert np.allclose(filtered(direct, "a.tif", star(dtype), "--depth", "float"), star(dtype))


def test_no_value_is_rounded_to_no_data(direct):
    heights = np.arange(-5, 59, dtype="int16").reshape(8, 8) * 9
    heights[0, 0] = -9999
    tifffile.imwrite(direct / "a.tif", heights, extratags=[(42113, "s", 0, "-9999")])
    direct.run("-r", "stretch", "--depth", "8", "-o", "out", "a.tif")
    with tifffile.TiffFile(direct / "out/a.tif") as file:
        assert np.array_equal(
            file.asarray() == int(file.pages[0].tags[42113].value), heights == -9999
        )


def test_a_bright_star_on_a_dark_sky_is_scaled(direct):
    fits.writeto(direct / "a.fits", np.where(star() > 2000, 5000, 0.5).astype("float32"))
    assert "5000 is white" in direct.notes("--format", "png", "-o", "out", "a.fits")["a.fits"]
