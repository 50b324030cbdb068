"""Each thread has scratch memory of its own, which a dry run must foresee."""

import numpy as np
import pytest

from driver import Engine
from filling import box_hole, save_mask
from harness import MANY_CORES
from pictures import scene
from registry import examples

MASKED = ["blur-background radius=6 subject", "lens-blur radius=6 map", "remove-object mask"]


@pytest.fixture(scope="module")
def crowded():
    with Engine(MANY_CORES | {"GIMP_CUDA_BACKEND": "cpu"}) as engine:
        yield engine


@pytest.mark.parametrize("name", [*examples(), *MASKED])
def test_the_result_does_not_depend_on_the_number_of_cores(engines, crowded, tmp_path, name):
    pixels = scene(70, 90)
    mask = save_mask(tmp_path / "mask.png", box_hole(pixels.shape, 30, 20, 30, 30))
    recipe = examples().get(name, f"{name}={mask}")
    assert np.array_equal(crowded.filter(pixels, recipe), engines("cpu", 0).filter(pixels, recipe))
