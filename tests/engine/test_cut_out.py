"""cut-out: against the transformers library, and against objects whose true edges are known."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

from driver import Engine, EngineError
from objects import CASES, assert_only_the_object_is_left, case, mask_levels, model, overlap
from oracle import decode
from pictures import from_unit, photo, to_unit

real_backends = pytest.mark.parametrize("name", ["cpu", "cuda"])


@pytest.fixture
def cpu(engines):
    model()
    return engines("cpu", 0)


def alpha(result):
    return to_unit(result)[..., -1]


def again(engine, recipe):
    """Another recipe on the pixels that are loaded."""
    engine.prepare(recipe)
    return engine.render()


@real_backends
def test_its_masks_are_those_of_transformers(engines, name):
    """Where the model is in doubt it leaves specks, which we clear. The edge is refined, so the
    masks are compared beyond a cell and a half of it too."""
    engine, scores, loaded = engines(name, 0), [], None
    for each in CASES:
        pixels, recipe, wanted = case(each)
        result = (
            again(engine, recipe)
            if np.array_equal(pixels, loaded)
            else engine.filter(pixels, recipe)
        )
        assert_only_the_object_is_left(result, loaded := pixels)
        found, sure = alpha(result) > 0.5, mask_levels(each) % 255 == 0
        far = sure & (ndimage.minimum_filter(wanted, 7) == ndimage.maximum_filter(wanted, 7))
        assert overlap(found[far], wanted[far]) > 0.995, each
        scores.append(overlap(found[sure], wanted[sure]))
    assert np.mean(scores) > 0.98, scores


@pytest.mark.parametrize("card", ["standin", "cuda"])
def test_the_back_ends_agree(engines, cpu, card):
    pixels, recipe, _ = case("person")
    theirs, ours = (alpha(each.filter(pixels, recipe)) for each in (cpu, engines(card, 0)))
    assert overlap(ours > 0.5, theirs > 0.5) > 0.999 and np.abs(ours - theirs).mean() < 1e-4


@real_backends
def test_the_model_sees_a_picture_once(engines, name):
    pixels, recipe, _ = case("helmet")
    engine = engines(name, 0)
    engine.filter(pixels, recipe)
    engine.pixels_read()
    readings = [again(engine, recipe.replace("reading=1", f"reading={n}")) for n in (1, 2, 3)]
    assert engine.pixels_read() == 3 * 512 * 512
    assert len({each.tobytes() for each in readings}) == 3
    assert np.array_equal(engine.render(301, 350, 77, 31), readings[2][350:381, 301:378])
    mask = again(engine, f"{recipe} result=mask")
    assert np.array_equal(mask, readings[0][..., 3:].repeat(3, 2))


@pytest.mark.parametrize(
    "dtype, channels, linear", [("uint16", 1, False), ("float32", 4, True), ("float64", 3, False)]
)
def test_colours_and_alpha_are_kept_at_any_depth(cpu, dtype, channels, linear):
    pixels, recipe, wanted = case("person")
    values = to_unit(pixels) * 0.999 + 1e-9
    values = values.mean(2, keepdims=True) if channels == 1 else values
    values = decode(values) if linear else values
    own = np.linspace(1, 0.9, values.shape[1]) if channels == 4 else 1
    pixels = from_unit(np.dstack([values, wanted * 0 + own])[..., :channels], dtype)
    result = cpu.filter(pixels, recipe, linear)
    assert_only_the_object_is_left(result, pixels)
    assert overlap(alpha(result) > 0.45, wanted) > 0.95
    assert np.abs(alpha(result) - own)[ndimage.minimum_filter(wanted, 41)].mean() < 0.01


def test_steps_before_and_after_it(cpu):
    pixels, recipe, wanted = case("person", 0.5)
    result = cpu.filter(pixels, f"resize scale=0.5 {recipe} gaussian-blur sigma=1 crop x=20")
    assert overlap(alpha(result) > 0.5, wanted[::2, 40::2]) > 0.96


def over_a_wall(truth, colour):
    rng = np.random.default_rng(0)
    wall = np.linspace([0.6, 0.75, 0.9], [0.8, 0.85, 0.9], len(truth))[:, None]
    values = wall + (colour - wall) * truth[..., None]
    return from_unit(values + rng.normal(0, 0.005, values.shape).astype("float32"), "uint8")


def test_a_large_pictures_edge_is_its_own(cpu):
    """A cell of the model's mask has 12 x 8 pixels here."""
    y, x = np.mgrid[-1000:1000, -1500:1500].astype("float32")
    distance = np.hypot(x, y) - 600 - 40 * np.sin(9 * np.arctan2(y, x))
    pixels = over_a_wall(np.clip(0.5 - distance, 0, 1), [0.7, 0.25, 0.1])
    found = alpha(cpu.filter(pixels, "cut-out box='800 300 1400 1400'"))
    assert np.abs(found - (distance < 0))[np.abs(distance) > 2].max() < 0.05


