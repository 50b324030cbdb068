"""Opacity, stored values, fused point steps, and the steps that finish a job beside their peers."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage import data, exposure, filters, restoration

import oracle
from accuracy import assert_close, check
from driver import EngineError
from pictures import DTYPES, from_unit, noise, photo, scene, to_unit
from recipes import RECIPES
from registry import RESHAPING, list_filters


def test_every_step_that_keeps_the_size_has_opacity():
    without = {
        name for name, values in list_filters().items() if "opacity" not in [v[0] for v in values]
    }
    assert without == set(RESHAPING)


@pytest.mark.parametrize("dtype, channels, linear", [("uint8", 3, False), ("uint16", 4, True)])
@pytest.mark.parametrize("name", oracle.FILTERS)
def test_opacity(engine, name, dtype, channels, linear):
    pixels = scene(50, 61, channels, dtype)
    check(engine, pixels, f"{RECIPES[name]} opacity=0.3", linear)
    assert np.array_equal(engine.filter(pixels, f"{RECIPES[name]} opacity=0", linear), pixels)


@pytest.mark.parametrize(
    "name",
    [
        name
        for name, values in list_filters().items()
        if name in RECIPES and "space" in [v[0] for v in values]
    ],
)
def test_stored_values_get_no_curve(engine, name):
    """So the numbers come out the same, whatever the layer takes them for."""
    pixels, recipe = scene(40, 50, 1, "uint16"), f"{RECIPES[name]} space=stored opacity=0.9"
    as_perceptual = check(engine, pixels, recipe)
    assert_close(engine.filter(pixels, recipe, linear=True), to_unit(as_perceptual), times=2)


def beads(dtype):
    rng, values = np.random.default_rng(0), np.zeros((200, 220))
    values[rng.integers(60, 140, 12), rng.integers(60, 160, 12)] = rng.uniform(0.2, 0.8, 12)
    return from_unit(ndimage.gaussian_filter(values, 1.5)[..., None], dtype)


@pytest.mark.parametrize("dtype", ["uint16", "float32"])
@pytest.mark.parametrize(
    "recipe",
    [
        "gaussian-blur sigma=2",
        "lens-blur radius=4",
        "deconvolve sigma=1.5",
        "deconvolve sigma=2.5",
        "deconvolve kernel='1 2 1; 2 4 2; 1 3 1'",
    ],
)
def test_stored_values_keep_the_flux(engine, recipe, dtype):
    before = beads(dtype)
    after = engine.filter(before, f"{recipe} space=stored")
    assert after.sum(dtype=float) == pytest.approx(before.sum(dtype=float), rel=1e-3)


CHAINS = [
    "levels in-low=0.1 gamma=0.8 invert channels=r curves points='0 0; 0.4 0.6; 1 1' opacity=0.5",
    f"stretch saturation scale=0.5 {RECIPES['lut']} desaturate opacity=0.7 color-matrix",
    "invert gaussian-blur sigma=0 invert space=linear median radius=1 levels gamma=0.5 invert",
    "levels gamma=1.4 channels=g invert space=linear opacity=0.2 saturation scale=1.3 invert",
    " ".join(["levels out-low=0.01 invert"] * 10),
]


@pytest.mark.parametrize(
    "dtype, channels", [("uint8", 1), ("uint8", 3), ("uint8", 4), ("uint16", 3), ("uint16", 4)]
)
@pytest.mark.parametrize("recipe", CHAINS, ids=range(len(CHAINS)))
def test_neighbouring_point_steps(engine, recipe, dtype, channels):
    check(engine, scene(71, 703, channels, dtype), recipe)


@pytest.mark.parametrize("name", ["camera", "coins", "page"])
@pytest.mark.parametrize("dtype, linear", [("uint8", False), ("uint16", True)])
def test_otsus_level_is_scikit_images(engine, name, dtype, linear):
    pixels = getattr(data, name)().astype(dtype) * (13 if dtype == "uint16" else 1)
    result = engine.filter(pixels[..., None], "threshold space=stored", linear)
    assert np.array_equal(to_unit(result[..., 0]), pixels > filters.threshold_otsu(pixels))


def test_threshold_of_colours_counts_and_blank_pages(engine):
    for pixels in (photo(100, 120), scene(80, 90, 4)):
        differing = to_unit(engine.filter(pixels, "threshold")) != oracle.apply(pixels, "threshold")
        assert differing[..., 0].mean() < 1e-3
    counts = data.coins()[..., None].astype("float32") * 40 + 300
    assert np.array_equal(
        engine.filter(counts, "threshold"), counts > filters.threshold_otsu(data.coins()) * 40 + 300
    )
    assert np.array_equal(engine.filter(counts, "threshold level=4300"), counts > 4300)
    assert np.all(engine.filter(np.full((9, 9, 1), 250, "uint8"), "threshold") == 255)


def test_match_histogram_is_scikit_images(engine, tmp_path):
    pixels, reference = photo(name="chelsea"), photo(name="coffee")
    Image.fromarray(reference).save(tmp_path / "coffee.tif")
    wanted = exposure.match_histograms(to_unit(pixels), to_unit(reference), channel_axis=-1)
    assert_close(engine.filter(pixels, f"match-histogram file={tmp_path}/coffee.tif"), wanted)


@pytest.mark.parametrize("dtype, gain", [("uint8", 1), ("uint16", 9), ("float32", 7)])
def test_subtract_background_is_scikit_images(engine, dtype, gain):
    pixels = data.coins()[:90, :130].astype(dtype) * gain
    wanted = pixels - restoration.rolling_ball(pixels.astype(float), radius=25)
    recipe = "subtract-background radius=25" + " height=25" * (dtype == "float32")
    result = engine.filter(pixels[..., None], recipe)
    assert np.abs(result[..., 0] - wanted).max() <= (1e-3 if dtype == "float32" else 0.51)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("operation", ["close", "top-hat"])
def test_morphology_is_exact_at_the_layers_own_depth(engine, dtype, operation):
    spread = 1e-9 if dtype in ("uint32", "float64") else 0.1
    pixels = from_unit(np.random.default_rng(1).normal(0.5, spread, (40, 50, 3)), dtype)
    theirs = {"close": ndimage.grey_closing, "top-hat": ndimage.white_tophat}[operation]
    wanted = theirs(pixels.astype(float), (5, 5, 1), mode="nearest").astype(dtype)
    assert np.array_equal(
        engine.filter(pixels, f"morphology operation={operation} radius=2 shape=square"), wanted
    )


@pytest.mark.parametrize(
    "dtype, channels", [("uint8", 1), ("uint8", 3), ("uint16", 1), ("uint16", 3)]
)
@pytest.mark.parametrize("window", ["1", "2", "2 shape=square"])
def test_small_windows_at_any_width_and_place(engine, window, dtype, channels):
    for width, border, operation in (
        (1, "wrap", "erode"),
        (13, "transparent", "dilate"),
        (90, "transparent", "erode"),
        (77, "wrap", "close"),
        (2203, "mirror", "dilate"),
    ):
        pixels = noise(11, width, channels, dtype)
        recipe = f"morphology operation={operation} radius={window} border={border}"
        whole = check(engine, pixels, recipe)
        assert np.isin(whole[whole > 0], pixels).all()
    for x in range(1, 6):
        assert np.array_equal(engine.render(x, 3, 101, 6), whole[3:9, x : x + 101])


@pytest.mark.parametrize("radius", [16, 50, 65])
def test_erosion_across_blocks_and_tiles(engine, radius):
    """One dark pixel spreads to exactly the window."""
    pixels, (y, x) = np.full((150, 1200, 1), 9, "uint8"), np.mgrid[:150, :1200]
    wanted = np.zeros(x.shape, bool)
    for row, column in ((3, 220), (126, 415), (70, 890), (140, 1030)):
        pixels[row, column] = 0
        wanted |= np.hypot(y - row, x - column) <= radius + 0.5
    assert np.array_equal(engine.filter(pixels, f"morphology radius={radius}")[..., 0] == 0, wanted)


def test_a_step_without_its_file_says_so(engine):
    with pytest.raises(EngineError, match="it needs file=, the path of a .cube"):
        engine.filter(noise(4, 4), "lut")
