"""The dialogs' presets and last values, in real GIMP."""

import shutil

import numpy as np
import pytest

from dialogs import (
    PIXELS,
    VALUE,
    accept,
    choose_value_mode,
    last_values,
    needs_its_menu_entry,
    wait_for_pixels,
)
from gui import wait_to_see
from harness import wait_until
from locales import locale_env
from marks import needs_display
from reading import ReadableGimp

pytestmark = needs_display


def test_a_preset_saved_under_a_decimal_comma_is_the_same_everywhere(gui, layer, tmp_path_factory):
    env = {**locale_env("de_DE"), "LANGUAGE": "C"}
    with ReadableGimp(tmp_path_factory.mktemp("comma"), env) as german:
        other = german.new_layer(PIXELS)
        german.show(other)
        dialog = german.open_from_menu(other, "Stretch Levels").type("\t12,5")
        save_preset(german, dialog, "comma").close_with("Return")
    shutil.copytree(german.profile / "gimp-cuda/presets", gui.profile / "gimp-cuda/presets")
    layer.run("plug-in-cuda-apply-preset", "comma")
    assert np.array_equal(layer.get(), gui.filter(PIXELS, "stretch clip=12.5"))


def test_last_values_survive_a_restart_until_reset(gui, layer):
    accept(gui, choose_value_mode(gui, layer))
    gui.close()
    gui.start()
    layer = gui.new_layer(PIXELS)
    gui.show(layer)
    dialog = gui.open_from_menu(layer, "Desaturate").keys("alt+w")
    wait_to_see(dialog, VALUE)
    accept(gui, dialog.keys("alt+r"))
    assert np.array_equal(layer.get(), gui.filter(PIXELS, "desaturate"))


def test_damaged_last_values_are_reported_and_kept(gui, layer):
    path = last_values(gui, "desaturate")
    path.parent.mkdir(parents=True)
    path.write_bytes(b"[gimp-cuda]\nrecipe=desat")
    accept(gui, choose_value_mode(gui, layer))
    assert str(path) in gui.log()
    assert path.with_suffix(".preset.damaged").read_bytes() == b"[gimp-cuda]\nrecipe=desat"
    assert "mode=value" in path.read_text()


def test_last_values_of_a_later_version_stay_in_place(gui, layer):
    path = last_values(gui, "desaturate")
    path.parent.mkdir(parents=True)
    path.write_text("[gimp-cuda]\nversion=2\n")
    accept(gui, choose_value_mode(gui, layer))
    assert "format version 2" in gui.log()
    assert path.read_text() == "[gimp-cuda]\nversion=2\n"
    assert np.array_equal(layer.get(), VALUE)


@needs_its_menu_entry
def test_a_profile_that_cannot_be_written_stops_neither_ok_nor_repeat(gui, layer):
    (gui.profile / "gimp-cuda").mkdir(exist_ok=True)
    last_values(gui, "desaturate").parent.touch()  # a file in the way stops root too
    accept(gui, choose_value_mode(gui, layer))
    assert np.array_equal(layer.get(), VALUE)
    assert "will be forgotten" in gui.log()
    layer.put(PIXELS)
    gui.image_window(layer).keys("ctrl+f")
    wait_for_pixels(layer, VALUE)


def save_preset(gui, dialog, name):
    dialog.focus().keys("ctrl+s")
    return gui.screen.window("Save Preset").type(name)


@pytest.mark.parametrize("name", ['../a "b" 50% \\ <i>', "long " * 60 + "name"], ids=len)
def test_a_preset_is_saved_picked_run_headless_and_deleted(gui, layer, name):
    folder = gui.profile / "gimp-cuda/presets"
    dialog = choose_value_mode(gui, layer)
    save_preset(gui, dialog, name).close_with("Return")
    dialog.focus().close_with("Escape")
    assert len(list(folder.iterdir())) == 1
    layer.run("plug-in-cuda-apply-preset", name)
    assert np.array_equal(layer.get(), VALUE)

    layer.put(PIXELS)
    dialog = gui.open_from_menu(layer, "Desaturate").keys("alt+w", "alt+s", "Down")
    wait_to_see(dialog, VALUE)
    dialog.keys("alt+s").settle().keys("Tab", "Tab", "space")
    gui.screen.window("Delete").close_with("alt+d")
    wait_until(lambda: not list(folder.iterdir()))


def test_a_preset_is_replaced_only_with_consent_and_a_damaged_one_never(gui, layer):
    folder = gui.profile / "gimp-cuda/presets"
    folder.mkdir(parents=True)
    good = "[gimp-cuda]\nrecipe=equalize\nversion=1\n"
    (folder / "good.preset").write_text(good)
    (folder / "bad.preset").write_text("precious")
    dialog = choose_value_mode(gui, layer)

    prompt = save_preset(gui, dialog, "bad\n")
    gui.screen.window("The preset was not saved").close_with("Return")
    prompt.focus().keys("ctrl+a").type("good\n")
    gui.screen.window("Replace").close_with("Escape")
    assert (folder / "good.preset").read_text() == good
    prompt.focus().keys("Return")
    gui.screen.window("Replace").close_with("alt+r")
    wait_until(lambda: not prompt.is_open())
    assert "mode=value" in (folder / "good.preset").read_text()

    dialog.focus().keys("alt+s", "Home")
    gui.screen.window("The preset cannot be used").close_with("Return")
    assert (folder / "bad.preset").read_text() == "precious"
    dialog.focus().keys("alt+s").settle().keys("Tab", "Tab", "space")
    gui.screen.window("Delete").close_with("alt+d")
    wait_until((folder / "bad.preset.damaged").exists)
    assert (folder / "bad.preset.damaged").read_text() == "precious"
