"""denoise-photo and the noise estimate, on cameras that the training never saw."""

import re

import numpy as np
import pytest
import skimage.data
from PIL import Image, ImageDraw

from camera import CAMERAS
from pictures import from_unit, grainy, photo, psnr, to_unit


@pytest.fixture
def cpu(engines):
    return engines("cpu", 0)


@pytest.mark.parametrize("camera", CAMERAS)
@pytest.mark.slow
def test_no_setting_beats_the_best_hand_set_denoise(cpu, camera):
    """The benchmark has more pictures, and holds the mean over all the cameras to the targets."""
    gains = []
    for name in ("astronaut", "chelsea", "rocket"):
        noisy, truth = CAMERAS[camera].shoot(photo(300, 400, name))
        best = max(
            psnr(cpu.filter(noisy, f"denoise strength={s}"), truth)
            for s in np.geomspace(0.008, 0.08, 9)
        )
        gains.append(
            [
                psnr(cpu.filter(noisy, recipe), truth) - best
                for recipe in ("denoise-photo", "denoise")
            ]
        )
    ours, automatic = np.mean(gains, 0)
    assert ours >= 0.5 and automatic >= -0.3


@pytest.mark.parametrize("name", ["astronaut", "chelsea", "coffee", "rocket"])
def test_a_clean_photograph_stays(cpu, name):
    assert psnr(cpu.filter(photo(name=name), "denoise-photo"), to_unit(photo(name=name))) > 45


def test_a_drawing_stays_as_it_is(cpu):
    page = Image.new("RGB", (300, 200), (240, 235, 220))
    for row in range(0, 200, 12):
        ImageDraw.Draw(page).text(
            (3, row), "The quick brown fox jumps over the lazy dog " * 2, fill=(30, 30, 60)
        )
    assert np.array_equal(cpu.filter(np.array(page), "denoise-photo"), page)


def estimate(engine, pixels):
    engine.filter(pixels, "denoise patch=1 search=3")
    return float(re.search(r"strength=(\S+)", engine.chosen())[1])


@pytest.mark.parametrize("sigma", [0.02, 0.08])
def test_the_estimate_is_not_fooled(engine, sigma):
    rng, truth = np.random.default_rng(0), to_unit(photo(300, 400))
    grassy = truth.copy()
    grassy[:, :250] = 0.2 + 0.6 * to_unit(skimage.data.grass()[:300, :250, None])
    blown = np.where(np.arange(400)[:, None] < 250, 1.02, truth)
    framed = np.pad(
        from_unit(truth + rng.normal(0, sigma, truth.shape), "uint8"),
        [(90, 90), (90, 90), (0, 0)],
        constant_values=128,
    )
    for values in (truth, grassy, blown):
        pixels = from_unit(values + rng.normal(0, sigma, truth.shape), "uint8")
        assert estimate(engine, pixels) == pytest.approx(sigma, rel=0.2)
    assert estimate(engine, framed) == pytest.approx(sigma, rel=0.2)


def test_each_setting_does_its_part(cpu):
    pixels = grainy(100, 120, dtype="float32")

    def removed(values):
        change = pixels - cpu.filter(pixels, f"denoise-photo {values}")
        return change.mean(2).std(), (change[..., 0] - change[..., 2]).std()

    luma, chroma = removed("")
    assert removed("luma=0") == pytest.approx((0, chroma), abs=chroma / 10)
    assert removed("luma=0")[0] < 1e-5 and removed("chroma=0")[1] < 1e-5
    assert removed("detail=0.5")[0] < 0.7 * luma < 0.7 * removed("luma=2")[0]


@pytest.mark.parametrize("sigma", [0.02, 0.08])
@pytest.mark.parametrize("channels", [1, 3])
def test_white_noise_goes_better_than_by_the_best_hand_set_denoise(cpu, channels, sigma):
    pixels, truth = (grainy(200, 300, channels, sigma=each) for each in (sigma, 0))
    tried = (cpu.filter(pixels, f"denoise strength={sigma * m}") for m in (0.8, 0.9, 1, 1.1))
    best = max(psnr(each, to_unit(truth)) for each in tried)
    assert psnr(cpu.filter(pixels, "denoise-photo"), to_unit(truth)) > best + 1


@pytest.mark.parametrize("dtype, gain", [("uint16", 1 / 8), ("float32", 1 / 8), ("float32", 1.4)])
def test_deep_pictures_may_be_dark_or_brighter_than_white(cpu, dtype, gain):
    noisy, truth = CAMERAS["severe, no JPEG"].shoot(photo(200, 300, "chelsea"))
    result = cpu.filter(from_unit(to_unit(noisy) * gain, dtype), "denoise-photo")
    assert psnr(to_unit(result) / gain, truth) > psnr(noisy, truth) + 4


@pytest.mark.parametrize("blank", [(0, 0, 0, 0), (0, 0, 0, 255), (255, 255, 255, 255)])
def test_noise_goes_beside_a_blank_area_too(cpu, blank):
    noisy, truth = CAMERAS["blotchy"].shoot(photo(200, 300, "chelsea"))
    whole = np.dstack([noisy, np.full(noisy.shape[:2], 255, "uint8")])
    framed, rim, near = whole.copy(), np.s_[:, 100:110, :3], np.s_[:, 110:140, :3]
    framed[:, :100] = blank
    usual, now = (cpu.filter(each, "denoise-photo") for each in (whole, framed))
    assert psnr(now[near], truth[near]) > psnr(usual[near], truth[near]) - 0.5
    assert psnr(now[rim], truth[rim]) > psnr(noisy[rim], truth[rim]) + 1


def test_hidden_colour_and_nan_do_not_spread(cpu):
    pixels = grainy(90, 90, 4, "float32")
    other = pixels.copy()
    other[:9, :, :3] = np.nan
    assert np.array_equal(
        cpu.filter(other, "denoise-photo")[10:], cpu.filter(pixels, "denoise-photo")[10:]
    )
    pixels[50, 50, 0], pixels[70, 20, 1] = np.nan, np.inf
    assert np.sum(~np.isfinite(cpu.filter(pixels, "denoise-photo"))) == 2


def test_counts_keep_their_scale(cpu):
    values = np.clip(grainy(90, 90, 1, "float32"), 0, 1)
    values[0, :2] = [[0], [1]]
    result = (cpu.filter(values * 3000 + 200, "denoise-photo") - 200) / 3000
    assert psnr(result, cpu.filter(values, "denoise-photo")) > 60


@pytest.mark.parametrize("shape", [(1, 1), (3, 500)])
def test_a_picture_that_holds_no_patch_stays_as_it_is(engine, shape):
    pixels = grainy(*shape)
    assert np.array_equal(engine.filter(pixels, "denoise-photo"), pixels)


@pytest.mark.parametrize("shape", [(8, 8), (9, 30)])
def test_a_picture_of_one_patch_or_a_few_gets_cleaner(engine, shape):
    pixels, truth = grainy(*shape), to_unit(grainy(*shape, sigma=0))
    assert psnr(engine.filter(pixels, "denoise-photo"), truth) > psnr(pixels, truth) + 2.5
