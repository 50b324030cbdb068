"""The operations give the oracle's pixels, however GEGL asks for them."""

import random

import numpy as np
import pytest

import oracle
from accuracy import assert_close, check, expected, stated_bound
from operations import Graph, as_operation
from pictures import DTYPES, from_unit, noise, scene, to_unit
from recipes import OPERATIONS, RECIPES

FLOATS = np.zeros((1, 1, 4), "float32"), False


def test_no_property_has_the_name_of_one_of_the_nodes_own(graph):
    names = {line.split()[2] for line in graph.signatures() if len(line.split()) > 2}
    assert "radius" in names
    assert not names & {"operation", "name", "dont-cache", "cache-policy", "passthrough"}


@pytest.mark.parametrize("name", OPERATIONS)
def test_each_filter_in_chunks_on_a_negative_extent(graph, name):
    pixels, recipe, rng = scene(150, 210, 4), RECIPES[name], random.Random(name)
    graph.load(pixels, origin=(-170, -33))
    graph.append(*as_operation(recipe))
    xs, ys = ([0, *sorted(rng.sample(range(1, side), 2)), side] for side in (210, 150))
    chunks = [
        (x, y, right - x, bottom - y)
        for x, right in zip(xs, xs[1:])
        for y, bottom in zip(ys, ys[1:])
    ]
    result = np.empty_like(pixels)
    for x, y, width, height in rng.sample(chunks, len(chunks)):
        result[y : y + height, x : x + width] = graph.render((x - 170, y - 33, width, height))
    assert_close(result, expected(pixels, recipe), stated_bound(recipe))


@pytest.mark.parametrize("linear", [False, True])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_format(graph, dtype, channels, linear):
    check(graph, scene(40, 50, channels, dtype), RECIPES["convolve"], linear)


@pytest.mark.parametrize(
    "recipe",
    [
        "desaturate mode=custom red=2 green=-0.5 blue=1",
        "convolve kernel='1 2; 3 4' divisor=20 offset=0.1 flip=true "
        "channels=rb alpha=keep border=wrap space=perceptual",
        "gaussian-blur sigma=0 sigma-y=4 border=mirror",
        "motion-blur kind=spin angle=20 center-x=0.2",
        "denoise search=5 strength=0.05 chroma=0.1",
        "morphology operation=top-hat radius=2",
        "deconvolve kernel='1 2 1' iterations=3",
        "stretch gaussian-blur border=wrap median radius=1",
    ],
)
def test_properties_mean_what_a_recipes_values_do(graph, recipe):
    check(graph, scene(60, 70, 4), recipe)


def test_an_automatic_strength_is_the_engines(graph, engines):
    pixels, recipe = scene(60, 70, 4), "denoise search=5"
    assert_close(
        graph.filter(pixels, recipe), to_unit(engines("cpu", 0).filter(pixels, recipe)), times=2
    )


def test_many_bands_of_a_large_picture(graph, engine_name):
    side = 700 if engine_name == "standin" else 3000
    check(graph, noise(side, side + 130, 1), "convolve kernel='1 2 1; 2 4 3'")


def test_formats_that_the_engine_does_not_know(graph):
    pixels = scene(40, 50, 4, "float32")
    pixels[..., 3] = np.maximum(pixels[..., 3], 0.2)
    associated = np.dstack([pixels[..., :3] * pixels[..., 3:], pixels[..., 3]])
    for name, stored, linear in (
        ("RaGaBaA float", associated, True),
        ("R~G~B~A float", pixels, False),
    ):
        graph.load(stored, linear, name=name)
        graph.append("cuda:gaussian-blur")
        assert_close(graph.render(), oracle.apply(pixels, "gaussian-blur", linear))


def test_a_filter_above_another_gets_linear_floats(graph):
    pixels = scene(60, 70, 3, "uint16")
    graph.load(pixels, origin=(5, 9))
    graph.append("cuda:median", {"radius": 2})
    graph.append("gegl:invert-linear")
    graph.append("cuda:unsharp-mask")
    first = 1 - oracle.decode(oracle.apply(pixels, "median radius=2"))
    wanted = oracle.encode(oracle.apply(first, "unsharp-mask", linear=True))
    assert_close(graph.render(), wanted)


def test_what_lies_outside_the_extent_is_empty(graph):
    pixels = scene(20, 30, 4)
    graph.load(pixels)
    graph.append("cuda:gaussian-blur")
    result = graph.render((-10, -10, 60, 50)).copy()
    assert_close(result[10:30, 10:40], oracle.apply(pixels, "gaussian-blur"))
    result[10:30, 10:40] = 0
    assert not result.any()


def test_a_source_without_edges(graph):
    graph.load(scene(2, 2, 4))
    graph.append("gegl:checkerboard")
    plain = graph.render((-30, -30, 80, 80), FLOATS)
    blur = graph.append("cuda:recipe", {"recipe": "gaussian-blur"})
    assert_close(
        graph.render((-10, -10, 40, 40), FLOATS), oracle.apply(plain, "gaussian-blur")[20:60, 20:60]
    )
    graph.set(blur, {"recipe": "equalize"})  # There is no whole to measure.
    assert_close(graph.render((-30, -30, 80, 80), FLOATS), to_unit(plain))


