"""What the tests of the filters' dialogs share."""


import numpy as np

from harness import wait_until
from marks import gimp2_only

needs_its_menu_entry = gimp2_only("that menu entry is an operation, with GIMP's own dialog")

PIXELS = np.random.default_rng(4).integers(20, 236, (60, 90, 3), dtype=np.uint8)
VALUE = PIXELS.max(axis=2, keepdims=True).repeat(3, axis=2)
SHIFT = "0 0 0; 0 0 1; 0 0 0"
SHIFTED = np.concatenate([PIXELS[:, 1:], PIXELS[:, -1:]], axis=1)


def accept(gui, dialog):
    dialog.close_with("alt+o")
    gui.wait_for_plug_in()


def wait_for_pixels(layer, expected):
    wait_until(lambda: np.array_equal(layer.get(), expected))
    layer.gimp.wait_for_plug_in()


def choose_value_mode(gui, layer):
    """The first control has the focus, and Value is the last mode but one."""
    return gui.open_from_menu(layer, "Desaturate").keys("End", "Up")


def last_values(gui, name):
    return gui.profile / "gimp-cuda/last-used" / f"{name}.preset"
