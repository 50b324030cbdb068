"""denoise-photo and the noise estimate: on simulated cameras, and the same on every back end."""

import re

import numpy as np
import pytest
import skimage.data
from PIL import Image, ImageDraw

from accuracy import assert_close
from camera import CAMERAS
from pictures import from_unit, photo, to_unit
from recipes import BORDERS, FORMATS


@pytest.fixture
def cpu(engines):
    return engines("cpu", 0)


def psnr(result, truth):
    return -10 * np.log10(np.mean((to_unit(result) - truth) ** 2) + 1e-12)


def grainy(height, width, channels=3, dtype="uint8", sigma=0.04):
    values = to_unit(photo(height + 100, width + 150)[100:, 150:, : 1 if channels < 3 else 3])
    values = values + np.random.default_rng(0).normal(0, sigma, values.shape)
    if channels % 2 == 0:
        values = np.dstack(
            [values, np.clip(np.arange(height)[:, None] / 9 + np.zeros(width) - 1, 0, 1)]
        )
    return from_unit(values, dtype)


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
    assert psnr(cpu.filter(photo(name=name), "denoise-photo"), to_unit(photo(name=name))) > 42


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


@pytest.mark.parametrize("card", ["standin", "cuda"])
@pytest.mark.parametrize("dtype, channels, linear", FORMATS[::2] + FORMATS[-1:])
@pytest.mark.slow
def test_the_back_ends_agree(engines, cpu, card, dtype, channels, linear):
    """A linear layer's curve is rounded differently, which can change a choice among near ties."""
    pixels = grainy(*((70, 75) if card == "standin" else (301, 403)), channels, dtype)
    theirs, ours = (
        each.filter(pixels, "denoise-photo", linear) for each in (cpu, engines(card, 0))
    )
    assert not np.array_equal(ours, pixels)
    if linear:
        assert psnr(ours, to_unit(theirs)) > 60
    else:
        assert_close(ours, to_unit(theirs))


@pytest.mark.parametrize("name", ["cpu", "cuda"])
@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.slow
def test_bands_and_chunks_change_no_bit(engines, name, border):
    pixels, recipe = grainy(700, 530, 4, "uint16"), f"denoise-photo border={border}"
    engine = engines(name, 0)
    whole = engine.filter(pixels, recipe)
    for x, y, width, height in ((0, 0, 1, 1), (301, 255, 17, 130), (499, 3, 31, 5)):
        assert np.array_equal(
            engine.render(x, y, width, height), whole[y : y + height, x : x + width]
        )
    assert np.array_equal(engines(name, 14).filter(pixels, recipe), whole)
    assert np.array_equal(whole[..., 3], pixels[..., 3])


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
