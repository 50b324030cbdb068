"""The menu's icons, in real GIMP on a virtual screen."""

import numpy as np
import pytest
from scipy import ndimage

from harness import GIMP3, SOURCE, wait_until
from marks import due_by_release, needs_display
from menu import SUBMENUS, entries
from reading import InstalledGimp

pytestmark = needs_display


def test_every_menu_entry_has_an_icon_of_its_own():
    names = [entry.name for entry in entries().values()]
    icons = {path.stem: path.read_text() for path in SOURCE.glob("icons/*.svg")}
    assert set(icons) <= set(names) and len(set(icons.values())) == len(icons)
    due_by_release(", ".join(f"icons/{name}.svg" for name in names if name not in icons))


@pytest.mark.parametrize("theme", ["Dark", "Light"])
def test_the_icons_show_in_the_menu_after_install_user(tmp_path, theme):
    choice = f"(theme-color-scheme {theme.lower()})" if GIMP3 else f'(theme "{theme}")'
    with InstalledGimp(tmp_path / "a b", gimprc=choice) as gui:
        gui.show_an_image()

        def tiles():
            """The patches of the icons' ground that have their green in them."""
            screen = gui.screen.pixels()
            green = (screen == (0x8F, 0xD4, 0x30)).all(2)
            marks = ndimage.binary_closing(green | (screen == 0x3A).all(2), np.ones((1, 9)))
            boxes = ndimage.find_objects(ndimage.label(marks, np.ones((3, 3)))[0])
            return [green[box].shape for box in boxes if green[box].any()]

        for submenu in SUBMENUS:
            count = sum(
                (SOURCE / f"icons/{entry.name}.svg").exists()
                for entry in entries().values()
                if entry.submenu == submenu and not entry.is_operation
            )
            gui.open_menu("Filters", "CUDA", submenu)
            wait_until(lambda: tiles() == [(16, 16)] * count)
            gui.close_menus()
