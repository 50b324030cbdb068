"""The plug-in's windows over a layer that has live filters, which only GIMP 3 can run."""

import numpy as np
import pytest

import oracle
from dialogs import PIXELS, accept
from gui import wait_to_see
from marks import gimp3_only, needs_display
from samples import sample

pytestmark = [needs_display, gimp3_only]

BRIGHTEN, RECIPE = "levels gamma=2.5", "levels in-low=0.2 in-high=0.8"


def shown(recipe):
    return np.clip(oracle.apply(PIXELS, recipe), 0, 1) * 255


@pytest.fixture
def brightened(gui, layer):
    """Its windows must leave no copy of the image behind."""
    layer.add_live_filter("cuda:recipe", recipe=BRIGHTEN)
    yield layer
    assert gui.call("gimp-get-images")[1] == [layer.image]


def test_the_preview_puts_the_recipe_where_ok_will(gui, brightened):
    dialog = gui.open_from_menu(brightened, "Recipe").keys("alt+w")
    wait_to_see(dialog, shown(BRIGHTEN))
    dialog.keys("alt+t").type(RECIPE)
    merged = gui.filter(PIXELS, RECIPE)
    wait_to_see(dialog, oracle.apply(merged, BRIGHTEN) * 255)
    on_top = np.clip(oracle.apply(gui.filter(PIXELS, BRIGHTEN), RECIPE), 0, 1) * 255
    wait_to_see(dialog.keys("alt+l"), on_top)
    accept(gui, dialog)
    wait_to_see(gui.image_window(brightened), on_top)


def test_a_look_up_table_goes_beneath_them(gui, brightened):
    path = sample("warm.cube")
    wanted = oracle.apply(gui.filter(PIXELS, f"lut file={path}"), BRIGHTEN) * 255
    dialog = gui.open_from_menu(brightened, "Look-up Table").type(str(path)).keys("alt+w")
    wait_to_see(dialog, wanted)
    accept(gui, dialog)
    wait_to_see(gui.image_window(brightened), wanted)


def test_the_histogram_window_counts_what_they_show(gui, brightened):
    window = gui.open_from_menu(brightened, "Histogram")
    gui.expect(f"{np.round(shown(BRIGHTEN)).max(2).mean() / 255:.4f}")
    window.close_with("Escape")
    gui.wait_for_plug_in()


def test_a_live_filter_is_previewed_as_it_will_see_a_selection(gui, layer):
    """It takes the selection's edge for the layer's."""
    gui.call("gimp-image-select-rectangle", layer.image, 2, 20, 10, 40, 30)
    dialog = gui.open_from_menu(layer, "Recipe").keys("alt+w", "alt+l", "alt+t")
    wanted = PIXELS.astype(float)
    wanted[10:40, 20:60] = oracle.apply(PIXELS[10:40, 20:60], "gaussian-blur sigma=4") * 255
    wait_to_see(dialog.type("gaussian-blur sigma=4"), wanted)
    accept(gui, dialog)
    gui.call("gimp-selection-none", layer.image)
    gui.call("gimp-displays-flush")
    wait_to_see(gui.image_window(layer), wanted)
