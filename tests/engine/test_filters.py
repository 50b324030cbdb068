"""Whole images through the engine, against the float64 oracle, on each back end."""

import numpy as np
import pytest

import oracle
from accuracy import check
from driver import Engine
from pictures import DTYPES, from_unit, noise, random_kernel, scene, to_unit
from recipes import BORDERED, BORDERS, FORMATS, RECIPES
from registry import RESHAPING, examples


def test_every_filter_has_an_oracle_and_a_case():
    """The networks, resize and crop have files of their own."""
    assert set(examples()) - {"denoise-photo", *RESHAPING} == set(oracle.FILTERS) <= set(RECIPES)


@pytest.mark.parametrize("dtype, channels, linear", FORMATS)
@pytest.mark.parametrize("name", RECIPES)
def test_formats(engine, name, dtype, channels, linear):
    if name in ("equalize", "stretch", "match-histogram") and dtype not in ("uint8", "uint16"):
        # Levels are steps, so keep clear of their edges, where float's rounding decides.
        values = oracle.decode if linear else np.asarray
        pixels = from_unit(values((scene(150, 141, channels) * 256.0 + 128.5) / 65536), dtype)
    else:
        pixels = scene(150, 141, channels, dtype)
    check(engine, pixels, RECIPES[name], linear)


@pytest.mark.parametrize("border", BORDERS[1:])
@pytest.mark.parametrize("dtype, channels", [("uint8", 4), ("uint16", 3)])
@pytest.mark.parametrize("name", BORDERED)
def test_borders(engine, name, border, dtype, channels):
    check(engine, scene(70, 133, channels, dtype), f"{RECIPES[name]} border={border}")


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize(
    "recipe",
    [
        *(
            f"desaturate mode={mode}"
            for mode in ("luma", "lightness", "average", "value", "custom")
        ),
        "desaturate mode=custom red=2 green=-0.5 blue=1",
        *(
            f"convolve kernel={random_kernel(4, 6)} {options}"
            for options in (
                "flip=true",
                "channels=rb",
                "channels=g alpha=keep",
                "alpha=separate",
                "space=perceptual",
                "divisor=20",
                "offset=0.25",
                "divisor=-30 offset=1 alpha=weighted",
            )
        ),
        "convolve kernel=sharpen",
        "convolve kernel=emboss alpha=separate",
        "convolve kernel='-1 -2 -1'",
        f"convolve kernel={random_kernel(3, 3)}",
        f"convolve kernel={random_kernel(21, 21)}",
        f"convolve kernel={random_kernel(1, 255)}",
        f"convolve kernel={random_kernel(255, 1)}",
        f"convolve kernel={random_kernel(3, 120, -1)}",
        f"convolve kernel={random_kernel(255, 255)}",
        "gaussian-blur sigma=0.3",
        "gaussian-blur sigma=10",
        "gaussian-blur sigma=10.01",
        "gaussian-blur sigma=0 sigma-y=4",
        "gaussian-blur sigma=40 sigma-y=1.5",
        "gaussian-blur sigma=2 sigma-y=31 border=wrap",
        "gaussian-blur sigma=300 space=perceptual",
        "unsharp-mask threshold=0.3",
        "unsharp-mask sigma=12 amount=1 border=wrap",
        "median radius=1",
        "median radius=1 percentile=100",
        "median radius=3 shape=square",
        "median radius=3 percentile=0",
        "median radius=2 shape=square percentile=77.7",
        "median radius=20",
        "surface-blur radius=1 max-delta=1",
        "surface-blur max-delta=0.06 space=linear",
        "motion-blur length=40 angle=90",
        "motion-blur kind=zoom length=60 center-x=0.3",
        "motion-blur kind=spin",
        "motion-blur kind=spin angle=200 center-y=1.2 border=mirror",
        "lens-blur radius=18",
        "lens-blur radius=15 blades=5 rotation=20 highlights=1",
        "denoise strength=0.1 patch=1 search=3",
        "denoise strength=0.1 patch=15 search=5",
        "clahe",
        "clahe tiles=1 clip=256",
        "clahe tiles=64 clip=0",
        "deconvolve",
        f"deconvolve kernel={random_kernel(3, 4)} iterations=5",
        f"deconvolve kernel={random_kernel(27, 27)} iterations=2",
        "color-matrix space=perceptual",
        "levels in-low=0.3 in-high=0.6 out-low=0.9 out-high=0.2 clamp=true channels=rb",
        "levels gamma=2.2 space=linear",
        "invert channels=g space=linear",
        "saturation scale=3",
        "threshold level=0.2 space=linear",
        *(
            f"morphology operation={operation} radius=4 space={space}"
            for operation in ("erode", "dilate", "close", "top-hat", "black-hat", "gradient")
            for space in ("stored", "linear")
        ),
        "morphology operation=gradient radius=0",
        "morphology radius=1",
        "morphology radius=17 operation=dilate",
        "morphology radius=23 shape=square",
        "subtract-background radius=1",
        "subtract-background radius=21",
        "subtract-background radius=9 light=true height=0.1 space=linear",
    ],
    ids=lambda recipe: recipe if len(recipe) < 70 else f"{recipe[:9]}{len(recipe)}{recipe[-30:]}",
)
def test_parameters(engine, recipe, dtype):
    check(engine, scene(131, 90, 4, dtype), recipe)


