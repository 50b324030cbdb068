"""Filters that change their method with their values, each way over several of its tiles."""

import numpy as np
import pytest

from accuracy import check
from pictures import from_unit, noise, scene, to_unit

BORDERS = ["extend", "mirror", "wrap", "transparent"]


@pytest.mark.parametrize("dtype", ["uint16", "uint32", "float16", "float32", "float64"])
@pytest.mark.parametrize("window", ["1", "2", "2 shape=square", "3", "3 shape=square"])
def test_small_medians_of_deep_samples_are_exact(engine, dtype, window):
    """The left of the picture is opaque, and the right is not."""
    pixels = noise(37, 100, 4, dtype)
    pixels[:, :70, 3] = from_unit(np.ones(1), dtype)
    pixels[20:30, 80:90, 3] = 0
    result = check(engine, pixels, f"median radius={window}")
    assert np.isin(result[:, :60], pixels).all()


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("channels", [1, 2, 3])
def test_a_small_median_after_another_step(engine, border, channels):
    step = "convolve kernel='0 0 1' space=perceptual alpha=separate"
    check(engine, scene(40, 70, channels, "uint16"), f"{step} median radius=2 border={border}")


@pytest.mark.parametrize("dtype", ["uint16", "float32", "float64"])
def test_a_wide_median_sorts_tiles_of_many_equal_samples(engine, dtype):
    pixels = from_unit(np.round(to_unit(noise(70, 67, 1, "uint16")) * 4) / 4, dtype)
    pixels[::3, ::2] = noise(24, 34, 1, dtype)
    assert np.isin(check(engine, pixels, "median radius=9 percentile=35"), pixels).all()


@pytest.mark.parametrize("angle", [0, 3, 11.3, 30, 45, 63.4, 78, 90, 104, 135, 161, 180, -37])
def test_a_linear_blur_in_any_direction(engine, angle):
    pixels = scene(70, 45, 3 + int(angle) % 2, "float32")
    check(engine, pixels, f"motion-blur length=37.5 angle={angle} border={BORDERS[int(angle) % 4]}")


@pytest.mark.parametrize("angle", [0, 30])
def test_the_longest_linear_blur_keeps_a_flat_colour(engine, angle):
    check(engine, np.full((30, 40, 3), 0.7, "float32"), f"motion-blur length=1000 angle={angle}")


@pytest.mark.parametrize("aperture", ["3", "12 blades=3 rotation=17", "20 blades=6", "130"])
def test_the_darkness_beside_a_highlight_keeps_its_precision(engine, aperture):
    """There a pixel weighs a thousandth of the highlight."""
    pixels = (noise(21, 75, 3, "uint16") // 50).astype("uint16")
    pixels[:, :9] = 65535
    check(engine, pixels, f"lens-blur radius={aperture} highlights=1 border=mirror")


@pytest.mark.parametrize("sigma", [0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.1])
def test_deconvolution_at_each_radius(engine, sigma):
    border = BORDERS[int(4 * sigma) % 4]
    check(engine, scene(110, 251, 2, "uint16"), f"deconvolve sigma={sigma} iterations=3")
    check(
        engine, scene(30, 21, 1, "uint16"), f"deconvolve sigma={sigma} iterations=3 border={border}"
    )


def test_deconvolution_does_not_see_the_end_of_its_margin(engine, engine_in):
    """The margin is 10 sigmas of all blurs together, which is less than their sum."""
    pixels = noise(1200, 40, 1, "float32") ** 8 * np.float32(100)
    pixels[np.arange(1200) // 9 % 2 == 0] = 0
    recipe = "deconvolve sigma=1.5 iterations=20"
    assert np.array_equal(engine_in(1).filter(pixels, recipe), check(engine, pixels, recipe))
