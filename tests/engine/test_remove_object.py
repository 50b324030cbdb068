"""remove-object, on pictures where it is known what belongs in the hole."""

import numpy as np
import pytest
import skimage.data
from scipy import ndimage

from driver import EngineError
from filling import box_hole, merit, random_hole, remove, save_mask
from oracle import decode
from pictures import from_unit, photo, scene, to_unit
from recipes import FORMATS

Y, X = np.mgrid[:400, :480]
HOLE = box_hole(Y.shape, 180, 150, 110, 80)


@pytest.fixture
def cpu(engines):
    return engines("cpu", 0)


def with_grain(values, amount=0.015):
    return from_unit(values + np.random.default_rng(0).normal(0, amount, values.shape), "uint8")


def grass():
    return to_unit(skimage.data.grass()[:400, :480, None]) * [0.3, 0.6, 0.2]


def fence():
    across = X % 23.4
    boards = ((across < 13) & (Y > 160 + 2 * abs(across - 6.5)) & (Y < 340)) | (abs(Y - 210) < 6)
    return boards, np.where(boards[..., None], 0.9, grass())


def bricks():
    mortar = (Y % 19 < 3) | ((X + Y // 19 % 2 * 24) % 48 < 3)
    return mortar, np.where(mortar[..., None], 0.9, [0.5, 0.25, 0.2]) * (1 - Y[..., None] / 2000)


def horizon():
    sky = Y < 185 + X * 0.04
    return sky, np.where(sky[..., None], [0.7, 0.8, 0.9], grass())


def jetty():
    """The far shore's edge is as steep as the jetty's, and has other shades."""
    planks = (Y > 190) & (abs(X - 235) < 100)
    return planks, np.where(planks, 0.7, np.where(Y > 90, 0.4, 0.1))[..., None] * np.ones(3)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("make", [fence, bricks, horizon, jetty])
def test_regular_structure_is_continued(cpu, tmp_path, make, seed):
    bright, values = make()
    result = to_unit(remove(cpu, tmp_path, with_grain(values), HOLE, f"seed={seed}"))
    clear = HOLE & (ndimage.minimum_filter(bright, 3) == ndimage.maximum_filter(bright, 3))
    assert np.mean((result[..., 2] > 0.5)[clear] == bright[clear]) > 0.98


@pytest.mark.parametrize("name", ["grass", "gravel"])
def test_texture_keeps_its_detail(cpu, tmp_path, name):
    """On an even texture the clone tool is hard to beat."""
    pixels = getattr(skimage.data, name)()[:400, :480, None]
    holes, cloned = [random_hole(pixels.shape, seed) for seed in range(8)], np.roll(pixels, 120, 1)
    ours = [merit(remove(cpu, tmp_path, pixels, hole), pixels, hole) for hole in holes]
    clones = [merit(np.where(hole[..., None], cloned, pixels), pixels, hole) for hole in holes]
    assert np.mean(ours) > np.mean(clones) - 1


def test_the_light_is_blended_in(cpu, tmp_path):
    """No part of the picture is as bright as the hole's middle."""
    light = 0.2 + X / 1000 + Y / 1500
    result = remove(cpu, tmp_path, with_grain(light[..., None]), HOLE)
    error = to_unit(result)[..., 0] - light
    assert np.abs(ndimage.gaussian_filter(error, 4)).max() < 0.01
    assert 0.012 < error[HOLE].std() < 0.018


@pytest.mark.parametrize("dtype, channels, linear", FORMATS)
def test_each_format_changes_only_in_the_grown_mask(engine, tmp_path, dtype, channels, linear):
    stripes = 0.3 + 0.4 * (X[:70, :90, None] % 8 < 4) * np.ones(channels)
    values = decode(stripes) if linear else stripes
    pixels, hole = from_unit(values + 1e-9, dtype), box_hole((70, 90), 40, 30, 9, 7)
    result = remove(engine, tmp_path, pixels, hole, "grow=3", linear)
    beyond = ndimage.distance_transform_edt(~hole) > 3.5
    assert np.array_equal(result[beyond], pixels[beyond])
    assert np.abs(to_unit(result) - to_unit(pixels)).max() < 1.1 / 255


def test_grow_is_a_disc(cpu, tmp_path):
    pixels, hole = scene(60, 60, 3, "float32"), box_hole((60, 60), 30, 30, 1, 1)
    changed = (remove(cpu, tmp_path, pixels, hole, "grow=6") != pixels).any(2)
    assert np.array_equal(changed, ndimage.distance_transform_edt(~hole) < 6.5)


def test_a_seed_gives_one_result_whatever_lay_in_the_hole(engines, cpu, tmp_path):
    pixels, hole = photo(300, 400, "coffee"), box_hole((300, 400), 300, 150, 40, 50)
    first = remove(cpu, tmp_path, pixels, hole, "seed=4")
    recipe = f"remove-object mask={save_mask(tmp_path / 'mask.png', hole)}"
    assert np.array_equal(engines("cpu", 4).filter(pixels, f"{recipe} seed=4"), first)
    assert np.array_equal(cpu.render(310, 140, 9, 30), first[140:170, 310:319])
    cpu.prepare(f"{recipe} seed=5")
    assert np.mean((cpu.render() != first).any(2)[hole]) > 0.5


@pytest.mark.parametrize("card", ["standin", "cuda"])
def test_at_8_bits_the_back_ends_find_the_same(engines, cpu, tmp_path, card):
    pixels, hole = with_grain(bricks()[1])[:200, :260], box_hole((200, 260), 100, 80, 34, 28)
    hole[5:9, 3:9] = True
    theirs, ours = (remove(each, tmp_path, pixels, hole) for each in (cpu, engines(card, 0)))
    assert np.abs(ours.astype(int) - theirs).max() <= 1


def spots():
    return (X % 90 < 7) & (Y % 70 < 6)


HOLES = {
    "a corner": (X < 50) & (Y < 40),
    "a whole side": X > 450,
    "a frame": (np.minimum(X, 479 - X) < 8) | (np.minimum(Y, 399 - Y) < 8),
    "a wire": abs(X - 1.2 * Y) < 2,
    "spots": spots(),
    "spots and a ring": spots() | (abs(np.hypot(X - 200, Y - 200) - 90) < 3),
    "all but a corner": (X > 60) | (Y > 60),
    "salt": np.random.default_rng(0).random(X.shape) < 0.02,
}


@pytest.mark.parametrize("shape", HOLES)
def test_holes_of_any_shape(cpu, tmp_path, shape):
    pixels = with_grain(np.full((400, 480, 3), [0.6, 0.5, 0.3]))
    result = remove(cpu, tmp_path, pixels, HOLES[shape], "grow=0")
    assert np.array_equal(result[~HOLES[shape]], pixels[~HOLES[shape]])
    assert np.abs(to_unit(result) - [0.6, 0.5, 0.3]).max() < 0.15


@pytest.mark.parametrize("height, width", [(1, 2), (5, 7), (3, 300), (300, 9)])
def test_a_picture_too_small_for_a_patch(engine, tmp_path, height, width):
    pixels = np.full((height, width, 3), 99, "uint8")
    hole = box_hole(pixels.shape, width // 2, height // 2, 1, 1)
    assert np.array_equal(remove(engine, tmp_path, pixels, hole, "grow=0"), pixels)


@pytest.mark.parametrize("black, white", [(0, 0.004), (-3000, 50000)])
def test_floats_on_any_scale(cpu, tmp_path, black, white):
    bright, values = bricks()
    pixels = (black + values * (white - black)).astype("float32")
    pixels[140:145, 200] = np.nan
    pixels[149, 250] = np.inf
    result = (remove(cpu, tmp_path, pixels, HOLE, "grow=0") - black) / (white - black)
    assert np.abs(result - values)[HOLE].max() < 0.05


def test_hidden_colours_stay_hidden(cpu, tmp_path):
    pixels = np.where(Y[..., None] < 200, [255, 255, 255, 255], [255, 0, 0, 0]).astype("uint8")
    result = remove(cpu, tmp_path, pixels, HOLE)
    assert np.array_equal(result[..., 3], pixels[..., 3]) and result[:200].min() == 255


def test_it_sees_what_the_steps_before_it_make(cpu, tmp_path):
    pixels, mask = with_grain(bricks()[1]), save_mask(tmp_path / "mask.png", HOLE)
    apart = cpu.filter(255 - pixels, f"remove-object mask={mask}")
    together = cpu.filter(pixels, f"invert remove-object mask={mask}")
    assert np.abs(together.astype(int) - apart).max() <= 1


@pytest.mark.parametrize(
    "levels, message",
    [
        (np.full((20, 30), 31, "uint8"), "the mask is empty"),
        (np.full((20, 30), 32, "uint8"), "the mask covers everything"),
        (np.eye(30, 20, dtype=bool), "mask has 20 x 30 pixels, but the picture has 30 x 20"),
    ],
)
def test_a_mask_that_cannot_be_used(cpu, tmp_path, levels, message):
    with pytest.raises(EngineError, match=message):
        cpu.filter(scene(20, 30), f"remove-object mask={save_mask(tmp_path / 'm.png', levels)}")


@pytest.mark.parametrize(
    "words, message",
    [("", "only an open image"), ("mask={stem}.png", "only a batch"), ("mask=no.png", "no.png")],
)
def test_a_mask_that_is_not_there(cpu, words, message):
    with pytest.raises(EngineError, match=message):
        cpu.filter(scene(20, 30), f"remove-object {words}")
