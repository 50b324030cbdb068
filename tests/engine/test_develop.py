"""develop: each slider by what a photographer can measure."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage.color import rgb2lab

import oracle
from accuracy import assert_close
from layer import LUMA, decode, encode
from pictures import from_unit, photo, psnr, scene, to_unit

PHOTOS = "astronaut", "coffee", "chelsea"
ALL = "develop highlights=-0.8 shadows=0.8 clarity=0.6 dehaze=0.4 vibrance=0.5 vignette=0.4"


@pytest.fixture
def develop(engines):
    """From linear light to linear light."""

    def run(light, words):
        return engines("cpu", 0).filter(np.asarray(light, "float32"), f"develop {words}", True)

    return run


def light_of(name):
    return decode(to_unit(photo(name=name)))


@pytest.mark.parametrize(
    "name", "exposure temperature tint highlights shadows clarity dehaze vibrance vignette".split()
)
@pytest.mark.parametrize("value", [-1, 1])
def test_each_end_of_each_slider(engine, name, value):
    pixels, recipe = scene(50, 70, 3, "uint16"), f"develop {name}={value}"
    assert_close(engine.filter(pixels, recipe), oracle.apply(pixels, recipe))


@pytest.mark.parametrize("dtype", ["uint8", "uint32", "float64"])
def test_with_nothing_set_nothing_changes(engine, dtype):
    pixels = scene(20, 30, 4, dtype)
    assert np.array_equal(engine.filter(pixels, "develop"), pixels)


def test_exposure_and_white_balance_go_the_way_that_they_say(develop):
    grey = np.full((4, 4, 3), 0.18)
    assert np.allclose(develop(grey, "exposure=3"), 1.44)
    (_, _, b), (_, a, _) = (
        rgb2lab(encode(develop(grey, f"{name}=0.5")))[0, 0] for name in ("temperature", "tint")
    )
    assert a > 5 and b > 10
    assert np.allclose(develop(grey, "temperature=-1 tint=1") @ LUMA, 0.18, atol=1e-4)


@pytest.mark.parametrize("cast", [(1.5, 1, 0.55), (0.75, 1, 1.4)])
def test_automatic_white_balance_takes_four_fifths_of_a_cast_off_the_wall(develop, cast):
    wall = develop(light_of("astronaut") * cast / 1.6, "white-balance=auto")[20:200, 310:340].mean(
        (0, 1)
    )
    assert np.ptp(np.log2(wall)) < np.ptp(np.log2(cast)) / 5


@pytest.mark.parametrize("words", ["shadows=1", "highlights=-1", "clarity=1"])
def test_tones_keep_hue_and_saturation(develop, words):
    light = light_of("astronaut") + 1e-3
    gains = develop(light, words) / light
    assert np.ptp(gains, 2).max() < 1e-3 < np.ptp(gains) / 100


def test_a_colour_that_gets_too_bright_keeps_its_hue(engines):
    skin = np.full((4, 4, 3), [235, 175, 140], "uint8")
    before, after = (
        rgb2lab(each)[0, 0]
        for each in (skin, engines("cpu", 0).filter(skin, "develop exposure=0.6"))
    )
    assert abs(np.degrees(np.arctan2(after[2], after[1]) - np.arctan2(before[2], before[1]))) < 4


@pytest.mark.parametrize(
    "words", ["shadows=1 highlights=-1", "clarity=1", "clarity=-1", "dehaze=1"]
)
@pytest.mark.parametrize("dark", [0.02, 0.08])
def test_an_edge_gets_no_halo(develop, words, dark):
    """Each side stays flat to within three levels of 8 bits."""
    result = encode(develop(np.tile(np.repeat([dark, 0.6], 600)[:, None], (40, 1, 3)), words))
    assert max(np.ptp(result[:, :600]), np.ptp(result[:, 600:])) < 3 / 255


@pytest.mark.parametrize(
    "words", ["shadows=1 highlights=-1", "shadows=-1 highlights=1", "clarity=1", "clarity=-1"]
)
@pytest.mark.parametrize("stops", [0.5, 1, 2, 4])
def test_a_soft_edge_is_not_reversed(develop, words, stops):
    edge = 0.7 * 2 ** (-stops * np.linspace(-50, 50, 1200).clip(0, 1))
    result = develop(np.tile(edge[:, None], (40, 1, 3)), words)[20, 599:613, 0]
    assert np.all(np.diff(result) < 0)


@pytest.mark.parametrize(
    "words, mean, moves, texture",
    [
        ("shadows=1", 0.01, 1.5, 1),
        ("highlights=-1", 0.8, -0.36, 1),
        ("clarity=1", 0.2, 0, 1.6),
        ("clarity=-1", 0.2, 0, 0.4),
    ],
)
def test_tones_and_texture_move_apart(develop, words, mean, moves, texture):
    grain = np.random.default_rng(0).normal(0, 0.1, (200, 200, 1))
    result = np.log2(develop(mean * 2**grain, words) / mean)
    assert result.mean() == pytest.approx(moves, abs=0.2)
    assert result.std() / 0.1 == pytest.approx(texture, abs=0.15)


@pytest.mark.parametrize("name", PHOTOS)
def test_dehaze_follows_uneven_haze(develop, name):
    """Under a strip of sky, it beats the best straight line from hazy values to clear ones."""
    clear = light_of(name) * 0.8
    veil = np.linspace(0.7, 0, len(clear))[:, None, None]
    hazy = clear * (1 - veil) + 0.85 * veil
    even = np.polyval(np.polyfit(encode(hazy).ravel(), encode(clear).ravel(), 1), encode(hazy))
    result = develop(np.vstack([hazy[:40] * 0 + 0.85, hazy]), "dehaze=1")[40:]
    assert psnr(encode(result), encode(clear)) > psnr(even, encode(clear)) + 1


def test_vibrance_is_for_pale_colours_and_spares_skin(develop):
    colours = decode(np.array([[[130, 150, 175], [20, 40, 200], [200, 165, 145]]]) / 255)
    before, after = (
        np.hypot(*rgb2lab(encode(each))[0, :, 1:].T)
        for each in (colours, develop(colours, "vibrance=1"))
    )
    pale, strong, skin = after / before
    assert pale > 1.4 and strong < 1.1 and skin < 1.2


def test_vignette_darkens_the_corners_alike(develop):
    result = develop(np.full((101, 151, 1), 0.5), "vignette=1")[..., 0]
    assert result[50, 75] == pytest.approx(0.5) and result[0, 0] == pytest.approx(0.177, abs=0.002)
    assert np.allclose(result, result[::-1, ::-1])


def test_grain_is_grey_even_and_sized_by_the_picture(develop):
    small, large = (
        np.log2(develop(np.full((60 * n, 1500 * n, 3), 0.2), "grain=0.5") / 0.2) for n in (1, 3)
    )
    assert np.ptp(large, 2).max() < 1e-4 and abs(large.mean()) < 0.005 < large.std() / 10
    assert np.allclose(large[::3, ::3], small, atol=1e-4)
    assert np.std(ndimage.uniform_filter(small[..., 0], 9)) < small.std() / 7


@pytest.mark.parametrize("name, scale", [*((name, 4) for name in PHOTOS), ("astronaut", 12)])
def test_a_small_copy_looks_like_the_large_one(engines, name, scale):
    """The last has 38 MP, so its overview is made in two strips."""
    large = Image.fromarray(photo(name=name))
    large = large.resize((large.width * scale, large.height * scale), Image.LANCZOS)
    first, second = (
        engines("cpu", 0).filter(np.array(each), ALL) for each in (large, large.reduce(scale))
    )
    assert psnr(second, to_unit(np.array(Image.fromarray(first).reduce(scale)))) > 40


def test_bands_and_sliders_leave_the_overview_alone(engine_in):
    pixels, recipe = (
        from_unit(to_unit(photo(700, 300)), "uint16"),
        f"{ALL} grain=0.3 white-balance=auto",
    )
    engine = engine_in(4)
    whole = engine_in(0).filter(pixels, recipe)
    assert np.array_equal(engine.filter(pixels, recipe), whole)
    assert np.array_equal(engine.render(31, 400, 50, 9), whole[400:409, 31:81])
    engine.pixels_read()
    engine.prepare("develop exposure=1 shadows=0.2")
    engine.render(0, 0, 64, 64)
    assert engine.pixels_read() <= 128 * 128