def test_a_black_object_reaches_the_frame(cpu):
    pixels, recipe, _ = case("helmet")
    assert alpha(cpu.filter(pixels, recipe))[490:, 330:470].min() == 1


def test_hair_is_soft(cpu):
    """Its strands are nearer to the truth than any hard mask can be."""
    rng, drawing = np.random.default_rng(0), Image.new("L", (4000, 4000))
    pen = ImageDraw.Draw(drawing)
    pen.ellipse([900, 900, 3100, 3100], 255)
    for angle, turn, length in rng.uniform([0, -0.8, 20], [7, 0.8, 130], (2500, 3)):
        root = 2000 + 1090 * np.array([np.cos(angle), np.sin(angle)])
        tip = root + length * np.array([np.cos(angle + turn), np.sin(angle + turn)])
        pen.line([*root, *tip], 255, 3)
    truth = np.array(drawing.reduce(4)) / 255
    found = alpha(
        cpu.filter(over_a_wall(truth, [0.15, 0.1, 0.08]), "cut-out box='170 170 660 660'")
    )
    strands = (truth > 0.05) & (truth < 0.95)
    assert np.abs(found - truth)[strands].mean() < np.abs((truth > 0.5) - truth)[strands].mean()


@pytest.mark.parametrize(
    "words, message",
    [
        ("", "give box, points or both"),
        ("not-points='1 1'", "give box, points or both"),
        ("box='1 2 3'", "x, y, width and height"),
        ("box='1 2 0 4'", "x, y, width and height"),
        ("box=all", "x, y, width and height"),
        ("points='1 2 3'", "rows of x and y"),
        ("points='5 5; 31 5'", "points lies outside the picture, which has 30 x 20"),
        ("box='30 0 5 5'", "box lies outside"),
        (f"points='{'; '.join(['1 1'] * 65)}'", "at most 64"),
    ],
)
def test_bad_prompts(cpu, words, message):
    with pytest.raises(EngineError, match=message):
        cpu.filter(photo(20, 30), f"cut-out {words}")


def test_a_model_that_is_missing_or_damaged(tmp_path):
    whole = bytearray(model().read_bytes())
    with Engine({"GIMP_CUDA_MODELS": tmp_path, "GIMP_CUDA_BACKEND": "cpu"}) as engine:

        def cut():
            return engine.filter(photo(20, 30), "cut-out points='5 5'")

        with pytest.raises(EngineError, match=f'is not in "{tmp_path}".*--get-models'):
            cut()
        whole[10**8] ^= 1
        for damaged in (whole[:-1], whole):
            (tmp_path / model().name).write_bytes(damaged)
            with pytest.raises(EngineError, match="is damaged"):
                cut()
        (tmp_path / model().name).unlink()
        (tmp_path / "model.safetensors").symlink_to(model())  # as a browser names it
        assert cut().shape == (20, 30, 4)
