"""The tests' own way through GIMP's windows, which must hold on a busy machine."""

import signal
import threading

from marks import needs_display
from menu import SUBMENUS

pytestmark = needs_display


def test_a_menu_is_found_when_gimp_is_late_to_list_its_windows(gui, layer, tmp_path):
    gui.find("gimp", lambda widget: widget.text == "Filters")
    gui.process.send_signal(signal.SIGSTOP)
    threading.Timer(1, gui.process.send_signal, [signal.SIGCONT]).start()
    for listing in (tmp_path / "labels").glob("gimp*"):
        listing.unlink()
    assert [label.text for label in gui.open_menu("Filters", "CUDA")] == SUBMENUS
    gui.close_menus()


def test_gimp_opens_no_dialog_of_its_own_accord(gui, layer):
    gui.find("gimp", lambda widget: widget.text == "Filters")
    assert not [widget.type for widget in gui.widgets("gimp") if "Dialog" in widget.type]
