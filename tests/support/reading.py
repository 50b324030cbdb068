"""A GuiGimp whose labels tests can read, and one that `make install-user` has set up."""

import contextlib
import os
import shutil
import signal
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gui import AWAY, GuiGimp
from harness import BUILD, CANCEL, INTERACTIVE, PdbError, wait_until
from menu import entries


class Widget(NamedTuple):
    """As tests/plug-ins/label-reader.c lists it."""

    window: str
    type: str
    x: int
    y: int
    width: int
    height: int
    sensitive: int
    tooltip: str
    text: str

    @classmethod
    def parse(cls, record):
        window, kind, *numbers, tooltip, text = record.split("\t", 8)
        return cls(window, kind, *map(int, numbers), tooltip, text)

    @property
    def is_menu(self):
        return self.type in ("GtkMenu", "GimpMenu")


class ReadableGimp(GuiGimp):
    def __init__(self, folder, env=None, **options):
        self._labels = Path(folder) / "labels"
        self._labels.mkdir(parents=True)
        self._unanswered = False
        env = {
            "GTK_MODULES": BUILD / "tests/plug-ins/label-reader.so",
            "LABEL_READER": self._labels,
            **(env or {}),
        }
        super().__init__(folder, env, **options)

    def _listing(self, program):
        return [*self._labels.glob(program), *self._labels.glob(f"{program}-[23].*")]

    def widgets(self, program="gimp-cuda"):
        """Those that a program shows. GIMP itself is "gimp"."""
        lists = [path.read_text("utf-8") for path in self._listing(program)]
        return [Widget.parse(record) for each in lists for record in each.split("\0")[:-1]]

    def texts(self, program="gimp-cuda"):
        """What the labels, entries, text views and progress bars of a program say."""
        return [widget.text for widget in self.widgets(program) if widget.text]

    def find(self, program, condition):
        """Waits for the first widget that meets the condition, and until it has stayed in place
        over two new listings. A program writes those only while it has nothing else to do."""
        seen = {}

        def settled():
            written = tuple(path.stat().st_mtime_ns for path in self._listing(program))
            if written not in seen:
                seen[written] = next(filter(condition, self.widgets(program)), None)
            *_, before, last = None, None, *list(seen.values())[1:]
            return last and last.width > 1 and before == last and last

        return wait_until(settled)

    def click(self, widget, x=None, y=None, button=1):
        """At its middle, or so far from its corner."""
        x = widget.x + (widget.width // 2 if x is None else x)
        y = widget.y + (widget.height // 2 if y is None else y)
        self.screen.xdotool("mousemove", "--window", widget.window, x, y, "click", button)

    def open_menu(self, *labels):
        """Opens a menu of the menu bar and then its submenus. Returns the labels in the last."""
        self._wait_for_no_menu("gimp")
        menu, opened = None, set()
        for label in labels:
            item = self._find_label(label, menu)
            if menu:  # a click would close a submenu that the pointer has already opened
                self.screen.xdotool("mousemove", "--window", menu, item.x + 5, item.y + 5)
                self.screen.xdotool("mousemove_relative", 1, 1)
            else:
                self.click(item)
            menu = self.find("gimp", lambda w: w.is_menu and w.window not in opened).window
            opened.add(menu)
        return [w for w in self.widgets("gimp") if w.window == menu and w.text]

    def _find_label(self, text, window):
        return self.find("gimp", lambda w: w.text == text and window in (None, w.window))

    def _wait_for_no_menu(self, program):
        wait_until(lambda: not any(widget.is_menu for widget in self.widgets(program)))

    def close_menus(self):
        self.screen.xdotool("key", *["Escape"] * 4, *AWAY)
        self._wait_for_no_menu("gimp")

    def pop_up(self, *keys):
        """Presses keys that open a menu of the plug-in's, and waits for it."""
        self._wait_for_no_menu("gimp-cuda")
        self.screen.xdotool("key", *keys)
        self.find("gimp-cuda", lambda widget: widget.is_menu)

    def choose_path(self, layer, path):
        """Chooses an entry of the Filters menu with the mouse."""
        self.image_window(layer)
        menu = self.open_menu("Filters", *path[:-1])[0].window
        self.click(self._find_label(path[-1], menu))

    def choose(self, layer, entry):
        """Returns the window that an entry of Filters > CUDA opens."""
        known = {window.id for window in self.screen.find(entry.window)}
        self.choose_path(layer, entry.path)
        opened = wait_until(
            lambda: [w for w in self.screen.find(entry.window) if w.id not in known]
        )
        self.screen.xdotool(*AWAY)
        return opened[0].focus()

    def open_from_menu(self, layer, title):
        """Returns the plug-in's window of that title. Where GIMP 3's menu has the operation in its
        place, it is opened as a script would, and no other call can be made until it closes."""
        entry = entries()[title]
        if not entry.is_operation:
            return self.choose(layer, entry)
        self.begin(f"plug-in-cuda-{entry.name}", INTERACTIVE, layer.image, layer.id)
        self._unanswered = True
        return self.screen.window(title)

    def send(self, name, *typed):
        if self._unanswered:
            self._unanswered = False
            try:
                self.receive()
            except PdbError as failure:
                assert failure.status == CANCEL, failure
        super().send(name, *typed)

    def close(self):
        if self._unanswered:
            self._unanswered = False
            for pid in self.processes("gimp-cuda"):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        super().close()

    def expect(self, *texts):
        """Waits until the plug-in shows all of the texts."""
        wait_until(lambda: set(texts) <= set(self.texts()))

    def open(self, title, procedure, *args):
        """Calls a procedure interactively and returns its window; receive() ends the call."""
        (self._labels / "gimp-cuda").unlink(missing_ok=True)
        self.begin(procedure, 0, *args)
        return self.screen.window(title)

    def finish(self, window, key="alt+c"):
        """Closes a window that open() gave, and returns the call's result."""
        window.focus().close_with(key)
        return self.receive()

    def dismiss(self, title, cause):
        """Waits for a message that names the cause, and closes it."""
        message = self.screen.window(title)
        wait_until(lambda: any(cause in text for text in self.texts()))
        message.close_with("Return")


class InstalledGimp(ReadableGimp):
    def start(self):
        shutil.rmtree(self.profile / "plug-ins/gimp-cuda")
        subprocess.run(
            ["make", "-s", "-C", BUILD, "install-user"],
            check=True,
            timeout=600,
            env={**self.env, "MAKEFLAGS": ""},
        )
        super().start()

    def show_an_image(self):
        self.show(self.new_layer(np.zeros((8, 8, 3), np.uint8)))
