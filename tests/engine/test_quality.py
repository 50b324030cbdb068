"""What denoise and deconvolve are for, on real photographs."""

import numpy as np
import pytest
from skimage.restoration import denoise_nl_means

import oracle
from pictures import from_unit, photo, psnr, to_unit

PHOTOS = ["astronaut", "chelsea", "coffee"]


@pytest.fixture
def cpu(engines):
    return engines("cpu", 0)


@pytest.mark.parametrize("sigma", [0.03, 0.08])
@pytest.mark.parametrize("name", PHOTOS)
@pytest.mark.parametrize("size", [(300, 400), ()], ids=["part", "whole"])
@pytest.mark.slow
def test_denoise_with_its_defaults_matches_scikit_image(cpu, size, name, sigma):
    truth = to_unit(photo(*size, name=name))
    noisy = from_unit(truth + np.random.default_rng(0).normal(0, sigma, truth.shape), "uint8")
    # With the true noise level, and the better of the two widths that its manual suggests.
    theirs = max(
        psnr(
            denoise_nl_means(to_unit(noisy), 7, 10, h * sigma, sigma=sigma, channel_axis=-1), truth
        )
        for h in (0.6, 0.8)
    )
    ours = psnr(to_unit(cpu.filter(noisy, "denoise")), truth)
    print(f"{ours:.2f} dB against {theirs:.2f}")
    assert ours >= theirs - 0.2


@pytest.mark.parametrize("name", PHOTOS)
def test_deconvolve_wins_back_a_blur(cpu, name):
    pixels = photo(name=name)
    blurred = from_unit(oracle.apply(pixels, "gaussian-blur sigma=1.5"), "uint8")
    gain = psnr(to_unit(cpu.filter(blurred, "deconvolve")), to_unit(pixels)) - psnr(
        to_unit(blurred), to_unit(pixels)
    )
    print(f"{gain:.2f} dB")
    assert gain >= 1.5
