"""Select Object, Remove Object and Blur Background, from a script."""

import numpy as np
import pytest
from scipy import ndimage

from accuracy import assert_agrees
from filling import box_hole, save_mask
from harness import CALLING_ERROR, Layer, PdbError
from objects import case
from pictures import from_unit, scene, to_unit

REPLACE = 2


def select_box(layer, *box):
    layer.gimp.call("gimp-image-select-rectangle", layer.image, REPLACE, *box)


def select(layer, box="", points="", mode="replace"):
    layer.run("plug-in-cuda-select-object", box, points, "", 1, mode)
    return to_unit(layer.selection())[..., 0]


def channels_of(layer):
    return list(layer.gimp.call("gimp-image-get-channels", layer.image)[1])


@pytest.fixture(scope="module")
def cup(engines):
    pixels, recipe, _ = case("cup")
    return pixels, recipe.split("'")[1], to_unit(engines("cpu", 0).filter(pixels, recipe))[..., 3]


@pytest.mark.parametrize(
    "mode, combine",
    [
        ("add", lambda old, new: np.minimum(old + new, 1)),
        ("subtract", lambda old, new: np.maximum(old - new, 0)),
        ("intersect", np.minimum),
    ],
)
def test_the_mask_joins_the_selection(gimp, cup, mode, combine):
    pixels, box, mask = cup
    with gimp.new_layer(pixels) as layer:
        select_box(layer, 0, 0, 300, 200)
        wanted = combine(to_unit(layer.selection())[..., 0], mask)
        assert np.abs(select(layer, box, mode=mode) - wanted).max() < 1.5 / 255
        assert np.array_equal(layer.get(), pixels) and not channels_of(layer)


def test_a_rough_selection_is_the_box_on_a_moved_deep_layer(gimp, cup):
    pixels, _, mask = cup
    with gimp.new_layer(from_unit(to_unit(pixels), "uint16")) as layer:
        gimp.call("gimp-layer-set-offsets", layer.id, -40, 3)
        gimp.call("gimp-item-set-lock-content", layer.id, 1)
        select_box(layer, 120, 13, 260, 300)
        found = select(layer)
        assert np.abs(found[3:, :-40] - mask[:-3, 40:]).mean() < 1e-3
        assert not found[:3].any() and not found[:, -40:].any()


def test_a_layer_mask(gimp, cup):
    pixels, box, mask = cup
    with gimp.new_layer(pixels) as layer:
        assert not select(layer, box, mode="mask").any()
        made = Layer(gimp, layer.image, gimp.call("gimp-layer-get-mask", layer.id))
        assert np.abs(to_unit(made.get())[..., 0] - mask).max() < 1.5 / 255
        with pytest.raises(PdbError, match="has a mask already"):
            select(layer, box, mode="mask")


@pytest.mark.parametrize(
    "given, message",
    [
        ({}, "select the object roughly"),
        ({"mode": "xor"}, "allowed: replace"),
        ({"points": "99 1"}, "outside"),
    ],
)
def test_a_bad_call(gimp, cup, given, message):
    with gimp.new_layer(scene(20, 30)) as layer, pytest.raises(PdbError, match=message) as failure:
        select(layer, **given)
    assert failure.value.status == CALLING_ERROR


def test_cut_out_gives_a_layer_alpha_unless_it_fails(gimp, cup):
    pixels, box, mask = cup
    with gimp.new_layer(pixels) as layer:
        with pytest.raises(PdbError, match="outside"):
            layer.apply("cut-out points='9999 0'")
        assert np.array_equal(layer.get(), pixels)
        result = layer.apply(f"cut-out box='{box}'").get()
        assert np.abs(to_unit(result)[..., 3] - mask).max() < 1.5 / 255
        assert np.array_equal(result[..., :3][mask > 0], pixels[mask > 0])


