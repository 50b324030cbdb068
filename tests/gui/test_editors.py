"""The editors of kernels, numbers, matrices and recipes, in real GIMP."""

import functools
import re

import numpy as np
import pytest
from scipy import ndimage

from dialogs import PIXELS, SHIFTED, accept, last_values, wait_for_pixels
from gui import wait_to_see
from harness import GIMP3, wait_until
from marks import needs_display

pytestmark = needs_display


def count_mistake_pixels(dialog):
    return (dialog.pixels() == (0xC0, 0x1C, 0x28)).all(axis=2).sum()


def test_the_grid_takes_fractions_and_grows_about_the_origin(gui, layer):
    dialog = gui.open_from_menu(layer, "Convolution").keys("alt+w", "alt+g").settle().keys("Tab")
    dialog.type("5\t\t\t\t\t\t\t\t\t0\t\t1/2")  # five columns; then the middle row's 3rd and 5th
    expected = PIXELS[:, np.minimum(np.arange(90) + 2, 89)]
    wait_to_see(dialog, expected)
    gui.expect("5 × 3\nSum: 0.5\nOrigin: 2, 1")
    dialog.type("x")
    wait_until(lambda: count_mistake_pixels(dialog))
    gui.expect("row 2, column 5: this is not a number")
    accept(gui, dialog.keys("BackSpace"))
    assert np.array_equal(layer.get(), expected)


def test_a_typing_error_is_marked_and_holds_ok_back(gui, layer):
    dialog = gui.open_from_menu(layer, "Convolution").keys("alt+x").settle().keys("Tab", "ctrl+a")
    dialog.type("0 0 0\n0 0 1\n0 0 oops")
    wait_until(lambda: count_mistake_pixels(dialog))
    wait_until(lambda: any(text.startswith("line 3, column 5: ") for text in gui.texts()))
    dialog.keys("alt+o", *["BackSpace"] * 4, "0")
    wait_until(lambda: not count_mistake_pixels(dialog))
    accept(gui, dialog)
    assert np.array_equal(layer.get(), SHIFTED)


def test_paste_and_named_kernels(gui, layer):
    dialog = (
        gui.open_from_menu(layer, "Convolution")
        .keys("alt+w", "alt+x")
        .settle()
        .keys("Tab", "ctrl+a")
    )
    dialog.type("[[0, 0, 1]]").keys("ctrl+a", "ctrl+x").type("1")
    wait_to_see(dialog, PIXELS)
    wait_to_see(dialog.keys("alt+e"), SHIFTED)
    accept(gui, dialog.keys("alt+r", "End"))
    name = re.search(r"kernel=([a-z][-\w]*)", last_values(gui, "convolve").read_text())[1]
    assert np.array_equal(layer.get(), gui.filter(PIXELS, f"convolve kernel={name}"))


def test_a_kernel_file_keeps_its_scale_through_an_edit_and_is_saved(gui, layer, tmp_path):
    (tmp_path / "half.mat").write_text("3 1 2 0\n0 0 1\n")
    dialog = gui.open_from_menu(layer, "Convolution").keys("alt+n")
    gui.screen.window("Open Kernel").keys("ctrl+l").type("half.mat").close_with("Return")
    accept(gui, dialog.focus())
    assert np.array_equal(layer.get(), gui.filter(PIXELS, "convolve kernel='0 0 1' divisor=2"))

    layer.put(PIXELS)
    dialog = (
        gui.open_from_menu(layer, "Convolution")
        .keys("alt+x")
        .settle()
        .keys("Tab", "ctrl+a")
        .type("1 0 0")
    )
    dialog.keys("alt+v")
    gui.screen.window("Save Kernel").keys("ctrl+a").type("k.txt").close_with("Return")
    accept(gui, dialog.focus())
    assert np.array_equal(layer.get(), gui.filter(PIXELS, "convolve kernel='1 0 0' divisor=2"))
    assert (tmp_path / "k.txt").read_text() == "1 0 0\n"


def test_an_optional_kernel_is_switched_on_and_off(gui, layer):
    dialog = gui.open_from_menu(layer, "Deconvolve").type("\t\t ").settle()
    accept(gui, dialog.keys("alt+x").settle().keys("Tab", "ctrl+a").type("1 2 1"))
    assert np.array_equal(layer.get(), gui.filter(PIXELS, "deconvolve kernel='1 2 1'"))
    layer.put(PIXELS)
    accept(gui, gui.open_from_menu(layer, "Deconvolve").type(" "))  # sigma is greyed out
    assert np.array_equal(layer.get(), gui.filter(PIXELS, "deconvolve"))


