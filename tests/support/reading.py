"""A GuiGimp whose labels tests can read, and one that `make install-user` has set up."""

import shutil
import subprocess
from pathlib import Path

import numpy as np

from gui import GuiGimp
from harness import BUILD, wait_until


class ReadableGimp(GuiGimp):
    def __init__(self, folder, env=None, **options):
        self._labels = Path(folder) / "labels"
        self._labels.mkdir(parents=True)
        env = {
            "GTK_MODULES": BUILD / "tests/plug-ins/label-reader.so",
            "LABEL_READER": self._labels,
            **(env or {}),
        }
        super().__init__(folder, env, **options)

    def texts(self, program="gimp-cuda"):
        """What the labels, entries, text views and progress bars of a program say."""
        paths = [self._labels / program, *self._labels.glob(f"{program}-[23].*")]
        return [
            text for path in paths if path.exists() for text in path.read_text("utf-8").split("\0")
        ]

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

    def open_cuda_menu(self, filters_key="alt+r"):
        """Leaves Filters > CUDA open, over a new image."""
        self.show(self.new_layer(np.zeros((8, 8, 3), np.uint8)))
        self.screen.pop_up(filters_key)
        self.screen.pop_up("End", "Right")
