"""lens-blur's map and blur-background, against a sum over each pixel's own aperture."""

import numpy as np
import pytest

import oracle
from accuracy import assert_close
from driver import EngineError
from filling import save_mask
from layer import LUMA
from pictures import from_unit, noise, scene, to_unit
from recipes import BORDERS, FORMATS

HEIGHT, WIDTH = 41, 53
Y, X = np.mgrid[:HEIGHT, :WIDTH]
# A slope, with a sharp thing and a half sharp one before it.
LEVELS = np.where(np.hypot(X - 15, Y - 20) < 7, 0, X * 255 // (WIDTH - 1)).astype("uint8")
LEVELS[5:12, 38:] = 40


def weights_for(far, own):
    """How much pixels that are so `far` count for one that is `own`, as docs/objects.md has it."""
    depth = min(-np.log2(own), 7)
    return sum(max(1 - abs(depth - d), 0) * np.minimum(far * 2**d, 1) ** 4 for d in range(8))


def slowly(pixels, far, radius, mixes=False, linear=False, highlights=0, border="extend", **shape):
    grey, has_alpha = pixels.shape[2] < 3, pixels.shape[2] % 2 == 0
    values = to_unit(pixels)
    alpha = values[..., -1:] if has_alpha else np.ones((*far.shape, 1))
    light = values[..., : 1 if grey else 3]
    light = light if linear else oracle.decode(light)
    shine = 2 ** (
        10
        * highlights
        * (alpha > 0)
        * np.clip(light * LUMA, 0, None).sum(2, keepdims=True).clip(0, 1)
    )
    sharp, result = np.dstack([light * alpha, alpha]), np.dstack([light * alpha, alpha])
    for own in np.unique(far[far > 0]):
        reach = radius if mixes else radius * own
        weight = (far**4 if mixes else weights_for(far, own))[..., None] * shine
        sums = oracle.correlate(
            np.dstack([sharp * weight, weight]), oracle.aperture(reach, **shape), border
        )
        blurred = sums[..., :-1] / np.maximum(sums[..., -1:], 1e-300)
        share = (own if mixes else 1) * (reach >= 0.5)
        result[far == own] = (sharp + (blurred - sharp) * share)[far == own]
    colours = result[..., :-1] / np.maximum(result[..., -1:], 1e-300)
    colours = colours if linear else oracle.encode(colours)
    return np.dstack([colours, result[..., -1:]]) if has_alpha else colours


@pytest.fixture
def path(tmp_path):
    return save_mask(tmp_path / "map.png", LEVELS)


@pytest.mark.parametrize("dtype, channels, linear", FORMATS)
def test_each_pixel_has_its_radius(engine, path, dtype, channels, linear):
    pixels = scene(HEIGHT, WIDTH, channels, dtype)
    result = engine.filter(pixels, f"lens-blur radius=6 blades=5 rotation=20 map={path}", linear)
    assert_close(result, slowly(pixels, LEVELS / 255, 6, False, linear, blades=5, rotation=20))
    if dtype != "float16":
        assert np.array_equal(result[LEVELS < 20], pixels[LEVELS < 20])


@pytest.mark.parametrize("border", BORDERS[:3])
def test_borders_and_highlights(engine, path, border):
    pixels = scene(HEIGHT, WIDTH, 4, "uint16")
    result = engine.filter(pixels, f"lens-blur radius=9 highlights=0.7 border={border} map={path}")
    assert_close(result, slowly(pixels, LEVELS / 255, 9, highlights=0.7, border=border))


@pytest.mark.parametrize("channels", [3, 4])
def test_blur_background_mixes_where_the_subject_is_grey(engine, path, channels):
    pixels = scene(HEIGHT, WIDTH, channels, "uint16")
    result = engine.filter(pixels, f"blur-background radius=7 subject={path}")
    assert_close(result, slowly(pixels, 1 - LEVELS / 255, 7, mixes=True))
    by_map = engine.filter(pixels, f"blur-background radius=7 map={path}")
    assert np.array_equal(by_map, engine.filter(pixels, f"lens-blur radius=7 map={path}"))


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("words", ["radius=12.5", "radius=8 blades=3 highlights=1", "radius=70"])
def test_a_white_map_changes_nothing(engine, tmp_path, words, border):
    pixels, recipe = scene(HEIGHT, WIDTH, 4, "uint16"), f"lens-blur {words} border={border}"
    white = save_mask(tmp_path / "white.png", LEVELS >= 0)
    assert_close(engine.filter(pixels, f"{recipe} map={white}"), oracle.apply(pixels, recipe))


@pytest.mark.parametrize("words", ["lens-blur map", "blur-background subject"])
def test_the_subject_has_no_halo(engine, tmp_path, words):
    subject = np.hypot(X - 25, Y - 20) < 9
    pixels = from_unit(np.where(subject[..., None], [1, 1, 0], [0, 0.1, 0.2]), "uint8")
    mask = save_mask(tmp_path / "mask.png", subject ^ words.endswith("map"))
    assert np.array_equal(engine.filter(pixels, f"{words}={mask} radius=15 highlights=1"), pixels)


@pytest.mark.parametrize("border", ["extend", "wrap"])
def test_bands_leave_no_seam(engine_in, tmp_path, border):
    pixels = noise(420, 300, 3, "uint16")
    path = save_mask(tmp_path / "map.png", noise(21, 15, 1)[..., 0].repeat(20, 0).repeat(20, 1))
    recipe = f"lens-blur radius=3 border={border} map={path} gaussian-blur sigma=0.5 border=wrap"
    assert_close(engine_in(4).filter(pixels, recipe), to_unit(engine_in(0).filter(pixels, recipe)))


def test_a_bad_number_does_not_spread(engine, path):
    pixels = np.full((HEIGHT, WIDTH, 3), 0.5, "float32")
    pixels[20, 15], pixels[30, 45] = np.nan, np.inf
    result = engine.filter(pixels, f"lens-blur map={path}")
    assert np.isnan(result[20, 15]).all() and np.sum(~(np.abs(result - 0.5) < 1e-5)) == 3


def test_a_map_of_another_size(engines, path):
    with pytest.raises(EngineError, match="map has 53 x 41 pixels, but the picture has 9 x 8"):
        engines("cpu", 0).filter(scene(8, 9), f"lens-blur map={path}")