def test_an_automatic_number_is_set_and_released(gui, layer):
    dialog = gui.open_from_menu(layer, "Gaussian Blur").type("\t\t ")
    accept(gui, dialog.keys("shift+Tab").type("6\n"))
    assert np.array_equal(layer.get(), gui.filter(PIXELS, "gaussian-blur sigma-y=6"))
    layer.put(PIXELS)
    accept(gui, gui.open_from_menu(layer, "Gaussian Blur").type("\t\t\t\t "))
    assert np.array_equal(layer.get(), gui.filter(PIXELS, "gaussian-blur"))


def test_an_automatic_number_shows_what_was_chosen(gui, layer):
    dialog = gui.open_from_menu(layer, "Recipe").keys("alt+t").type("convolve kernel='3 4 5'")
    gui.expect("12.000")
    dialog.keys("ctrl+a").type("denoise")
    automatic = gui.filter(PIXELS, "denoise").astype(int)

    @functools.cache
    def is_chosen(text):
        return np.abs(gui.filter(PIXELS, f"denoise strength={text}") - automatic).max() <= 1

    # Until the preview has run, the box holds the value that turning Automatic off starts from.
    wait_until(lambda: any(is_chosen(t) for t in gui.texts() if re.fullmatch(r"0\.\d*[1-9]\d*", t)))


def test_the_matrix_grid_has_a_row_for_each_new_colour(gui, layer):
    accept(gui, gui.open_from_menu(layer, "Colour Matrix").type("0\t0\t1\t0\t0\t0\t0\t1"))
    assert np.array_equal(layer.get()[..., ::2], PIXELS[..., [2, 2]])
    assert (layer.get()[..., 1] == 255).all()


def test_recipe_steps_are_added_moved_and_removed_as_one_undo_step(gui, layer):
    dialog = gui.open_from_menu(layer, "Recipe").keys("alt+t")
    dialog.type("equalize convolve kernel='1 1 1' space=perceptual")
    gui.pop_up("alt+a")
    dialog.keys("d", "alt+d")  # equalize, convolve, desaturate
    dialog.keys("alt+u", "alt+u", "alt+d", "alt+u")  # desaturate, equalize, convolve
    dialog.keys("alt+m", "alt+m")  # convolve
    gui.pop_up("alt+a")
    accept(gui, dialog.keys("d", "alt+u"))  # desaturate, convolve
    grey = gui.filter(PIXELS, "desaturate").astype(float)
    assert np.abs(layer.get() - ndimage.uniform_filter1d(grey, 3, 1, mode="nearest")).max() <= 1
    assert re.search(r"=desaturate .*\\nconvolve ", last_values(gui, "apply").read_text())
    gui.image_window(layer).keys("ctrl+z")
    wait_for_pixels(layer, PIXELS)


def test_the_copied_script_holds_the_recipe_as_one_string(gui, layer, tmp_path):
    path = tmp_path / "it's a \\ kernel.txt"
    path.write_text("0 0 1")
    dialog = gui.open_from_menu(layer, "Recipe").keys("alt+t").type(f'convolve file="{path}"')
    dialog.keys("alt+f", "ctrl+s")  # a preset's name can carry the text to us
    gui.screen.window("Save Preset").keys("ctrl+v").settle().close_with("Return")
    (stored,) = (gui.profile / "gimp-cuda/presets").iterdir()
    call = re.search(r"^name=(.*)", stored.read_text(), re.M)[1].replace("\\\\", "\\")
    start = "RUN-NONINTERACTIVE image drawable"
    if GIMP3:
        start = "#:run-mode RUN-NONINTERACTIVE #:image image #:drawables drawables #:recipe"
    literal = re.fullmatch(rf'\(plug-in-cuda-apply {start} "((?:[^"\\]|\\["\\])*)"\)', call)[1]
    assert np.array_equal(gui.filter(PIXELS, re.sub(r"\\(.)", r"\1", literal)), SHIFTED)


@pytest.mark.parametrize("title", ["Recipe", "Batch"])
def test_no_step_and_no_mistake_makes_the_window_grow(gui, layer, title):
    dialog = gui.open_from_menu(layer, title).settle()
    size = dialog.geometry()
    for recipe, text in (
        ("convolve kernel=sharpen", "Divisor:"),
        ("color-matrix", "New red"),
        ("denoise-photo", "Luminance noise:"),
        ("median radius=1000", None),
    ):
        dialog.keys("alt+t", "ctrl+a").type(recipe)
        wait_until(lambda: text in gui.texts() or any("0 to 400" in t for t in gui.texts()))
        assert dialog.settle().geometry() == size
