"""Faults that other image tools have shipped, over every filter that they can apply to."""

import numpy as np
import pytest

import oracle
from accuracy import assert_close, check
from pictures import from_unit, kernel_text, noise, random_kernel, scene, to_unit
from recipes import BORDERED, BORDERS, LOCAL, REACH, RECIPES

# Negative weights overshoot at any edge, and a difference turns a flat white to black.
NO_OVERSHOOT = [
    name
    for name in LOCAL
    if name not in ("convolve-direct", "morphology-square", "subtract-background")
]


@pytest.mark.parametrize("name", RECIPES)
@pytest.mark.slow
def test_no_seams(engine, engine_in, name):
    pixels = noise(2000, 300) // 4
    pixels[1000:] += 190
    check(engine, pixels, RECIPES[name])
    # The FFT's one tile needs more.
    check(engine_in(7 if name == "convolve-fft" else 3), pixels, RECIPES[name])


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize("name", NO_OVERSHOOT)
def test_no_halo_at_an_alpha_edge(engine, name, dtype):
    values = np.zeros((240, 240, 4))
    values[..., 0] = 1
    values[100:140, 100:140] = 1
    result = to_unit(engine.filter(from_unit(values, dtype), RECIPES[name]))
    seen = result[..., 3] != 0
    assert seen[120, 120] and not seen[0, 0]
    assert np.abs(result[seen][:, :3] - 1).max() <= 1e-5


@pytest.mark.parametrize("separable", [True, False])
@pytest.mark.parametrize("n", [3, 5, 7, 9, 15, 17, 19, 21, 79, 81, 103, 105])
def test_a_switch_of_algorithm_keeps_the_answer(engine, n, separable):
    weights = np.ones((n, n))
    if not separable:  # the same sum in every column
        weights[:2, 0] = 0.5, 1.5
    pixels = np.zeros((20, 240, 3), "float32")
    pixels[:, 120:] = 1
    engine.load(pixels, linear=True)
    engine.prepare(f"convolve kernel={kernel_text(weights)}")
    result = engine.render(120, 0, 120, 20)
    assert np.abs(result[:, 0] - (n + 1) / (2 * n)).max() <= 1e-5


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("name", RECIPES)
def test_nan_stays_within_reach(engine, name, channels):
    clean = np.full((260, 300, channels), 0.5, "float32")
    pixels, far, reach = clean.copy(), np.ones((260, 300), bool), REACH.get(name, 0)
    for y, x, value in ((100, 97, np.nan), (160, 200, np.inf)):
        pixels[y, x] = value
        far[y - reach : y + reach + 1, x - reach : x + reach + 1] = False
    result = engine.filter(pixels, RECIPES[name])
    wanted = oracle.apply(clean, RECIPES[name])
    assert np.abs(result[far] - wanted[far]).max() <= (1e-5 if name in REACH else 1e-4)
    if name.startswith("convolve"):
        assert not np.isfinite(result[100, 97, :3]).any()


@pytest.mark.parametrize("shape", [(524288, 3), (3, 524288)])
@pytest.mark.parametrize(
    "recipe", ["desaturate equalize", "convolve kernel='1 2 1; 2 4 3' border=wrap"]
)
def test_very_long_layers(engine, shape, recipe):
    pixels = noise(*shape, 1 if "equalize" in recipe else 3)
    check(engine, pixels, recipe)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("name", BORDERED)
def test_one_pixel(engine, name, border):
    check(engine, noise(1, 1, 4), f"{RECIPES[name]} border={border}")


@pytest.mark.parametrize(
    "recipe",
    [
        f"convolve kernel={random_kernel(255, 255)}",
        "gaussian-blur sigma=1500",
        "desaturate",
        "equalize",
        "stretch",
        "clahe",
        "color-matrix",
        "denoise strength=0.1",
    ],
    ids=lambda text: text[:8],
)
def test_one_pixel_under_a_large_kernel_or_none(engine, recipe):
    pixels = noise(1, 1, 4)
    if "1500" in recipe:
        assert np.array_equal(engine.filter(pixels, recipe), pixels)
    else:
        check(engine, pixels, recipe)


def test_the_kernel_is_not_flipped(engine):
    pixels = np.zeros((3, 3, 1), "float32")
    pixels[1, 1] = 1
    recipe = "convolve kernel='1 2 3; 4 5 6; 7 8 9' divisor=1 border=transparent"
    assert engine.filter(pixels, recipe, linear=True).ravel().tolist() == [
        9,
        8,
        7,
        6,
        5,
        4,
        3,
        2,
        1,
    ]
    assert engine.filter(pixels, recipe + " flip=true", linear=True).ravel().tolist() == [
        *range(1, 10)
    ]


@pytest.mark.parametrize("kernel", ["-1 0 1; -2 0 2; -1 0 1", "0.1 0.2 -0.3", "0 0; 0 0"])
def test_a_zero_sum_gives_divisor_1_and_offset_one_half(engine, kernel):
    pixels = noise(20, 20, 4, "float32")
    wanted = oracle.apply(pixels, f"convolve kernel='{kernel}' divisor=1 offset=0.5 alpha=keep")
    assert_close(engine.filter(pixels, f"convolve kernel='{kernel}'"), wanted)


def test_clahe_with_a_remainder(engine):
    pixels = scene(67, 101)
    shallow, deep = (
        check(engine, pixels, "clahe"),
        check(engine, pixels.astype("uint16") * 257, "clahe"),
    )
    assert np.abs(to_unit(shallow) - to_unit(deep)).max() <= 2 / 255
    # A flat layer stays flat up to its edges.
    assert np.ptp(engine.filter(np.full((67, 101, 3), 20000, "uint16"), "clahe")) <= 1
