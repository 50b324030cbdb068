"""Seeded random jobs for every filter, with selections: bands and back ends make no difference."""

import random
import re

import numpy as np
import pytest

import oracle
from accuracy import assert_close, stated_bound
from harness import WORKER, PdbError
from pictures import DTYPES, from_unit, random_kernel, scene, to_unit
from registry import OBJECTS, RESHAPING, examples, list_filters, span_of
from rig import OVERLAPPED_ROWS, Rig

pytestmark = pytest.mark.slow

FILTERS = {
    name: values for name, values in list_filters().items() if name not in RESHAPING + OBJECTS
}
SEEDS = range(4)


def draw_value(rng, allowed, largest):
    """None leaves the parameter alone."""
    if span := span_of(allowed):
        low, high = max(span[0], -largest), min(span[1], largest)
        if "whole" in allowed:
            return rng.randint(int(low), int(high))
        return round(rng.uniform(low, high), 4)
    if "letters" in allowed:
        return "".join(rng.sample("rgb", rng.randint(1, 3)))
    if "weights" in allowed:
        shape = rng.randint(1, largest), rng.randint(1, largest)
        return random_kernel(*shape, 0.1, rng.randrange(99))
    if "rising" in allowed:
        return f"'0 {rng.random()}; {rng.uniform(0.2, 0.8)} {rng.random()}; 1 {rng.random()}'"
    if "rows" in allowed:
        return random_kernel(3, rng.randint(3, 4), -0.5, rng.randrange(99))
    return None if "path" in allowed or "text" in allowed else rng.choice(allowed.split(", "))


def draw_recipe(rng, name, largest):
    """Thresholds and ranks can flip on rounding, so the filter comes first, where its input is
    exact. A blur may follow, whose margin makes the filter work beyond each band."""
    words = [name, *re.findall(r"file=\S+", examples()[name])]
    for key, default, allowed in FILTERS[name]:
        value = draw_value(rng, allowed, largest)
        if value is not None and (default or rng.random() < 0.6):
            words.append(f"{key}={value}")
    if rng.random() < 0.4:
        words.append(f"gaussian-blur border={rng.choice(['extend', 'mirror', 'wrap'])}")
    return " ".join(words)


def draw_picture(rng, large):
    """Its values lie in the middle of levels, and a large one cannot be held in a megabyte."""
    width = rng.randint(20, 700) if large else rng.randint(1, 40)
    height = 70000 // width if large else rng.randint(1, 40)
    levels = scene(height, width, rng.randint(1, 4), seed=rng.randrange(99))
    values = (levels * 256.0 + 128.5) / 65536
    linear = rng.random() < 0.5
    if values.shape[2] % 2 == 0:
        values[..., -1] = 0.25 + 0.75 * values[..., -1]
    if linear:
        colours = 1 if values.shape[2] < 3 else 3
        values[..., :colours] = oracle.decode(values[..., :colours])
    return from_unit(values, rng.choice(DTYPES)), linear


def draw_selection(rng, height, width):
    if rng.random() < 0.5:
        return None
    return (
        rng.uniform(-0.2, 0.3) * width,
        rng.uniform(-0.2, 0.3) * height,
        rng.uniform(0.7, 1.1) * width + 1,
        rng.uniform(0.7, 1.1) * height + 1,
    )


def run(gimp, pixels, linear, ellipse, recipe):
    with gimp.new_layer(pixels, linear) as layer:
        if ellipse:
            gimp.call("gimp-image-select-ellipse", layer.image, 2, *ellipse)
        try:
            return layer.apply(recipe).get()
        except PdbError:
            gimp.call("gimp-image-delete", layer.image)
            raise


@pytest.fixture(scope="module")
def rig(backend, tmp_path_factory):
    worker = backend.get("worker", WORKER)
    with Rig(tmp_path_factory.mktemp("properties"), worker=worker) as running:
        yield running


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", FILTERS)
def test_bands_and_back_ends_agree(rig, backend, name, seed):
    rng, choice = random.Random(f"{name} {seed}"), backend["env"]["GIMP_CUDA_BACKEND"]
    large = seed % 2 == 0
    pixels, linear = draw_picture(rng, large)
    job = pixels, linear, draw_selection(rng, *pixels.shape[:2])
    rig.settings("cpu")
    for _ in range(50):
        recipe = draw_recipe(rng, name, 7 if large else 40)
        try:
            reference = run(rig, *job, recipe)
            break
        except PdbError as error:  # values that do not go together
            assert re.match("line 1", str(error)), recipe
    else:
        pytest.fail(f"no recipe was accepted, such as {recipe}")
    print(recipe, pixels.shape, pixels.dtype, job[1:])

    # Each result may be off by the documented bound.
    whole = reference
    if choice != "cpu":
        rig.settings(choice)
        whole = run(rig, *job, recipe)
        assert_close(whole, to_unit(reference), 2 * stated_bound(recipe), times=2)
    banded = rig.in_least_memory(lambda: run(rig, *job, recipe), backend=choice)
    assert_close(banded, to_unit(whole), times=2)
    assert np.isfinite(reference).all() and not rig.logged("violation")


@pytest.mark.parametrize("backend", ["standin", "cuda"], indirect=True)
@pytest.mark.parametrize("ellipse", [None, (-1, 900, 5, 16000), (-1, -1, 7, OVERLAPPED_ROWS + 2)])
@pytest.mark.parametrize("border", ["mirror", "wrap"])
def test_a_layer_that_the_card_keeps_gives_the_same_pixels(rig, backend, border, ellipse):
    """It is kept between the passes where there is room, which the least budget does not leave."""
    pixels = scene(OVERLAPPED_ROWS, 5, 4, "float32")
    job = (
        pixels,
        False,
        ellipse,
        f"clahe gaussian-blur border={border} equalize convolve kernel=box",
    )
    rig.settings("cuda")
    kept = run(rig, *job)
    assert_close(rig.in_least_memory(lambda: run(rig, *job), backend="cuda"), to_unit(kept))
    assert not np.array_equal(kept, pixels) and not rig.logged("violation")
