"""Resize and crop, against Pillow."""

import numpy as np
import pytest
from PIL import Image

from accuracy import assert_close
from driver import EngineError
from layer import Layer
from oracle_develop import mitchell_matrix
from pictures import DTYPES, noise, scene
from recipes import FORMATS

PILLOW = {"lanczos3": Image.LANCZOS, "box": Image.BOX, "nearest": Image.NEAREST}


def limited(values, outputs, weights, window):
    """Sums down the columns, and holds each to a tenth below the least under the middle lobe."""
    step = (window[1] - window[0]) / outputs
    centres = window[0] + (np.arange(outputs)[:, None] + 0.5) * step
    cores = np.abs(np.arange(len(values)) + 0.5 - centres) < max(step, 1) - 1e-6
    least = np.array([values[core].min(0) for core in cores])
    return np.maximum(weights @ values, least - 0.1 * np.abs(least))


def lanczos_matrix(inputs, outputs, window):
    """Pillow's weights."""
    identity = Image.fromarray(np.eye(inputs, dtype="float32"))
    box = (0, window[0], inputs, window[1])
    return np.array(identity.resize((inputs, outputs), Image.LANCZOS, box), float)


def resized(pixels, size, method="lanczos3", space="linear", linear=False, box=None):
    layer = Layer.of(pixels, linear).in_space(space)

    def plane(values):
        if space == "linear":
            left, top, right, bottom = box or (0, 0, *values.shape[::-1])
            for outputs, window in ((size[1], (top, bottom)), (size[0], (left, right))):
                weights = lanczos_matrix(len(values), outputs, window)
                values = limited(values, outputs, weights, window).T
            return values
        if method == "mitchell":
            return (
                mitchell_matrix(len(values), size[1])
                @ values
                @ mitchell_matrix(values.shape[1], size[0]).T
            )
        return np.array(
            Image.fromarray(values.astype("float32")).resize(size, PILLOW[method], box), float
        )

    sums = np.dstack([plane(values) for values in np.moveaxis(layer.premultiplied(), -1, 0)])
    layer.alpha = np.clip(sums[..., 3:], 0, 1)
    layer.rgb = sums[..., :3] / np.maximum(sums[..., 3:], 1e-9)
    return layer.in_space("stored").values()


def assert_resized(result, wanted):
    """Where lobes of the kernel cancel, a faint pixel's colour is a quotient of roundings."""
    if result.shape[2] % 2 == 0:
        wanted[..., -1:] *= wanted[..., -1:] > 0.05
        result = np.where(wanted[..., -1:] > 0, result, 0).astype(result.dtype)
    assert_close(result, wanted)


@pytest.mark.parametrize("dtype, channels, linear", FORMATS)
def test_formats(engine, dtype, channels, linear):
    pixels = scene(150, 141, channels, dtype)
    assert_resized(
        engine.filter(pixels, "resize width=52", linear), resized(pixels, (52, 55), linear=linear)
    )


@pytest.mark.parametrize("size", [(31, 23), (1, 1), (131, 40), (301, 212), (51, 200)])
@pytest.mark.parametrize("method", [*PILLOW, "mitchell"])
def test_methods(engine, method, size):
    """At these sizes no pixel's centre lies on another's edge, where rounding decides."""
    pixels = scene(90, 131, 3, "uint16")
    recipe = f"resize width={size[0]} height={size[1]} fit=exact enlarge=true"
    recipe += f" method={method} space=stored"
    assert_resized(engine.filter(pixels, recipe), resized(pixels, size, method, "stored"))


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_across_tiles_and_beyond_their_reach(engine, dtype, channels):
    pixels = scene(83, 1501, channels, dtype)
    for size in ((1700, 9), (511, 28), (97, 90), (7, 3)):
        recipe = f"resize width={size[0]} height={size[1]} fit=exact enlarge=true"
        whole = engine.filter(pixels, recipe)
        assert_resized(whole, resized(pixels, size))
        assert np.array_equal(engine.render(3, 1, size[0] - 3, 2), whole[1:3, 3:])


