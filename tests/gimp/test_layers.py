"""Pixels on their way through GIMP's tiles and selections. tests/engine has the filters' maths."""

import json

import numpy as np
import pytest

import oracle
from accuracy import assert_close, check, compare_histograms, stated_bound
from pictures import DTYPES, noise, scene, to_unit
from recipes import RECIPES


@pytest.mark.parametrize("linear", [False, True])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_format(each, dtype, channels, linear):
    check(each, scene(150, 141, channels, dtype), RECIPES["convolve"], linear)


@pytest.mark.parametrize("dtype, channels", [("uint8", 3), ("uint16", 2), ("float32", 3)])
def test_the_histogram_of_a_layer(each, dtype, channels):
    pixels = scene(203, 171, channels, dtype)
    with each.new_layer(pixels) as layer:
        compare_histograms(layer.histogram(1000), oracle.histogram(pixels, 1000), exact=True)


@pytest.mark.parametrize(
    "recipe", ["clahe gaussian-blur border=wrap", "median radius=2 border=mirror"]
)
def test_tiles_in_bands(banded, recipe):
    check(banded, scene(420, 400, 3), recipe)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(524288, 3), (3, 524288)])
def test_very_long_layers(gimp, shape):
    check(gimp, noise(*shape, 1), "equalize convolve kernel='1 2 1; 2 4 3' border=wrap")


@pytest.mark.parametrize(
    "recipe",
    [
        "convolve kernel='1 2 1; 2 4 3'",
        "gaussian-blur sigma=0 sigma-y=9 border=mirror",
        "convolve kernel='1; 2; 4' border=wrap",
    ],
)
@pytest.mark.parametrize("top, height", [(0, 6300), (100, 6050)])
@pytest.mark.slow
def test_bands_that_hand_their_rows_on(each, recipe, top, height):
    """Several bands of full width, so that each is read ahead into the next one's slot."""
    pixels = noise(6300, 390, 1)
    wanted = to_unit(pixels)
    wanted[top : top + height] = oracle.apply(pixels, recipe)[top : top + height]
    with each.new_layer(pixels) as layer:
        each.call("gimp-image-select-rectangle", layer.image, 2, 0, top, 390, height)
        assert_close(layer.apply(recipe).get(), wanted, stated_bound(recipe))


@pytest.mark.parametrize("name", RECIPES)
def test_layer_offsets_under_a_feathered_selection(each, name):
    pixels = scene(40, 40, 3, "uint16")
    with each.new_layer(pixels) as layer:
        each.call("gimp-image-resize", layer.image, 100, 100, -10, 25)
        each.call("gimp-image-select-ellipse", layer.image, 2, 12, 10, 50, 40)
        each.call("gimp-selection-feather", layer.image, 6)
        canvas = to_unit(layer.selection())
        mask = np.pad(canvas[25:65, :30], [(0, 0), (10, 0), (0, 0)])
        result = layer.apply(RECIPES[name]).get()
    filtered = np.clip(oracle.apply(pixels, RECIPES[name], selection=mask), 0, 1)
    blended = oracle.decode(to_unit(pixels)) * (1 - mask) + oracle.decode(filtered) * mask
    assert 0 < np.mean(mask > 0) < 0.5 and np.any((mask > 0.1) & (mask < 0.9))
    assert np.array_equal(result[mask[..., 0] == 0], pixels[mask[..., 0] == 0])
    # GIMP's blend has a rounding of its own.
    assert_close(result, oracle.encode(blended), stated_bound(RECIPES[name]) + 1 / 65535)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_a_pixel_weighs_selection_times_alpha(each, dtype):
    pixels = scene(300, 400, 4, dtype)
    with each.new_layer(pixels) as layer:
        each.call("gimp-image-select-ellipse", layer.image, 2, 51, 130, 340, 400)
        each.call("gimp-selection-feather", layer.image, 30)
        mask = to_unit(layer.selection())
        compare_histograms(
            layer.histogram(64), oracle.histogram(pixels, 64, selection=mask), exact=False
        )


def test_values_outside_the_range(each, tmp_path):
    pixels = noise(50, 60, 3, "float32")
    pixels[0, :7, 0], pixels[1, :5, 0], pixels[2, :3, 0], pixels[3, 0, 0] = -1, 2, np.nan, np.inf
    with each.new_layer(pixels) as layer:
        counts, _ = layer.histogram(10)
        layer.run("plug-in-cuda-histogram-export", 10, tmp_path / "out.json")
    assert np.array_equal(counts[:5], oracle.histogram(pixels, 10)[0][:5])
    red = json.loads((tmp_path / "out.json").read_text())["channels"]["red"]
    assert (red["below"], red["above"], red["nan"]) == (7, 6, 3)


def test_the_exports_of_counts_are_in_their_units(gimp, tmp_path):
    with gimp.new_layer(np.linspace(100, 500, 48, dtype="float32").reshape(6, 8, 1)) as layer:
        for name in ("out.json", "out.csv"):
            layer.run("plug-in-cuda-histogram-export", 4, tmp_path / name)
    grey = json.loads((tmp_path / "out.json").read_text())["channels"]["value"]
    assert (grey["low"], grey["high"], grey["above"], grey["counts"]) == (100, 500, 48, [12] * 4)
    assert grey["mean"] == pytest.approx(300, abs=0.01)
    assert np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1)[:, 1].tolist() == [
        100,
        200,
        300,
        400,
    ]
