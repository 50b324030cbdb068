"""What other people's scripts and stored files rely on.

signatures.txt only grows: a line that is in a release never changes. `make update-docs` runs this
file as a program, which appends the lines that are new."""

import re
import shutil
import tempfile
from pathlib import Path

import pytest

from harness import GIMP3, Gimp, PdbError
from marks import gimp2_only
from operations import MODULE, Graph
from pictures import scene
from registry import ask_command, list_filters
from rig import Rig

HERE = Path(__file__).parents[1]
SIGNATURES = HERE / "signatures.txt"
TYPES = {
    0: "int",
    3: "float",
    4: "string",
    5: "int-array",
    8: "float-array",
    9: "string-array",
    13: "image",
    16: "drawable",
}


def list_procedures(gimp):
    for name in gimp.call("gimp-procedural-db-query", "^plug-in-cuda-", *[".*"] * 6)[1]:
        args, results = (
            ", ".join(f"{TYPES[kind]} {word}" for kind, word in side)
            for side in gimp.signature(name)
        )
        # That one is between the command and the plug-in, which are installed together.
        if name != "plug-in-cuda-batch-serve":
            yield f"procedure {name} ({args}) -> ({results})"


def list_steps(_):
    for name, parameters in list_filters().items():
        yield f"step {name}"
        for key, default, allowed in parameters:
            yield f"step {name} {key}={default}"
            if re.fullmatch(r"[\w-]+(, [\w-]+)+", allowed):
                yield from (f"step {name} {key} allows {choice}" for choice in allowed.split(", "))


def list_flags(_):
    for short, long, value in re.findall(r"^  (-\w, )?(--[\w-]+)(=?)", ask_command("--help"), re.M):
        yield f"flag {long}{value}"
        if short:
            yield f"flag {short[:2]} is {long}"


def list_operations(_):
    """XCF files store these names and types, and each choice by its number."""
    with tempfile.TemporaryDirectory() as folder, Graph(folder) as graph:
        return graph.signatures()


LISTERS = {"step": list_steps, "flag": list_flags}
if not GIMP3:  # test_gimp3.py holds GIMP 3's procedures to the same lines
    LISTERS["procedure"] = list_procedures
if MODULE.exists():
    LISTERS["operation"] = list_operations


def append_new_signatures(gimp, path):
    promised = path.read_text().splitlines()
    found = {line for lister in LISTERS.values() for line in lister(gimp)}
    path.write_text("\n".join(promised + sorted(found - set(promised))) + "\n")


@pytest.mark.parametrize("kind", LISTERS)
def test_signatures(gimp, kind):
    promised = {line for line in SIGNATURES.read_text().splitlines() if line.startswith(f"{kind} ")}
    found = set(LISTERS[kind](gimp))
    assert not promised - found, "broken:\n" + "\n".join(sorted(promised - found))
    assert not found - promised, "run `make update-docs` for:\n" + "\n".join(
        sorted(found - promised)
    )


def test_an_update_appends_signatures_and_changes_none(gimp, tmp_path):
    path = tmp_path / "signatures.txt"
    before = SIGNATURES.read_text().replace("step clahe clip=2\n", "step clahe clip=3\n")
    path.write_text(before)
    append_new_signatures(gimp, path)
    assert path.read_text() == before + "step clahe clip=2\n"


@gimp2_only("arrays carry their lengths")
def test_an_error_in_place_of_arrays_does_not_crash_gimp(tmp_path):
    with Rig(tmp_path) as rig:
        for args, words in (((1,), 'bins is "1"'), ((), "Wrong number")):
            with rig.refusing(scene(5, 6), words) as layer:
                layer.run("plug-in-cuda-histogram", *args)


def test_settings_of_version_1(tmp_path):
    with Rig(tmp_path) as rig:
        stored = rig.profile / "gimp-cuda/settings.ini"
        stored.parent.mkdir(exist_ok=True)
        shutil.copyfile(HERE / "settings-v1.ini", stored)
        assert rig.info()["reason"] == "the back end is set to cpu"
        with pytest.raises(PdbError, match="the budget is 2 MB"):
            rig.filter(scene(900, 900), "median radius=400")
        stored.write_text(stored.read_text().replace("=explicit", "=other"))
        with pytest.raises(PdbError, match="memory is .other.; allowed: auto, unified, explicit"):
            rig.info()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Gimp(folder) as running:
        append_new_signatures(running, SIGNATURES)