@pytest.mark.parametrize(
    "values, size",
    [
        ("width=150", (150, 100)),
        ("height=50", (75, 50)),
        ("width=100 height=100", (100, 67)),
        ("width=100 height=100 fit=cover", (100, 100)),
        ("width=100 height=100 fit=exact", (100, 100)),
        ("width=600", (300, 200)),
        ("width=600 enlarge=true", (600, 400)),
        ("width=250 height=250 fit=cover", (200, 200)),
        ("width=1080 height=1350 fit=cover", (160, 200)),
        ("width=900 height=100 fit=cover", (300, 33)),
        ("width=400 height=100 fit=exact", (300, 100)),
        ("scale=1.5", (450, 300)),
        ("scale=0.0001", (1, 1)),
    ],
)
def test_sizes(engine, values, size):
    assert engine.filter(noise(200, 300), f"resize {values}").shape[1::-1] == size


def test_cover_keeps_the_middle(engine):
    pixels = scene(200, 301)
    wanted = resized(pixels, (50, 50), box=(50.5, 0, 250.5, 200))
    assert_resized(engine.filter(pixels, "resize width=50 height=50 fit=cover"), wanted)


@pytest.mark.parametrize("method", ["lanczos3", "mitchell"])
@pytest.mark.parametrize("scale", [0.05, 0.37, 0.9, 1.3, 3])
def test_linear_light_draws_no_outline(engine, scale, method):
    recipe = f"resize scale={scale} method={method}"
    for ground in (10, 60, 128, 200):
        pixels = np.full((200, 200, 3), ground, "uint8")
        pixels[70:130, 70:130] = 255
        pillow = Image.fromarray(pixels).resize([round(200 * scale)] * 2, Image.LANCZOS)
        assert engine.filter(pixels, recipe).min() >= min(int(np.min(pillow)), 0.95 * ground) - 1
    light = np.full((200, 200, 3), 0.2, "float32")
    light[90:94, 90:94] = 500
    assert engine.filter(light, recipe, True).min() >= 0.16


def test_the_limit_leaves_fine_detail_its_light(engine):
    stripes = np.tile(np.uint8([0, 255])[:, None], (90, 60, 3))
    assert (engine.filter(stripes, "resize scale=0.2")[:, 3:-3] == 188).all()


def test_no_halo_and_no_spreading_nan(engine):
    pixels = np.zeros((90, 90, 4), "float32")
    pixels[..., 0] = np.nan
    pixels[30:60, 30:60] = 1
    result = engine.filter(pixels, "resize scale=0.4")
    assert np.abs(result[result[..., 3] > 0][:, :3] - 1).max() < 1e-5
    pixels = np.full((200, 200, 1), 0.5, "float32")
    pixels[100, 100] = np.nan
    assert np.isnan(engine.filter(pixels, "resize scale=0.5")).sum() == 36


@pytest.mark.parametrize("scale", [0.37, 1.7])
def test_in_bands_between_other_steps(engine, engine_in, scale):
    pixels = scene(900, 330)
    recipe = (
        f"median radius=1 crop y=7 resize scale={scale} stretch unsharp-mask sigma=1 border=wrap"
    )
    assert_close(engine_in(12).filter(pixels, recipe), engine.filter(pixels, recipe) / 255)


@pytest.mark.parametrize("dtype", DTYPES)
def test_crop_is_exact(engine, dtype):
    pixels = noise(60, 90, 4, dtype)
    for values, part in (
        ("x=3 y=5 width=20 height=30", np.s_[5:35, 3:23]),
        ("x=80 width=500", np.s_[:, 80:]),
        ("aspect=1:1", np.s_[:, 15:75]),
        ("aspect=3", np.s_[15:45]),
        ("aspect=3:2", np.s_[:]),
    ):
        assert np.array_equal(engine.filter(pixels, f"crop {values}"), pixels[part])


@pytest.mark.parametrize(
    "recipe, cause",
    [
        ("resize", "give width, height or both, or else scale"),
        ("resize width=5 scale=2", "or else scale"),
        ("resize scale=100", "would be 600000 x 200"),
        ("crop y=2", "lies outside the picture, which is 6000 x 2"),
        ("crop aspect=3:0", "such as 3:2"),
        ("crop aspect=1 x=4", "not both"),
    ],
)
def test_refusals(engine, recipe, cause):
    with pytest.raises(EngineError, match=cause):
        engine.filter(noise(2, 6000), recipe)
