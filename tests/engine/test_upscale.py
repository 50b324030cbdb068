"""What upscale promises, beside Pillow's Lanczos, on photographs that the training never saw."""

import numpy as np
import pytest
from PIL import Image, ImageFilter

import in_pytorch
from driver import EngineError
from enlarging import both_scores
from pictures import from_unit, grainy, photo, to_unit

PHOTOS = ["astronaut", "chelsea", "coffee"]


@pytest.fixture
def cpu(engines):
    return engines("cpu", 0)


def gain(cpu, name, scale=2, spoiler="clean"):
    ours, theirs = both_scores(cpu, Image.fromarray(photo(288, 432, name)), scale, spoiler)
    return ours - theirs


def test_it_beats_lanczos_at_twice_the_size(cpu):
    assert np.mean([gain(cpu, name) for name in PHOTOS]) >= 1.5


@pytest.mark.parametrize("scale", [1.5, 3, 4])
def test_it_beats_lanczos_at_other_sizes(cpu, scale):
    assert min(gain(cpu, name, scale) for name in PHOTOS) > 0


@pytest.mark.parametrize("spoiler", ["soft", "noisy", "JPEG"])
def test_it_beats_lanczos_on_spoilt_input(cpu, spoiler):
    assert min(gain(cpu, name, 2, spoiler) for name in PHOTOS) > 0


def test_four_times_is_twice_twice(cpu):
    pixels = grainy(30, 41, 3, "float32")
    wanted = in_pytorch.double(in_pytorch.double(pixels))
    assert np.abs(cpu.filter(pixels, "upscale scale=4") - wanted).max() < 2e-5


@pytest.mark.parametrize(
    "shape, scale, wanted",
    [
        ((1, 1), 4, (4, 4)),
        ((3, 500), 1.5, (5, 750)),
        ((7, 9), 1.01, (7, 9)),
        ((1, 30), 1.1, (1, 33)),
    ],
)
def test_an_even_colour_stays_at_any_size(engine, shape, scale, wanted):
    colour = np.array([51234, 1003, 30001], "uint16")
    result = engine.filter(np.tile(colour, (*shape, 1)), f"upscale scale={scale}")
    assert result.shape == (*wanted, 3) and (result == colour).all()


@pytest.mark.parametrize("name", PHOTOS)
def test_no_colour_shifts(cpu, name):
    pixels = from_unit(to_unit(photo(150, 200, name)), "float32")
    shift = cpu.filter(pixels, "upscale").mean((0, 1), "f8") - pixels.mean((0, 1), "f8")
    assert np.abs(shift).max() < 0.25 / 255


@pytest.mark.parametrize("blur", [0, 0.6, 1.5])
def test_an_edge_has_a_fainter_halo_than_with_lanczos(cpu, blur):
    y, x = np.mgrid[:480, :480]
    disc = Image.fromarray(np.where(np.hypot(x - 240, y - 240) < 150, 190, 60).astype("uint8"))
    small = disc.filter(ImageFilter.GaussianBlur(8 * blur)).reduce(8)

    def halo(pixels):
        return max(int(pixels.max()) - 190, 60 - int(pixels.min()))

    theirs = halo(np.array(small.resize((120, 120), Image.LANCZOS)))
    assert halo(cpu.filter(np.array(small)[..., None], "upscale")) <= max(theirs, 1)


def test_hidden_colour_does_not_show(engine):
    pixels = np.tile(np.array([255, 0, 0, 0], "uint8"), (24, 24, 1))
    pixels[6:17, 7:15] = 255
    result = engine.filter(pixels, "upscale scale=3")
    assert (result[result[..., 3] > 0, :3] == 255).all()
    assert result[..., 3].mean() == pytest.approx(pixels[..., 3].mean(), rel=0.05)


def test_a_nan_spreads_no_further_than_lanczos_takes_it(engine):
    pixels = grainy(30, 30, 3, "float32")
    pixels[15, 15] = np.nan
    spoilt = ~np.isfinite(engine.filter(pixels, "upscale")).all(2)
    assert spoilt[30, 30] and spoilt.sum() == spoilt[24:38, 24:38].sum()


def test_a_side_that_would_be_too_long_is_refused(cpu):
    with pytest.raises(EngineError, match="would be 600000 x 2"):
        cpu.filter(np.zeros((1, 300000, 1), "uint8"), "upscale")
