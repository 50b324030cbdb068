"""Layers that are too large for `make check`. `make check-large` runs these, on the back end
that the environment asks for."""

import threading
from pathlib import Path

import numpy as np
import pytest

import oracle
from accuracy import assert_close, stated_bound
from harness import Gimp, PdbError
from pictures import noise, photo
from recipes import RECIPES
from registry import examples

# The photograph's mirror images repeat with this period.
PERIOD = 1024
WIDTH, HEIGHT = 19 * PERIOD, 12 * PERIOD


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
    """239 MP."""
    with gimp.new_layer(np.tile(photo(PERIOD, PERIOD), (12, 19, 1))) as layer:
        yield layer


def corner(layer, side):
    """Crops the layer to its last rows and columns, and returns them."""
    width, height = (
        layer.gimp.call(f"gimp-drawable-{what}", layer.id) for what in ("width", "height")
    )
    layer.gimp.call("gimp-image-crop", layer.image, side, side, width - side, height - side)
    return layer.get()


def own_megabytes(owner):
    """What one GIMP's plug-in holds, apart from files: its heap, and the ring of the worker."""
    total = 0
    for status in Path("/proc").glob("[0-9]*/status"):
        try:
            fields = dict(
                line.split(":\t", 1) for line in status.read_text().splitlines() if ":\t" in line
            )
        except OSError:
            continue
        if fields["Name"] == "gimp-cuda" and int(fields["PPid"]) == owner:
            total += sum(int(fields.get(key, "0").split()[0]) for key in ("RssAnon", "RssShmem"))
    return total / 1024


@pytest.mark.parametrize("recipe", examples().values(), ids=lambda recipe: recipe.split()[0])
def test_240_megapixels_in_512_megabytes(gimp, huge, recipe):
    peak, done = [0], threading.Event()

    def watch():
        while not done.wait(0.1):
            peak[0] = max(peak[0], own_megabytes(gimp.process.pid))

    with huge.duplicate() as layer:
        gimp.call("gimp-image-undo-disable", layer.image)
        threading.Thread(target=watch, daemon=True).start()
        layer.apply(recipe)
        done.set()
        print(f"{recipe[:20]}: {gimp.seconds:.2f} s, {peak[0]:.0f} MB")
        result = corner(layer, 64)
    assert 0 < peak[0] < 400
    # The whole has the histogram of one period, and each corner tile of CLAHE that of 1/8 of it.
    side = PERIOD if recipe.startswith(("equalize", "stretch")) else 320
    part = photo(PERIOD, PERIOD)[-side:, -side:]
    if recipe == "clahe":
        part, recipe = photo(HEIGHT // 8 + 512, WIDTH // 8 + 640)[512:, 640:], "clahe tiles=1"
    assert_close(result, oracle.apply(part, recipe)[-64:, -64:], stated_bound(recipe))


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


@pytest.mark.parametrize("shape", [(524288, 3), (3, 524288)], ids=["tall", "wide"])
@pytest.mark.parametrize("name", RECIPES)
def test_very_long_layers(gimp, name, shape):
    """Noise that repeats, so that the oracle needs only the end of it."""
    short = [min(side, 1024) for side in shape]
    part = noise(*short)
    result = gimp.filter(
        np.tile(part, (shape[0] // short[0], shape[1] // short[1], 1)), RECIPES[name]
    )
    if name == "clahe":
        part = np.tile(part, (3, 1, 1) if shape[0] > 3 else (1, 3, 1))
    assert_close(
        result[-500:, -500:],
        oracle.apply(part, RECIPES[name])[-500:, -500:],
        stated_bound(RECIPES[name]),
    )
