"""What a small card needs of the host code: short launches, and advice after a suspend."""

import numpy as np
import pytest

from accuracy import assert_agrees, check
from cards import Card
from driver import Engine
from harness import wait_until
from marks import needs_standin
from pictures import grainy, random_kernel, scene, to_unit

pytestmark = needs_standin


def launches(folder, pixels, recipe, **controls):
    """The result, and the blocks and the shared bytes of each launch."""
    card = Card(folder, log_launches=1, **controls)
    with card.engine() as engine:
        result = engine.filter(pixels, recipe)
    card.assert_clean_exit()
    return result, [tuple(map(int, line.split()[1:])) for line in card.logged("launched")]


def on_cpu(pixels, recipe):
    with Engine({"GIMP_CUDA_BACKEND": "cpu"}, None) as engine:
        return engine.filter(pixels, recipe)


@pytest.mark.parametrize("processors, n_launches", [(3, 9), (8, 3), (132, 1)])
def test_a_wide_median_is_cut_to_the_size_of_the_card(tmp_path, processors, n_launches):
    """This has 9 channels of tiles, of 8 blocks each."""
    pixels, recipe = scene(600, 2), "median radius=400"
    result, made = launches(tmp_path, pixels, recipe, processors=processors)
    sliding = [blocks for blocks, shared in made if shared]
    assert len(sliding) == n_launches and sum(sliding) == 9 * 8
    assert np.array_equal(result, on_cpu(pixels, recipe))


def test_a_narrow_median_is_one_launch_of_each_kernel(tmp_path):
    _, made = launches(tmp_path, scene(200, 70), "median radius=8", shared_bytes=64 << 10)
    assert len(made) == 3


@pytest.mark.parametrize(
    "recipe", ["lens-blur radius=12 highlights=1", "lens-blur radius=30 highlights=0.5"]
)
def test_highlights_take_no_transform(tmp_path, recipe):
    """Only the transform has a float64 version, and only it has shared memory."""
    _, made = launches(tmp_path, scene(20, 30), recipe)
    assert made and not any(shared for _, shared in made)


def test_the_networks_fit_a_card_without_tensor_cores(tmp_path):
    pixels, recipe = grainy(20, 20), "denoise-photo upscale"
    result, made = launches(tmp_path, pixels, recipe, shared_bytes=48 << 10)
    assert max(shared for _, shared in made) == 48 << 10
    assert_agrees(result, to_unit(on_cpu(pixels, recipe)))


@pytest.mark.parametrize("kb", [64, 99])
def test_shared_memory_can_be_capped(tmp_path, kb):
    def most_shared(folder, variables):
        folder.mkdir()
        card = Card(folder, log_launches=1)
        card.env.update(variables)
        with card.engine() as engine:
            engine.filter(scene(20, 30, 3, "uint16"), "equalize")
        return max(int(line.split()[2]) for line in card.logged("launched"))

    capped = most_shared(tmp_path / "capped", {"GIMP_CUDA_SHARED_KB": kb})
    assert capped <= kb << 10 < most_shared(tmp_path / "whole", {})


@pytest.mark.slow
@pytest.mark.parametrize(
    "recipe, height, width",
    [
        # A later step's margin makes the bands tall.
        (f"convolve kernel={random_kernel(19, 19)} gaussian-blur sigma=0 sigma-y=50", 1200, 1000),
        (f"convolve kernel='{' '.join('1234' * 63)}' gaussian-blur sigma=0 sigma-y=60", 1400, 1200),
        (f"convolve kernel={random_kernel(21, 21)}", 30, 2200),
    ],
    ids=["direct", "separable", "fft"],
)
def test_a_costly_convolution_is_cut_to_the_size_of_the_card(tmp_path, recipe, height, width):
    pixels = scene(height, width, 1)
    result, on_small = launches(tmp_path, pixels, recipe, processors=1)
    whole, on_large = launches(tmp_path, pixels, recipe, processors=132)
    assert len(on_small) > len(on_large) and np.array_equal(result, whole)
    assert_agrees(result, on_cpu(pixels, recipe) / 255)


def test_the_advice_after_a_suspend_is_to_reload_the_module(tmp_path):
    """cuInit then fails with cudaErrorUnknown in every process."""
    card = Card(tmp_path, fail_call="cudaGetDeviceCount")
    card.env["GIMP_CUDA_BACKEND"] = "auto"
    with card.engine() as engine:
        check(engine, scene(20, 30), "desaturate")
        assert "cuInit" in engine.fallback_reason()
        status = card.status(engine)
        assert "modprobe -r nvidia_uvm" in status["advice"] and status["memory-reason"] == ""
        # A worker that stayed would keep the module from being removed.
        wait_until(lambda: not engine.workers())
        card.change(fail_call="cudaGetDeviceCount", fail_with="sticky")
        assert "nvidia-smi" in card.status(engine)["advice"]
