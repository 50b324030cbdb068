"""Measured data in a batch: its own units, its stacks, and the notice of a tone curve."""

import json

import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage import filters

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

    assert np.allclose(result("-r", "stretch clip=0").max((1, 2)), 1, atol=1e-4)
    assert np.allclose(
        result("--stack", "-r", "stretch clip=0"), (stack - stack.min()) / np.ptp(stack), atol=1e-4
    )
    wanted = stack > filters.threshold_otsu(stack.astype(int))
    assert np.array_equal(result("--stack", "-r", "levels space=stored threshold"), wanted)


@pytest.mark.parametrize("via", ["direct", "gimp"])
def test_a_tone_curve_on_deep_grey_data_is_told_once(batch, via):
    for name in ("a.tif", "b.tif"):
        tifffile.imwrite(batch / name, COUNTS.astype("uint16"))
    tifffile.imwrite(batch / "shallow.tif", COUNTS.astype("uint8"))
    tifffile.imwrite(batch / "colour.tif", noise(9, 9, 3, "uint16"))

    def notices(recipe, *names):
        return batch.run(
            "-r", recipe, "--via", via, "--overwrite", "-o", "out", *names
        ).stderr.count("space=stored")

    assert notices("median gaussian-blur", "a.tif", "b.tif") == 1
    assert notices("median gaussian-blur space=stored", "a.tif") == 0
    assert notices("gaussian-blur", "shallow.tif", "colour.tif") == 0
