"""The operations in GIMP 2.10's core, beside the plug-in."""

import numpy as np
import pytest

import oracle
from accuracy import assert_agrees, assert_close
from harness import BUILT_FOR, Layer
from operations import OperatingGimp, as_operation
from camera import CAMERAS
from pictures import photo, DTYPES, noise, scene, to_unit
from recipes import ONE_EACH, RECIPES

pytestmark = pytest.mark.skipif(2 not in BUILT_FOR, reason="built without GIMP 2.10")


@pytest.fixture(scope="module")
def core(backend, tmp_path_factory):
    with OperatingGimp(tmp_path_factory.mktemp("core"), **backend) as running:
        yield running
    assert "CRITICAL" not in running.log() and "left the picture" not in running.log()


def both(layer, recipe):
    """The operation's result, and the plug-in's."""
    with layer.duplicate() as copy:
        theirs = to_unit(copy.apply(recipe).get())
    return layer.gimp.operate(layer, *as_operation(recipe)).get(), theirs


def test_denoise_photo(core):
    noisy = CAMERAS["moderate"].shoot(photo(300, 400))[0]
    with core.new_layer(noisy) as layer:
        ours, theirs = both(layer, "denoise-photo")
    assert np.array_equal(to_unit(ours), theirs) and not np.array_equal(ours, noisy)


@pytest.mark.parametrize("name", ONE_EACH)
def test_each_filter(core, name):
    with core.new_layer(scene(150, 141, 4)) as layer:
        assert_agrees(*both(layer, RECIPES[name]))


@pytest.mark.parametrize("channels, linear", [(1, False), (2, True), (3, True), (4, False)])
@pytest.mark.parametrize("dtype", DTYPES)
def test_each_precision(core, dtype, channels, linear):
    with core.new_layer(scene(60, 70, channels, dtype), linear) as layer:
        assert_agrees(*both(layer, RECIPES["convolve"]))


def test_an_offset_layer_under_a_feathered_selection(core):
    """GIMP gives an operation only the selection's bounds, so the plug-in's result differs within
    a filter's reach of those. This one has none."""
    with core.new_layer(scene(90, 100, 3, "uint16")) as layer:
        core.call("gimp-image-resize", layer.image, 160, 160, -10, 25)
        core.call("gimp-image-select-ellipse", layer.image, 2, 12, 10, 60, 70)
        core.call("gimp-selection-feather", layer.image, 6)
        assert_agrees(*both(layer, "desaturate"))
        core.call("gimp-image-select-rectangle", layer.image, 2, 20, 40, 50, 50)
        ours, theirs = both(layer, "median radius=2")
    assert_agrees(ours[17:63, 32:78], theirs[17:63, 32:78])


def test_a_mask(core):
    pixels = noise(60, 70, 1)
    with core.new_layer(scene(60, 70, 4)) as layer:
        mask = Layer(core, layer.image, core.call("gimp-layer-create-mask", layer.id, 0))
        core.call("gimp-layer-add-mask", layer.id, mask.id)
        mask.put(pixels)
        linear = mask.is_linear()
        result = core.operate(mask, "cuda:gaussian-blur", {}).get()
    assert_close(result, oracle.apply(pixels, "gaussian-blur", linear))


def test_an_indexed_layer(core):
    """Each colour of the result is in the palette, so none is lost on the way back."""
    pixels = (noise(60, 70, 1) // 64 * 85).repeat(3, 2)
    with core.new_layer(pixels) as layer:
        core.call("gimp-image-convert-indexed", layer.image, 0, 0, 4, 0, 0, "")
        core.operate(layer, "cuda:median", {"radius": 2})
        core.call("gimp-image-convert-rgb", layer.image)
        assert np.array_equal(to_unit(layer.get()), oracle.apply(pixels, "median radius=2"))


@pytest.mark.parametrize("backend", ["standin", "cuda"], indirect=True)
def test_it_shares_the_plug_ins_worker(core):
    with core.new_layer(scene(20, 30)) as layer:
        layer.apply("desaturate")
        [worker] = core.workers()
        core.operate(layer, "cuda:median", {}).apply("desaturate")
    assert core.workers() == [worker]
