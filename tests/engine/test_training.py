"""The training program, for a few steps on the CPU."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image

import in_pytorch
from harness import SOURCE
from pictures import photo, psnr, to_unit

# in_pytorch has put training/ on the path.
import dice
import jpeg


def train(folder, name, *options):
    files = "--state", folder / "state.pt", "--output", folder / "weights.safetensors"
    command = sys.executable, "-B", SOURCE / "training/train.py", name, folder, *files, *options
    env = os.environ | {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}
    return subprocess.run(command, capture_output=True, text=True, env=env, timeout=600)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["denoise", "upscale"])
def test_a_stage_resumes_and_writes_what_the_engine_takes(tmp_path, name):
    Image.fromarray(photo(300, 400)).save(tmp_path / "a.png")
    Image.fromarray(photo(30, 40)).save(tmp_path / "too small.jpg")
    stages = []
    for steps in (1, 2):
        result = train(tmp_path, name, "--seconds", "0.001", "--batch", "1")
        assert f" {steps} steps" in result.stdout and "again" in result.stdout, result.stderr
        stages.append(in_pytorch.weights.read(tmp_path / "weights.safetensors"))
    shipped = in_pytorch.network(name).state_dict()
    assert {k: v.shape for k, v in stages[1].items()} == {k: v.shape for k, v in shipped.items()}
    for key, first in stages[0].items():
        assert (stages[1][key] - first).abs().max() < 0.01, key
    assert 0 < stages[0]["tail.weight"].abs().sum() < stages[1]["tail.weight"].abs().sum()


def test_a_folder_without_photographs_is_named(tmp_path):
    result = train(tmp_path, "denoise")
    assert result.returncode == 1 and "found no photograph" in result.stderr


def test_the_simulated_jpeg_is_libjpegs(tmp_path):
    pixels = np.repeat(photo(64, 64)[..., :1], 3, 2)
    Image.fromarray(pixels).save(tmp_path / "a.jpg", quality=75)
    wanted = to_unit(np.array(Image.open(tmp_path / "a.jpg")))
    one = dice.Dice(1, torch.device("cpu"))
    ours = jpeg.Jpeg(one.device)(in_pytorch.as_batch(to_unit(pixels)), one, one.fixed(0.5))
    assert psnr(in_pytorch.as_picture(ours, 3), wanted) > psnr(pixels, wanted) + 8
