#!/usr/bin/env python3
"""Fails if a source file includes what its folder may not, or if files include each other.

    .ci/layers.py [ROOT]

A .c file and its header count as one, except that a filter's header is its maths and not its
interface. docs/architecture.md says what each folder is for.
"""

import graphlib
import re
import sys
from pathlib import Path

FACE = ["engine/base", "engine/engine.h"]
CODEC_FAMILIES = ("fits", "gif", "heif", "jpeg", "png", "raw", "tiff")
FILTER_FAMILIES = [
    f"engine/filters/{name}" for name in "blur denoise geometry objects rank tone".split()
]
# A folder may include the folders and headers named here, and whatever those folders may.
USES: dict[str, list[str]] = {
    "engine/base": [],
    "engine/kernel-text": ["engine/base"],
    "engine/api": ["engine/kernel-text"],
    "engine/parts": ["engine/api"],
    "engine/networks": ["engine/api"],
    "engine/cpu": ["engine/parts", "engine/networks"],
    "engine/tables": ["engine/api"],
    "engine/filters": ["engine/cpu", "engine/tables"],
    **{family: ["engine/filters"] for family in FILTER_FAMILIES},
    "engine/job": FILTER_FAMILIES,
    "engine/settings": ["engine/job"],
    "engine/wire": ["engine/settings"],
    "engine/render": ["engine/wire"],
    "engine/selftest": ["engine/render"],
    "engine": ["engine/selftest"],
    "readers": ["engine/base"],
    "cuda/runtime": ["engine/wire", "engine/selftest/trials.h"],
    "cuda/parts": ["cuda/runtime"],
    "cuda/filters": ["cuda/parts"],
    "cuda/jpeg": ["cuda/parts"],
    "cuda/worker": ["cuda/filters", "cuda/jpeg"],
    "plot": ["engine/base"],
    "icc": FACE,
    "batch/plan": [*FACE, "readers"],
    "batch/server": ["batch/plan"],
    "batch/fetch": ["batch/server"],
    "batch/pool": ["batch/server"],
    "batch/console": ["batch/pool"],
    "batch/cli": ["batch/console"],
    "batch/picture": ["batch/server", "icc"],
    "batch/metadata": ["batch/picture"],
    "batch/codecs": ["batch/metadata"],
    **{f"batch/codecs/{family}": ["batch/codecs"] for family in CODEC_FAMILIES},
    "batch/direct": [*(f"batch/codecs/{family}" for family in CODEC_FAMILIES), "plot"],
    "plugin/common": ["icc", "plot"],
    "plugin/ui/widgets": ["plugin/common"],
    "plugin/ui/preview": ["plugin/ui/widgets"],
    "plugin/ui/editors": ["plugin/ui/widgets"],
    "plugin/ui/windows": ["plugin/ui/preview", "plugin/ui/editors", "batch/pool"],
    "plugin/ui": ["plugin/ui/windows"],
    "plugin/gegl": FACE,
    "plugin/batch": ["plugin/common", "plugin/gegl", "batch/console"],
    "plugin/gimp2": ["plugin/batch"],
    "plugin/gimp3": ["plugin/batch"],
}
# Other people's headers, and the folders that alone may include them.
LIBRARIES = {
    r"libgimp|gtk/|gdk/": ("plugin/batch", "plugin/common", "plugin/ui", "plugin/gimp"),
    r"gegl|babl": ("plugin/",),
    r"unicode/": ("readers",),
    r"cuda": ("cuda/", "engine/base"),
}
SUFFIXES = {".c", ".h", ".cu", ".cuh"}


def allowed(folder: str) -> set[str]:
    return {folder}.union(*(allowed(used) for used in USES.get(folder, [])))


def find_faults(root: Path) -> list[str]:
    faults: list[str] = []
    uses: dict[str, set[str]] = {}
    for top in sorted({folder.split("/")[0] for folder in USES}):
        for path in sorted(p for p in (root / top).rglob("*") if p.suffix in SUFFIXES):
            name = path.relative_to(root)
            folder, module = str(name.parent), str(name.with_suffix(""))
            if folder.startswith("engine/filters") and path.suffix == ".c":
                module = str(name)
            if folder not in USES:
                faults.append(f"{name}: {folder} is no folder of the layout")
                continue
            for mark, header in re.findall(r'^#include (["<])(.*)[">]', path.read_text(), re.M):
                if mark == "<":
                    faults += [
                        f"{name}: <{header}> does not belong in {folder}"
                        for pattern, homes in LIBRARIES.items()
                        if re.match(pattern, header) and not folder.startswith(homes)
                    ]
                elif not header.startswith("generated/"):
                    if not {header, str(Path(header).parent)} & allowed(folder):
                        faults.append(f"{name}: {folder} may not include {header}")
                    uses.setdefault(module, set()).add(str(Path(header).with_suffix("")))
    try:
        graphlib.TopologicalSorter({key: used - {key} for key, used in uses.items()}).prepare()
    except graphlib.CycleError as circle:
        faults.append("a circle: " + " -> ".join(reversed(circle.args[1])))
    return faults


if __name__ == "__main__":
    found = find_faults(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1])
    sys.exit("\n".join(found) or None)
