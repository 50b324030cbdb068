"""The dialogs in real GIMP: the menu, the buttons, and what OK does to the layer."""


import numpy as np
import pytest

from dialogs import (
    PIXELS,
    SHIFT,
    SHIFTED,
    VALUE,
    accept,
    choose_value_mode,
    last_values,
    needs_its_menu_entry,
    wait_for_pixels,
)
from gui import wait_to_see
from harness import CANCEL, INTERACTIVE, Layer, PdbError, wait_until
from marks import gimp3_only, needs_display
from samples import sample

pytestmark = needs_display


@needs_its_menu_entry
def test_ok_undo_repeat_and_reshow(gui, layer):
    accept(gui, choose_value_mode(gui, layer))
    assert np.array_equal(layer.get(), VALUE)

    window = gui.image_window(layer).keys("ctrl+z")
    wait_for_pixels(layer, PIXELS)
    window.keys("ctrl+f")
    wait_for_pixels(layer, VALUE)
    window.keys("ctrl+z")
    wait_for_pixels(layer, PIXELS)

    window.keys("ctrl+shift+f")
    accept(gui, gui.screen.window("Desaturate"))
    assert np.array_equal(layer.get(), VALUE)


def test_cancel_changes_nothing_and_stores_nothing(gui, layer):
    gui.call("gimp-image-clean-all", layer.image)
    dialog = choose_value_mode(gui, layer).keys("alt+w")
    wait_to_see(dialog, VALUE)
    dialog.close_with("alt+c")
    gui.wait_for_plug_in()
    assert np.array_equal(layer.get(), PIXELS)
    assert not gui.call("gimp-image-is-dirty", layer.image)
    assert not last_values(gui, "desaturate").exists()

    gui.begin("plug-in-cuda-desaturate", INTERACTIVE, layer.image, layer.id)
    gui.screen.window("Desaturate").close_with("Escape")
    with pytest.raises(PdbError) as failure:
        gui.receive()
    assert failure.value.status == CANCEL


def test_a_number_counts_without_enter(gui, layer):
    accept(gui, gui.open_from_menu(layer, "Stretch Levels").keys("Tab").type("12.5"))
    assert np.array_equal(layer.get(), gui.filter(PIXELS, "stretch clip=12.5"))


def test_the_dialog_names_the_device(gui, layer):
    info = gui.info()
    gui.open_from_menu(layer, "Equalize")
    gui.expect(info["device"] if info["backend"] == "cuda" else f"CPU: {info['reason']}")


def test_values_that_disagree_hold_ok_back(gui, layer):
    dialog = gui.open_from_menu(layer, "Desaturate").keys("End").type("\t\t0\t\t0\t\t0\n")
    gui.expect("red, green and blue must not sum to 0")
    accept(gui, dialog.keys("alt+o", "ctrl+a").type("1\n"))
    assert np.array_equal(layer.get(), PIXELS[..., [2, 2, 2]])


@needs_its_menu_entry
def test_two_dialogs_at_once(gui, layer):
    first = (
        gui.open_from_menu(layer, "Convolution")
        .keys("alt+w", "alt+x")
        .settle()
        .keys("Tab", "ctrl+a")
    )
    wait_to_see(first.type(SHIFT), SHIFTED)
    choose_value_mode(gui, layer).close_with("alt+o")
    wait_until(lambda: np.array_equal(layer.get(), VALUE))

    both = SHIFTED.max(axis=2, keepdims=True).repeat(3, axis=2)
    wait_to_see(first.focus(), both)
    accept(gui, first)
    assert np.array_equal(layer.get(), both)


@pytest.mark.parametrize("loss", ["layer", "image"])
def test_losing_the_layer_ends_in_a_message_and_keeps_the_values(gui, loss):
    layer = gui.new_layer(PIXELS)
    display = gui.show(layer)
    dialog = gui.open_from_menu(layer, "Recipe").keys("alt+w", "alt+t")
    wait_to_see(dialog.type("desaturate mode=value"), VALUE)
    if loss == "layer":
        gui.call("gimp-image-remove-layer", layer.image, layer.id)
    else:
        gui.call("gimp-display-delete", display)
    wait_until(lambda: "The layer was removed" in gui.log())
    assert "killing" not in gui.log()
    assert "mode=value" in last_values(gui, "apply").read_text()


def test_a_locked_layer_is_refused_before_any_dialog(gui, layer):
    gui.call("gimp-item-set-lock-content", layer.id, 1)
    with pytest.raises(PdbError, match="locked"):
        gui.call("plug-in-cuda-desaturate", INTERACTIVE, layer.image, layer.id)


def test_a_dialog_names_its_layer_and_remembers_its_size(gui, layer):
    gui.call("gimp-item-set-name", layer.id, "<b>Sky & sea</b>")
    dialog = gui.open_from_menu(layer, "Recipe")
    gui.expect("<b>Sky & sea</b>")
    gui.screen.xdotool("windowsize", "--sync", dialog.settle().id, 1234, 876)
    dialog.settle().close_with("Escape")
    gui.wait_for_plug_in()
    assert gui.open_from_menu(layer, "Recipe").geometry()[2:] == [1234, 876]


@gimp3_only
@pytest.mark.parametrize(
    "title, keys, text, operation",
    [
        ("Convolution", ("alt+x", "Tab", "ctrl+a"), SHIFT, "cuda:convolve"),
        ("Recipe", ("alt+t",), "convolve kernel=1 convolve kernel='0 0 1'", "cuda:recipe"),
    ],
)
def test_the_result_can_stay_live(gui, layer, title, keys, text, operation):
    accept(gui, gui.open_from_menu(layer, title).keys("alt+l", *keys).type(text))
    _, [live] = gui.call("gimp-drawable-get-filters", layer.id)
    assert gui.call("gimp-drawable-filter-get-operation-name", live) == operation
    assert np.array_equal(layer.get(), PIXELS)
    gui.call("gimp-drawable-merge-filters", layer.id)
    assert np.array_equal(layer.get(), SHIFTED)


@gimp3_only
def test_the_selected_layers_are_one_undo_step_and_repeat(gui, layer):
    other = Layer(gui, layer.image, gui.call("gimp-layer-copy", layer.id))
    gui.call("gimp-image-insert-layer", layer.image, other.id, -1, 0)
    gui.call("gimp-image-set-selected-layers", layer.image, [layer.id, other.id])
    dialog = gui.open_from_menu(layer, "Recipe")
    accept(gui, dialog.keys("alt+t").type("desaturate mode=value"))
    for key, expected in ((None, VALUE), ("ctrl+z", PIXELS), ("ctrl+f", VALUE)):
        if key:
            gui.image_window(layer).keys(key)
        wait_for_pixels(layer, expected)
        wait_for_pixels(other, expected)


def test_a_look_up_table_is_chosen_by_its_path(gui, layer):
    dialog = gui.open_from_menu(layer, "Look-up Table")
    wait_until(lambda: any("it needs file=" in text for text in gui.texts()))
    accept(gui, dialog.type(str(sample("warm.cube"))))
    assert np.array_equal(layer.get(), gui.filter(PIXELS, f"lut file={sample('warm.cube')}"))
