"""Layers that are too large for `make check`. `make check-large` runs these, on the back end
that the environment asks for."""

import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import oracle
from accuracy import assert_agrees, assert_close, stated_bound
from driver import Engine
from harness import Gimp, PdbError
from pictures import noise, photo, to_unit
from recipes import RECIPES
from registry import layer_examples

# The photograph's mirror images repeat with this period.
PERIOD = 1024
WIDTH, HEIGHT = 19 * PERIOD, 12 * PERIOD
# These read the picture's histogram, which is that of one period.
BY_HISTOGRAM = ("equalize", "stretch", "threshold", "match-histogram")
# No part of the picture tells what these make of it, and the whole is too large for the oracle.
BY_THE_WHOLE = ("develop", "denoise-photo", "watermark")


def huge_pixels():
    """239 MP."""
    return np.tile(photo(PERIOD, PERIOD), (HEIGHT // PERIOD, WIDTH // PERIOD, 1))


@pytest.fixture(scope="module")
def gimp(tmp_path_factory):
    with Gimp(
        tmp_path_factory.mktemp("large"),
        {"GIMP_CUDA_MEMORY_MB": 512},
        gimprc="(tile-cache-size 12G)",
    ) as running:
        running.timeout = 3600
        yield running


@pytest.fixture(scope="module")
def huge(gimp):
    with gimp.new_layer(huge_pixels()) as layer:
        yield layer


def corner(layer, side):
    """Crops the layer to its last rows and columns, and returns them."""
    width, height = (
        layer.gimp.call(f"gimp-drawable-{what}", layer.id) for what in ("width", "height")
    )
    layer.gimp.call("gimp-image-crop", layer.image, side, side, width - side, height - side)
    return layer.get()


def megabytes(pids, *fields):
    """The sum of these fields of the processes' status."""
    total = 0
    for pid in pids:
        with suppress(OSError):
            lines = Path(f"/proc/{pid}/status").read_text().splitlines()
            total += sum(int(line.split()[1]) for line in lines if line.startswith(fields))
    return total / 1024


@pytest.fixture(scope="module")
def own_megabytes(gimp):
    """Measures the plug-in's heap, and the worker's heap and ring beyond its bare CUDA context."""

    def of_worker():
        return megabytes(gimp.workers(), "RssAnon", "RssShmem")

    gimp.info()
    bare = of_worker()
    return lambda: megabytes(gimp.processes("gimp-cuda"), "RssAnon") + max(of_worker() - bare, 0)


def apply_in_400_megabytes(original, recipe, own_megabytes):
    """Returns the corner of a filtered copy."""
    gimp, peak, done = original.gimp, [0], threading.Event()

    def watch():
        while not done.wait(0.01):
            peak[0] = max(peak[0], own_megabytes())

    with original.duplicate() as layer:
        gimp.call("gimp-image-undo-disable", layer.image)
        threading.Thread(target=watch, daemon=True).start()
        layer.apply(recipe)
        done.set()
        print(f"{recipe[:20]}: {gimp.seconds:.2f} s, {peak[0]:.0f} MB")
        assert 0 < peak[0] < 400
        return corner(layer, PERIOD)


@pytest.mark.parametrize("recipe", layer_examples().values(), ids=layer_examples())
def test_memory_at_24_megapixels(gimp, own_megabytes, recipe):
    with gimp.new_layer(photo(4000, 6000)) as layer:
        apply_in_400_megabytes(layer, recipe, own_megabytes)


@pytest.mark.parametrize("name", [name for name in layer_examples() if name not in BY_THE_WHOLE])
def test_240_megapixels_in_512_megabytes(huge, own_megabytes, name):
    # The oracle takes only curves whose points lie on levels of 255.
    recipe = (RECIPES if name == "curves" else layer_examples())[name]
    result = apply_in_400_megabytes(huge, recipe, own_megabytes)[-64:, -64:]
    side = PERIOD if name in BY_HISTOGRAM else 320
    part = photo(PERIOD, PERIOD)[-side:, -side:]
    if name == "clahe":  # its corner tile is 1/8 of each side
        part, recipe = photo(HEIGHT // 8 + 512, WIDTH // 8 + 640)[512:, 640:], "clahe tiles=1"
    assert_close(result, oracle.apply(part, recipe)[-64:, -64:], stated_bound(recipe))


@pytest.mark.parametrize("name", BY_THE_WHOLE)
def test_240_megapixels_as_on_the_cpu_without_a_budget(huge, own_megabytes, monkeypatch, name):
    recipe = layer_examples()[name]
    result = apply_in_400_megabytes(huge, recipe, own_megabytes)
    monkeypatch.setattr("driver.PATIENCE", huge.gimp.timeout)
    with Engine({"GIMP_CUDA_BACKEND": "cpu", "GIMP_CUDA_MEMORY_MB": None}) as cpu:
        wanted = cpu.filter(huge_pixels(), recipe)[-PERIOD:, -PERIOD:]
    assert not np.array_equal(wanted, photo(PERIOD, PERIOD))
    assert_agrees(result, to_unit(wanted), stated_bound(recipe))


def test_a_reach_that_cannot_fit_is_refused(huge):
    with pytest.raises(PdbError, match=r"needs \d+ MB.* 512 MB"):
        huge.apply("gaussian-blur sigma=1500")


def test_more_than_2_to_the_31_bytes(gimp):
    pixels = np.full((11586, 11586, 4), 0.25, "float32")
    pixels[-1, -1] = 1
    recipe = "convolve kernel='1 2 1; 2 4 2; 1 1 1'"
    with gimp.new_layer(pixels) as layer:
        assert layer.histogram(4)[0][4].tolist() == [0, 11586**2 - 1, 0, 1]
        assert_close(corner(layer.apply(recipe), 8), oracle.apply(pixels[-8:, -8:], recipe))


def test_two_passes_over_more_than_2_to_the_31_bytes(tmp_path):
    """Without a budget, a large card keeps the layer between them."""
    pixels = np.full((11586, 11586, 4), 0.5, "float32")
    pixels[-1, -2:, :3] = [[0.25], [0.625]]
    with Gimp(tmp_path, {"GIMP_CUDA_MEMORY_MB": None}, gimprc="(tile-cache-size 12G)") as gimp:
        result = corner(gimp.new_layer(pixels).apply("stretch clip=0"), 8)
    assert_close(result, oracle.apply(pixels[-8:, -8:], "stretch clip=0"))


@pytest.mark.parametrize("shape", [(524288, 3), (3, 524288)], ids=["tall", "wide"])
@pytest.mark.parametrize("name", RECIPES)
def test_very_long_layers(gimp, name, shape):
    """Noise that repeats, so that for most filters the oracle needs only the end of it."""
    short = [min(side, 1024) for side in shape]
    part, recipe = noise(*short), RECIPES[name]
    whole = np.tile(part, (shape[0] // short[0], shape[1] // short[1], 1))
    wanted = oracle.apply(whole if name in ("clahe", "develop") else part, recipe)
    result = gimp.filter(whole, recipe)
    assert_close(result[-500:, -500:], wanted[-500:, -500:], stated_bound(recipe))
