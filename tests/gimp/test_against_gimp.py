"""Where the reference says that a filter agrees with GIMP's own, it does."""

import numpy as np
import pytest

from accuracy import assert_agrees
from harness import Gimp
from marks import gimp2_only
from pictures import kernel_text, photo, scene, to_unit

old_procedure = gimp2_only("that filter of GIMP's has no procedure")


@pytest.fixture(scope="module")
def exact_gimp(tmp_path_factory):
    """GIMP's Equalize truncates, so the last bit of a conversion can cost it a whole level. babl
    picks among its conversions by timing them, unless it is told to be exact."""
    with Gimp(tmp_path_factory.mktemp("exact"), {"BABL_TOLERANCE": "0.0"}) as running:
        yield running


def both(gimp, pixels, recipe, stock, linear=False):
    """Our result, and GIMP's. `stock` is given the layer."""
    with gimp.new_layer(pixels, linear) as layer:
        stock(layer)
        return gimp.filter(pixels, recipe, linear), to_unit(layer.get())


@pytest.mark.parametrize("linear", [False, True])
@pytest.mark.parametrize(
    "number, mode", [*enumerate(["lightness", "luma", "average", "luminance", "value"])]
)
def test_desaturate(each, number, mode, linear):
    assert_agrees(
        *both(
            each,
            scene(100, 120, 4),
            f"desaturate mode={mode}",
            lambda layer: each.call("gimp-drawable-desaturate", layer.id, number),
            linear,
        )
    )


@gimp2_only("these work in linear light")
@pytest.mark.parametrize("linear", [False, True])
@pytest.mark.parametrize(
    "picture", [lambda: photo() // 2 + 30, lambda: scene(100, 120, 2)], ids=["photo", "grey"]
)
@pytest.mark.parametrize(
    "recipe, stock",
    [("equalize", ("gimp-drawable-equalize", 1)), ("stretch", ("gimp-drawable-levels-stretch",))],
)
def test_levels(each, exact_gimp, recipe, stock, picture, linear):
    with exact_gimp.new_layer(picture(), linear) as layer:
        exact_gimp.call(stock[0], layer.id, *stock[1:])
        assert_agrees(each.filter(picture(), recipe, linear), to_unit(layer.get()))


@pytest.mark.parametrize("number, border", [*enumerate(["extend", "wrap", "transparent"])])
@old_procedure
def test_convolution(each, number, border):
    weights = np.random.default_rng(0).integers(-2, 9, (5, 5))
    recipe = f"convolve kernel={kernel_text(weights)} divisor=90 offset=0.125"
    recipe += f" space=perceptual border={border}"
    assert_agrees(
        *both(
            each,
            photo(150, 200),
            recipe,
            lambda layer: layer.run(
                "plug-in-convmatrix",
                25,
                weights.T.ravel().tolist(),
                0,
                90,
                0.125,
                5,
                [1, 1, 1, 1, 0],
                number,
            ),
        )
    )


@pytest.mark.parametrize("radius, percentile", [(1, 50), (3, 50), (9, 25)])
@old_procedure
def test_median(each, radius, percentile):
    ours, theirs = both(
        each,
        photo(150, 200),
        f"median radius={radius} percentile={percentile}",
        lambda layer: layer.run("plug-in-median-blur", radius, percentile),
    )
    assert np.array_equal(to_unit(ours), theirs)


@old_procedure
def test_surface_blur(each):
    # No two of these levels are exactly max-delta apart, where rounding decides in GIMP.
    assert_agrees(
        *both(
            each,
            photo(150, 200).astype("uint16") * 128,
            "surface-blur radius=4 max-delta=0.2",
            lambda layer: layer.run("plug-in-sel-gauss", 4, 51),
        )
    )


@pytest.mark.parametrize(
    "recipe, arguments",
    [
        ("length=20 angle=30", (0, 20, 30)),
        ("kind=spin angle=12", (1, 0, 12)),
        ("kind=zoom length=40", (2, 40, 0)),
    ],
)
@old_procedure
def test_motion_blur(each, recipe, arguments):
    pixels = to_unit(photo(200, 240)).astype("float32")
    ours, theirs = both(
        each,
        pixels,
        f"motion-blur {recipe}",
        lambda layer: layer.run("plug-in-mblur", *arguments, 120, 100),
        linear=True,
    )
    # GIMP's fade at the edges, and its spin has seams of single pixels between its chunks, whose
    # places depend on timing. Elsewhere the samples are the very same.
    error = np.abs(ours - theirs)[25:-25, 25:-25]
    assert np.quantile(error, 0.99) <= 1e-4 and error.max() <= (0.1 if "spin" in recipe else 3e-3)


@old_procedure
def test_unsharp_mask(each):
    """Under sigma 1, GIMP's blur is a true Gaussian too."""
    assert_agrees(
        *both(
            each,
            photo(150, 200),
            "unsharp-mask sigma=0.9 amount=1",
            lambda layer: layer.run("plug-in-unsharp-mask", 0.9, 1, 0),
        )
    )


@pytest.mark.parametrize("channel", range(5))
def test_histogram(each, channel):
    with each.new_layer(scene(100, 120, 4)) as layer:
        counts, stats = layer.histogram(256)
        mean, deviation, median, total, count, _ = each.call(
            "gimp-drawable-histogram", layer.id, channel, 0, 1
        )
        dark = each.call("gimp-drawable-histogram", layer.id, channel, 0, 100 / 255)[4]
    assert np.allclose(stats[channel, :4], [total, mean / 255, deviation / 255, median / 255], 1e-5)
    assert counts[channel, :101].sum() == pytest.approx(dark, 1e-5)


@gimp2_only("these work in linear light, or take other arguments")
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize(
    "recipe, procedure, args",
    [
        ("invert", "invert", (0,)),
        ("invert space=linear", "invert", (1,)),
        (
            "levels in-low=0.2 in-high=0.7 gamma=0.8 out-low=0.1",
            "levels",
            (0, 0.2, 0.7, 0, 0.8, 0.1, 1, 0),
        ),
        (
            "levels in-low=0.3 out-low=0.4 clamp=true channels=g",
            "levels",
            (2, 0.3, 1, 1, 1, 0.4, 1, 0),
        ),
        ("curves points='0.1 0.2; 0.9 0.7'", "curves-spline", (0, 4, [0.1, 0.2, 0.9, 0.7])),
        (
            "curves points='0 0.1; 0.123 0.9; 0.31 0.97; 0.55 0.2; 0.83 0.6' channels=b",
            "curves-spline",
            (3, 10, [0, 0.1, 0.123, 0.9, 0.31, 0.97, 0.55, 0.2, 0.83, 0.6]),
        ),
    ],
)
def test_the_tone_steps(exact_gimp, recipe, procedure, args, dtype):
    def stock(layer):
        exact_gimp.call(f"gimp-drawable-{procedure}", layer.id, *args)

    assert_agrees(*both(exact_gimp, scene(100, 120, 4, dtype), recipe, stock))
