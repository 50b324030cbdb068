"""A GIMP in which a test works a filter's dialog, its own or GIMP's, and saves the result."""

import os
import subprocess
from pathlib import Path

import numpy as np
from PIL import Image

from gui import AWAY
from harness import GIMP3, Layer, wait_until
from reading import ReadableGimp


class Desk(ReadableGimp):
    """A GIMP that can export PNG, and that may keep nobody waiting for long."""

    def start(self):
        if GIMP3:
            folder = os.environ.get("GIMP3_PLUGINDIR") or subprocess.check_output(
                ["pkg-config", "--variable=gimplibdir", "gimp-3.0"], text=True
            )
            (self.profile / "plug-ins/file-png").symlink_to(
                Path(folder.strip(), "plug-ins/file-png")
            )
        # GIMP's file choosers complain without one.
        (self.folder / ".config").mkdir(exist_ok=True)
        (self.folder / ".config/user-dirs.dirs").write_text('XDG_DOCUMENTS_DIR="$HOME"\n')
        super().start()
        self.timeout = 60

    def move_aside(self, dialog):
        """So that it hides none of the canvas."""
        self.screen.xdotool("windowmove", "--sync", dialog.id, 810, 0)
        return dialog

    def program(self, entry):
        return "gimp" if entry.is_operation else "gimp-cuda"

    def widgets_in(self, entry, dialog):
        def listed():
            return [w for w in self.widgets(self.program(entry)) if w.window == dialog.id]

        return wait_until(listed)

    def errors_in(self, entry, dialog):
        """GIMP's box for an operation's error, and an OK that is greyed out."""
        return [
            widget
            for widget in self.widgets_in(entry, dialog)
            if widget.type == "GimpMessageBox" or (widget.text == "OK" and not widget.sensitive)
        ]

    def find_in(self, entry, dialog, condition):
        return self.find(self.program(entry), lambda w: w.window == dialog.id and condition(w))

    def set_number(self, entry, dialog, number, value):
        if entry.is_operation:
            slider = self.find_in(entry, dialog, lambda w: w.text == number.label)
            self.click(slider, button=2)  # which selects its number for typing
        else:
            label = self.find_in(entry, dialog, lambda w: w.text == f"{number.label}:")
            middle = label.y + label.height // 2
            self.click(
                self.find_in(
                    entry, dialog, lambda w: "Spin" in w.type and w.y <= middle < w.y + w.height
                ),
                x=10,
            )
        self.screen.xdotool(*AWAY)
        dialog.keys("ctrl+a").type(f"{value:g}\t")

    def set_text(self, entry, dialog, text):
        self.click(self.find_in(entry, dialog, lambda w: w.type == "GtkTextView"))
        dialog.keys("ctrl+a").type(text)

    def press(self, entry, dialog, label):
        self.click(self.find_in(entry, dialog, lambda w: w.text == label))
        self.screen.xdotool(*AWAY)
        wait_until(lambda: not dialog.is_open())
        self.wait_for_plug_in()
        self.call("gimp-version")  # GIMP answers

    def edit_live_filter(self, layer, entry):
        """Through the list of effects that the layer's row opens, in the Layers dialog."""
        self.image_window(layer)
        view = self.find("gimp", lambda w: w.type == "GimpLayerTreeView")
        rows = self.find("gimp", lambda w: w.type == "GtkTreeView" and inside(w, view))
        headings = [w for w in self.widgets("gimp") if w.type == "GtkButton" and inside(w, rows)]
        effects = sorted(headings, key=lambda w: w.x)[2]
        self.click(effects, y=effects.height + 15)
        self.click(self.find("gimp", lambda w: w.tooltip.startswith("Edit the selected filter")))
        self.screen.xdotool(*AWAY)
        return self.move_aside(self.screen.window(entry.window))

    def name_file(self, layer, keys, title, path):
        self.image_window(layer).keys(keys)
        chooser = self.screen.window(title)
        chooser.settle().keys("ctrl+l" if title == "Open Image" else "ctrl+a").type(str(path))
        chooser.settle().keys("Return")
        return chooser

    def save_and_reopen(self, layer, path):
        self.name_file(layer, "ctrl+shift+s", "Save Image", path)
        wait_until(lambda: not self.call("gimp-image-is-dirty", layer.image) and path.exists())
        known = set(self.call("gimp-get-images")[1])
        self.name_file(layer, "ctrl+o", "Open Image", path)
        [image] = wait_until(lambda: set(self.call("gimp-get-images")[1]) - known)
        self.image_window(Layer(self, image, None))
        return Layer(self, image, self.call("gimp-image-get-layers", image)[1][0])

    def export(self, layer, path):
        chooser = self.name_file(layer, "ctrl+shift+e", "Export Image", path)
        options = self.screen.window("Export Image as PNG")
        self.click(self.find("file-png", lambda w: w.text == "Export" and w.window == options.id))
        wait_until(lambda: not self.processes("file-png") and not chooser.is_open())
        return np.asarray(Image.open(path).convert("RGB"))


def inside(widget, other):
    across, down = widget.x - other.x, widget.y - other.y
    return widget.window == other.window and 0 <= across < other.width and 0 <= down < other.height
