"""Pictures that a filter was not made for: flat, nearly empty, or off the scale of 0 to 1."""

import numpy as np
import pytest

import oracle
from accuracy import assert_close, check
from pictures import DTYPES, from_unit, scene, to_unit


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize("paper, ink", [(1, 0), (0.8, 0.2), (0, 1), (0.1, 0.6)])
def test_stretch_of_a_page_with_little_ink(engine, paper, ink, dtype):
    values = np.full((100, 100, 1), float(paper))
    values[40:42, 40:50] = ink
    result = engine.filter(from_unit(values, dtype), "stretch")
    assert_close(result, (values > 0.5).astype(float), 3e-5)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("recipe", ["stretch", "stretch clip=0", "equalize"])
def test_a_flat_picture_or_colour_stays_as_it_is(engine, recipe, dtype):
    for value in (0, 0.3, 1):
        pixels = from_unit(np.full((20, 30, 3), value), dtype)
        assert np.array_equal(engine.filter(pixels, recipe), pixels)
    pixels = scene(20, 30, 3, dtype) // 2 if "int" in dtype else scene(20, 30, 3, dtype) / 2
    pixels[..., 1] = from_unit(0.25, dtype)
    result = engine.filter(pixels, recipe)
    assert np.array_equal(result[..., 1], pixels[..., 1]) and to_unit(result)[..., 0].max() > 0.99


@pytest.mark.parametrize("kernel", ["sigma=2", "kernel='1 1 1; 1 1 1; 1 1 2'"])
def test_deconvolve_gives_nothing_below_0(engine, kernel):
    pixels = np.pad(np.ones((4, 4, 1), "float32"), [(30, 30), (30, 30), (0, 0)])
    assert check(engine, pixels, f"deconvolve {kernel}").min() == 0


def unit_picture(channels):
    """It spans 0..1 exactly, and its other values lie in the middle of the finest levels."""
    values = (scene(60, 80, channels) * 256.0 + 128.5) / 65536
    values[0, :2] = [[0], [1]]
    if channels % 2 == 0:
        values[..., -1] = 1
    return values


def scaled(values, low, high):
    result = low + values * (high - low)
    if values.shape[2] % 2 == 0:
        result[..., -1] = 1
    return result


SCALES = [(158, 2978), (-1000, 3000), (-9, -2)]


@pytest.mark.parametrize("low, high", SCALES)
@pytest.mark.parametrize("channels", [1, 4])
@pytest.mark.parametrize(
    "recipe", ["stretch clip=0", "stretch clip=5", "equalize", "clahe tiles=2", "denoise search=5"]
)
def test_counts_give_what_the_same_picture_gives_from_0_to_1(engine, recipe, channels, low, high):
    """Stretch and equalize make a picture from 0 to 1. The others keep the units."""
    values = unit_picture(channels)
    result = engine.filter(scaled(values, low, high).astype("float32"), recipe)
    if "denoise" in recipe:
        engine.filter(values.astype("float32"), recipe)
        recipe = engine.chosen()
    wanted = oracle.apply(values, recipe)
    if recipe.startswith(("clahe", "denoise")):
        wanted = scaled(wanted, low, high)
    assert_close(result, wanted, 1e-4 if "denoise" in recipe else 0)


def test_counts_between_other_steps(engine):
    values = unit_picture(3)
    pixels = scaled(values, 158, 2978).astype("float32")
    result = engine.filter(pixels, "clahe clip=0 stretch clip=0 median radius=1")
    assert_close(result, oracle.apply(values, "median radius=1"), 3e-5)


@pytest.mark.parametrize("low, high", SCALES)
def test_the_histogram_of_counts_spans_their_range(engine, low, high):
    values = unit_picture(4)
    counts, stats = engine.histogram(scaled(values, low, high).astype("float32"), 64)
    wanted_counts, wanted = oracle.histogram(values, 64)
    colours = [0, 1, 2, 3, 5]
    wanted[colours, 1:] = wanted[colours, 1:] * (high - low) + np.array([1, 0, 1, 1, 1]) * low
    assert np.array_equal(counts[:5], wanted_counts[:5])
    assert np.abs(stats - wanted).max() <= 2e-5 * (high - low)
