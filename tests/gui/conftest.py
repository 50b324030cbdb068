"""A GIMP with windows that is one test's own, and a layer on its screen."""

import re

import pytest

from dialogs import PIXELS
from reading import ReadableGimp


@pytest.fixture
def gui(tmp_path):
    with ReadableGimp(tmp_path) as running:
        yield running
        assert not re.search(
            r"gimp-cuda.*(CRITICAL|WARNING \*\*(?!.*(theme engine|Broken pipe)))|crashed",
            running.log(),
        )


@pytest.fixture
def layer(gui):
    shown = gui.new_layer(PIXELS)
    gui.show(shown)
    return shown
