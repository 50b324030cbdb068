"""Both networks on every back end: against PyTorch, against each other, and across bands."""

import numpy as np
import pytest
from scipy import ndimage

import in_pytorch
from oracle import decode, encode
from pictures import from_unit, grainy, psnr, to_unit
from recipes import BORDERS, FORMATS

ORACLES = {"denoise-photo": in_pytorch.denoise, "upscale": in_pytorch.double}
# The CPU works in float32 as PyTorch does here, and a card in float16.
BOUNDS = {"cpu": 1e-5, "standin": 1 / 255, "cuda": 1 / 255}


def size_for(engine_name):
    """Beyond one tile of the kernels, and on a real back end beyond one of the engine's."""
    return (37, 43) if engine_name == "standin" else (151, 683)


def assert_matches(result, wanted, engine_name):
    assert np.abs(result - wanted).max() < BOUNDS[engine_name]
    assert psnr(result, wanted) > 70


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("name", ORACLES)
def test_a_network_gives_what_pytorch_does(engine, engine_name, name, channels):
    pixels = grainy(*size_for(engine_name), channels, "float32")
    assert_matches(engine.filter(pixels, name), ORACLES[name](pixels), engine_name)


@pytest.mark.parametrize("border", BORDERS)
def test_the_denoiser_sees_each_border(engine, engine_name, border):
    pixels = grainy(37, 43, 3, "float32")
    result = engine.filter(pixels, f"denoise-photo border={border}")
    assert_matches(result, in_pytorch.denoise(pixels, border=border), engine_name)


def test_the_denoisers_settings(engine, engine_name):
    pixels = grainy(37, 43, 3, "float32")
    result = engine.filter(pixels, "denoise-photo luma=2 chroma=5")
    assert_matches(result, in_pytorch.denoise(pixels, 2, 5), engine_name)

    change = in_pytorch.denoise(pixels) - pixels
    luma = change.mean(2, keepdims=True)
    fine = luma - ndimage.gaussian_filter(luma, (1, 1, 0), truncate=6)
    wanted = pixels + 0.7 * (luma - 0.4 * fine) + 0.2 * (change - luma)
    result = engine.filter(pixels, "denoise-photo luma=0.7 chroma=0.2 detail=0.4")
    assert_matches(result, wanted, engine_name)


@pytest.mark.parametrize("name", ORACLES)
def test_a_linear_layer_is_seen_as_perceptual(engines, name):
    pixels = grainy(40, 50, 3, "float32").clip(0, 1)
    result = engines("cpu", 0).filter(decode(pixels).astype("float32"), name, True)
    assert np.abs(encode(result) - ORACLES[name](pixels)).max() < 1e-4


@pytest.mark.parametrize("card", ["standin", "cuda"])
@pytest.mark.parametrize("dtype, channels, linear", FORMATS[::2] + FORMATS[-1:])
@pytest.mark.parametrize("recipe", ["denoise-photo", "upscale scale=2.5"])
def test_the_back_ends_agree(engines, recipe, card, dtype, channels, linear):
    pixels = grainy(*((21, 19) if card == "standin" else (151, 203)), channels, dtype)
    theirs, ours = (engines(each, 0).filter(pixels, recipe, linear) for each in ("cpu", card))
    seen = theirs[..., -1] > 0 if channels % 2 == 0 else np.s_[:]
    assert psnr(ours[seen], to_unit(theirs[seen])) > 55
    whole_range = max(np.abs(to_unit(theirs)).max(), 1)
    assert np.abs(to_unit(ours) - to_unit(theirs))[seen].max() <= 1.01 / 255 * whole_range


@pytest.mark.parametrize("name", ["cpu", "cuda"])
@pytest.mark.parametrize(
    "recipe",
    [f"denoise-photo border={border}" for border in BORDERS]
    + ["denoise-photo detail=0.5", "upscale", "upscale scale=1.3", "upscale scale=3.1"],
)
def test_bands_and_chunks_change_no_bit(engines, name, recipe):
    shape = (700, 530) if "denoise" in recipe else (251, 413)
    pixels, engine = grainy(*shape, 4, "uint16"), engines(name, 0)
    whole = engine.filter(pixels, recipe)
    for x, y, width, height in ((0, 0, 1, 1), (301, 195, 17, 130), (499, 3, 31, 5)):
        assert np.array_equal(
            engine.render(x, y, width, height), whole[y : y + height, x : x + width]
        )
    assert np.array_equal(engines(name, 18).filter(pixels, recipe), whole)


@pytest.mark.parametrize("name", ORACLES)
def test_the_standin_takes_a_chunk_as_part_of_the_whole(engines, name):
    engine = engines("standin", 0)
    whole = engine.filter(grainy(45, 50, 3, "uint16"), name)
    assert np.array_equal(engine.render(13, 27, 20, 9), whole[27:36, 13:33])


@pytest.mark.parametrize("name", ORACLES)
def test_black_and_white_stays_so_as_rgb(engine, name):
    result = engine.filter(grainy(30, 30, 1, "uint16").repeat(3, 2), name)
    assert (result == result[..., :1]).all()


def test_denoising_keeps_alpha(engine):
    pixels = grainy(30, 30, 4, "uint16")
    assert np.array_equal(engine.filter(pixels, "denoise-photo")[..., 3], pixels[..., 3])


@pytest.mark.parametrize("name", ORACLES)
@pytest.mark.parametrize("value", [-1000, 1e30])
def test_no_value_overflows_float16(engine, name, value):
    pixels = from_unit(grainy(30, 30, 3, "float32"), "float32")
    pixels[::3, 20::2] = value
    pixels[1::3, 20::2] = 300
    assert np.isfinite(engine.filter(pixels, name)).all()