def counted(graph, pixels, recipe):
    """The numbers of a node that counts the pixels which the operation asks for, and of that."""
    graph.load(pixels)
    return graph.append("test:copy"), graph.append(*as_operation(recipe))


def test_a_whole_image_filter_measures_once_for_each_change_of_its_input(graph):
    pixels = scene(200, 300) // 2
    counter, stretch = counted(graph, pixels, "stretch")
    for dab in (None, 255, 0):
        if dab is not None:
            pixels[:60, :60] = dab
            graph.paint(0, 0, pixels[:60, :60].copy())
        for clip in (1, 10):
            graph.set(stretch, {"clip": clip})
            wanted = oracle.apply(pixels, f"stretch clip={clip}")
            for x in (100, 200):
                assert_close(graph.render((x, 100, 16, 16)), wanted[100:116, x : x + 16])
        assert int(graph.get(counter, "pixels")) == 200 * 300 + 3 * 16 * 16


@pytest.mark.parametrize(
    "recipe, stale, n_read",
    [("median radius=3", (47, 87, 16, 16), 22 * 22), ("equalize", (0, 0, 300, 200), 300 * 200)],
)
def test_painting_under_a_filter_redraws_what_it_reaches(graph, recipe, stale, n_read):
    pixels = scene(200, 300) // 2
    counter, _ = counted(graph, pixels, recipe)
    canvas = graph.render().copy()
    graph.get(counter, "pixels")
    pixels[90:100, 50:60] = 255
    x, y, width, height = graph.paint(50, 90, pixels[90:100, 50:60].copy())
    assert (x, y, width, height) == stale
    canvas[y : y + height, x : x + width] = graph.render(stale)
    assert_close(canvas, oracle.apply(pixels, recipe))
    assert int(graph.get(counter, "pixels")) == n_read


def test_a_wide_margin_is_read_once_and_not_for_each_chunk(graphs):
    graph, pixels = graphs("cpu"), from_unit(to_unit(noise(500, 600, 1)) ** 3, "uint8")
    counter, _ = counted(graph, pixels, "gaussian-blur sigma=40")
    wanted = oracle.apply(pixels, "gaussian-blur sigma=40")
    for x in range(0, 512, 128):
        assert_close(graph.render((x, 128, 128, 128)), wanted[128:256, x : x + 128], 1e-3)
    assert int(graph.get(counter, "pixels")) == 500 * 600 + 3 * 128 * 128


def test_blocks_follow_the_input_and_the_values(graphs):
    graph, pixels = graphs("cpu"), noise(60, 2100, 1)
    graph.load(pixels)
    node = graph.append("cuda:gaussian-blur", {"sigma": 25})
    assert_close(graph.render(), oracle.apply(pixels, "gaussian-blur sigma=25"), 1e-3)
    for level, bypassed in ((255, 0), (0, 1)):
        graph.ask("bypass", "", node, bypassed)
        pixels[:, 1000:1050] = level
        graph.paint(1000, 0, pixels[:, 1000:1050].copy())
        graph.ask("bypass", "", node, 0)
        wanted = oracle.apply(pixels, "gaussian-blur sigma=25")
        assert_close(graph.render((900, 0, 100, 60)), wanted[:, 900:1000], 1e-3)
        assert_close(graph.render(), wanted, 1e-3)
    graph.set(node, {"sigma": 30})
    assert_close(graph.render(), oracle.apply(pixels, "gaussian-blur sigma=30"), 1e-3)


@pytest.mark.parametrize("recipe", ["desaturate", "median", "gaussian-blur sigma=24", "equalize"])
def test_a_small_view_with_mipmaps_is_the_result_shrunk(tmp_path, recipe):
    """GEGL's inversion then renders only the small level. The picture is flat within each of the
    view's pixels, so that loses nothing."""
    small = scene(50, 60, 3, "uint16")
    pixels = small.repeat(4, 0).repeat(4, 1)
    wanted = oracle.apply(65535 - pixels, recipe)
    with Graph(tmp_path, {"GEGL_MIPMAP_RENDERING": 1, "GIMP_CUDA_BACKEND": "cpu"}) as graph:
        graph.load(pixels)
        graph.append("gegl:invert-gamma")
        graph.append(*as_operation(recipe))
        view = graph.render((5, 7, 40, 30), shrink=4)
        light = oracle.decode(wanted).reshape(50, 4, 60, 4, 3).mean((1, 3))
        assert_close(view, oracle.encode(light)[7:37, 5:45], 1e-3)
        assert_close(graph.render(), wanted, 1e-3)


def test_saturation_is_gegls_own(graph):
    pixels, results = scene(40, 50, 4, "float32"), []
    for operation in ("cuda:saturation", "gegl:saturation"):
        graph.load(pixels, linear=True)
        graph.append(operation, {"scale": 1.7})
        results.append(graph.render())
    assert_close(results[0], results[1].astype(float))