@pytest.mark.parametrize("dtype, channels", [("uint8", 3), ("uint16", 4)])
def test_remove_object_fills_the_selection_and_its_fringe(each, engines, tmp_path, dtype, channels):
    pixels, hole = scene(70, 90, channels, dtype), box_hole((70, 90), 30, 20, 8, 6)
    recipe = f"remove-object grow=3 seed=2 mask={save_mask(tmp_path / 'mask.png', hole)}"
    with each.new_layer(pixels) as layer:
        each.call("gimp-layer-set-offsets", layer.id, -10, 25)
        select_box(layer, 20, 45, 8, 6)
        selection = layer.selection()
        layer.run("plug-in-cuda-remove-object", "", "3", 2, 1)
        result = layer.get()
        assert np.array_equal(layer.selection(), selection) and not channels_of(layer)
    beyond = ndimage.distance_transform_edt(~hole) > 3.5
    assert np.array_equal(result[beyond], pixels[beyond])
    assert (result != pixels).any(2)[~beyond].mean() > 0.9
    if dtype == "uint8":
        assert_agrees(result, to_unit(engines("cpu", 0).filter(pixels, recipe)))


def test_blur_background_spares_a_feathered_selection(each, engines, tmp_path):
    pixels = scene(70, 90, 3)
    with each.new_layer(pixels) as layer:
        select_box(layer, 30, 20, 30, 30)
        each.call("gimp-selection-feather", layer.image, 6)
        mask = save_mask(tmp_path / "mask.png", layer.selection()[..., 0])
        layer.run("plug-in-cuda-blur-background", 6, 0, 0, 0, "", "", 1)
        wanted = engines("cpu", 0).filter(pixels, f"blur-background radius=6 subject={mask}")
        assert_agrees(layer.get(), to_unit(wanted))


def test_a_map_in_another_layer_is_cut_to_this_one(gimp, engines, tmp_path):
    pixels, levels = scene(70, 90, 3), scene(40, 200, 1)
    placed = np.zeros((70, 90), "uint8")
    placed[10:50] = levels[:, 5:95, 0]
    with gimp.new_layer(pixels) as layer:
        other = gimp.call("gimp-layer-new", layer.image, 200, 40, 0, "depth {1}", 100, 28)
        gimp.call("gimp-image-insert-layer", layer.image, other, -1, 0)
        Layer(gimp, layer.image, other).put(levels.repeat(3, 2))
        gimp.call("gimp-layer-set-offsets", other, -5, 10)
        gimp.call("gimp-item-set-visible", other, 0)
        with pytest.raises(PdbError, match='no layer or channel "depth"'):
            layer.apply("lens-blur map={layer:depth}")
        layer.apply("lens-blur radius=5 map='{layer:depth {1}}'")
        recipe = f"lens-blur radius=5 map={save_mask(tmp_path / 'map.png', placed)}"
        assert_agrees(layer.get(), to_unit(engines("cpu", 0).filter(pixels, recipe)))


def test_a_cut_out_in_another_layer_is_a_subject_but_no_map(gimp, engines, tmp_path):
    pixels, opacity = scene(70, 90, 3), box_hole((70, 90), 30, 20, 25, 25) * np.uint8(255)
    subject = save_mask(tmp_path / "subject.png", opacity)
    levels = save_mask(tmp_path / "map.png", np.minimum(opacity, 60))
    recipe = "blur-background radius=5 subject={} lens-blur radius=9 map={}"
    with gimp.new_layer(pixels) as layer:
        other = gimp.call("gimp-layer-new", layer.image, 90, 70, 1, "cut", 100, 28)
        gimp.call("gimp-image-insert-layer", layer.image, other, -1, 0)
        Layer(gimp, layer.image, other).put(np.dstack([np.full_like(pixels, 60), opacity]))
        layer.apply(recipe.format("{layer:cut}", "{layer:cut}"))
        wanted = engines("cpu", 0).filter(pixels, recipe.format(subject, levels))
        assert_agrees(layer.get(), to_unit(wanted))


@pytest.mark.parametrize(
    "recipe, box, message",
    [
        ("remove-object", None, "nothing is selected"),
        ("blur-background", None, "nothing is selected"),
        ("remove-object", (0, 0, 30, 20), "covers everything"),
    ],
)
def test_a_selection_that_will_not_do(gimp, recipe, box, message):
    with gimp.new_layer(scene(20, 30)) as layer:
        if box:
            select_box(layer, *box)
        with pytest.raises(PdbError, match=message):
            layer.apply(recipe)
        assert np.array_equal(layer.get(), scene(20, 30))
