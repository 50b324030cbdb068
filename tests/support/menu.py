"""Filters > CUDA as the filter table describes it, in English."""

import functools
import re
import subprocess
from dataclasses import dataclass, field

from harness import BUILD, GIMP3
from registry import OBJECTS

SUBMENUS = ["Basics", "Blur and Convolution", "Colours", "Recipes and Batch", "Technical"]


@dataclass
class Number:
    """A setting that has an effect while the others are at their defaults."""

    name: str
    label: str
    default: float
    slider_max: float
    max: float
    digits: int
    in_pixels: bool


@dataclass
class Entry:
    name: str  # its procedure's, after "plug-in-cuda-"
    submenu: str
    title: str
    is_filter: bool = False  # it changes any layer, with no selection
    is_operation: bool = False  # it opens GIMP's dialog, and not the plug-in's
    numbers: list = field(default_factory=list)

    @property
    def window(self):
        """A pattern for its window's title, to which GIMP adds an operation's name."""
        return re.compile(f"^{re.sub('[()]', '.', self.title)}( .cuda:{self.name}.)?$")

    @property
    def path(self):
        return "CUDA", self.submenu, f"{self.title}..."


OTHERS = [
    Entry("histogram", "Basics", "Histogram"),
    Entry("batch-window", "Recipes and Batch", "Batch"),
    Entry("apply", "Recipes and Batch", "Recipe"),
    Entry("select-object", "Basics", "Select Object"),
    Entry("info", "Technical", "GPU Status"),
]


@functools.cache
def entries():
    """By their titles."""
    table = subprocess.check_output([BUILD / "docs/make-reference", "--table"], text=True)
    found = list(OTHERS)
    for kind, name, *rest in (line.split("\t") for line in table.splitlines()):
        if kind == "filter":
            submenu, title, opens = rest
            entry = Entry(
                name,
                submenu,
                title,
                opens != "image" and name not in OBJECTS,
                GIMP3 and opens == "operation",
            )
            found += [entry] * (opens != "none")
        else:
            label, *limits, digits, in_pixels = rest
            entry.numbers.append(
                Number(name, label, *map(float, limits), int(digits), in_pixels == "1")
            )
    return {entry.title: entry for entry in found}