@pytest.mark.parametrize("radius", [127, 128, 250])
def test_a_square_aperture_of_any_size(engine, radius):
    """It is a product, and can be longer than any kernel that a user may give."""
    check(engine, scene(30, 40), f"lens-blur radius={radius} blades=4 rotation=45 border=mirror")


@pytest.mark.parametrize(
    "patch, search, height", [*((patch, 7, 70) for patch in range(1, 16, 2)), (15, 101, 3)]
)
def test_denoise_on_the_cpu_has_code_for_each_patch(patch, search, height):
    """The picture is wider than one of its tiles."""
    recipe = f"denoise strength=0.1 patch={patch} search={search} border=mirror"
    with Engine({"GIMP_CUDA_BACKEND": "cpu"}) as cpu:
        check(cpu, scene(height, 267, 4, "uint16"), recipe)


@pytest.mark.parametrize("dtype, radius", [("uint8", 400), ("uint16", 130), ("float32", 40)])
@pytest.mark.slow
def test_median_with_large_windows(engine, dtype, radius):
    check(engine, noise(6, 9, 4, dtype), f"median radius={radius} border=mirror")


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_median_of_opaque_bytes_beside_others(engine, channels, border):
    """Opaque tiles have code of their own. With alpha, those at the last row are not opaque."""
    pixels = noise(300, 101, channels)
    if channels % 2 == 0:
        pixels[:-1, :, -1] = 255
    recipe = f"median radius=5 percentile=37 border={border}"
    assert np.array_equal(to_unit(engine.filter(pixels, recipe)), oracle.apply(pixels, recipe))


@pytest.mark.parametrize("radius", [127, 128])
def test_median_of_a_window_that_fills_16_bits(engine, radius):
    pixels = np.full((3, 4, 1), 200, "uint8")
    pixels[1, 1] = 7
    recipe = f"median radius={radius} shape=square"
    assert np.all(engine.filter(pixels, recipe) == 200)
    assert np.all(engine.filter(pixels, f"{recipe} percentile=0") == 7)


@pytest.mark.parametrize("dtype", DTYPES)
def test_median_is_exact_at_the_layers_own_depth(engine, dtype):
    values = 0.5 + np.random.default_rng(1).normal(
        0, 1e-9 if dtype[-2:] > "30" else 0.3, (70, 80, 3)
    )
    pixels = from_unit(values, dtype)
    assert np.array_equal(
        to_unit(engine.filter(pixels, "median radius=4")), oracle.apply(pixels, "median radius=4")
    )


@pytest.mark.parametrize("dtype", DTYPES)
def test_what_a_filter_leaves_alone_stays_bit_for_bit(engine, dtype):
    pixels = noise(40, 50, 4, dtype)
    pixels[:20, :, 1] = pixels[:20, :, 2] = pixels[:20, :, 0]
    sharpened = engine.filter(pixels, "convolve kernel=sharpen channels=g")
    assert np.array_equal(sharpened[..., [0, 2, 3]], pixels[..., [0, 2, 3]])
    grey = engine.filter(pixels, "desaturate")
    assert np.array_equal(grey[:20], pixels[:20]) and np.array_equal(grey[..., 3], pixels[..., 3])
    assert np.array_equal(engine.filter(pixels[..., 2:], "desaturate"), pixels[..., 2:])


def test_floats_are_not_clamped(engine):
    pixels = noise(40, 50, 3, "float32") + np.linspace(-3, 4, 50, dtype="float32")[:, None]
    for recipe in ("desaturate", "convolve kernel=sharpen", "gaussian-blur", "median"):
        result = check(engine, pixels, recipe)
        assert result.max() > 1.1 and result.min() < -0.1
    # With most of it inside 0..1, that stays its scale.
    pixels[:, 5:45] = noise(40, 40, 3, "float32")
    result = check(engine, pixels, "clahe")
    assert result.max() > 1.1 and result.min() < -0.1


@pytest.mark.parametrize(
    "recipe",
    [
        "desaturate mode=luma convolve kernel=sharpen gaussian-blur sigma=2 median radius=2",
        "gaussian-blur border=mirror convolve kernel='1 0 0 0 2; 0 0 3 0 0; 1 0 0 0 0' "
        "border=wrap unsharp-mask threshold=0.2 border=wrap "
        "lens-blur radius=2 highlights=0.3 border=transparent",
        "deconvolve iterations=2 border=wrap motion-blur length=6 angle=45 "
        "median radius=1 border=wrap",
        "gaussian-blur sigma=11 denoise strength=0.02 patch=3 search=3 border=wrap clahe tiles=2",
        "median radius=1 denoise strength=0.05 patch=3 search=3",
        "stretch gaussian-blur sigma=0 color-matrix desaturate",
    ],
)
def test_recipes_in_bands(engine_in, recipe):
    check(engine_in(3), scene(420, 400, 3), recipe)
