"""Many GIMPs, and machines where little can be written."""

import copy
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from accuracy import check
from harness import STANDIN, wait_until
from pictures import scene
from rig import Rig

RECIPE = "stretch gaussian-blur sigma=2"


@pytest.fixture
def rig(tmp_path):
    """Held to the worker if there is one, so that a fall-back cannot hide a fault."""
    with Rig(tmp_path, {"XDG_RUNTIME_DIR": None}) as running:
        running.settings("cuda" if STANDIN.exists() else "cpu")
        yield running


def restart_under(rig, *wrapper):
    if subprocess.run([*wrapper, "true"], capture_output=True).returncode:
        pytest.skip(f"{wrapper[0]} is not allowed here")
    rig.close()
    rig.command = (*wrapper, *rig.command)
    rig.start()


@pytest.mark.slow
def test_eight_gimps_at_once_without_a_runtime_folder(rig):
    gimps = [rig, *(copy.copy(rig) for _ in range(7))]
    with ExitStack() as stack:
        for number, other in enumerate(gimps[1:]):
            other.folder = rig.folder / str(number)
            other.folder.mkdir()
            other.start()
            stack.enter_context(other)
        with ThreadPoolExecutor(8) as pool:
            list(
                pool.map(
                    lambda n: [
                        check(gimps[n], scene(150, 140, seed=10 * n + i), RECIPE) for i in range(3)
                    ],
                    range(8),
                )
            )
        assert len(rig.workers()) == 8 * STANDIN.exists()
    rig.close()
    wait_until(lambda: not rig.processes())


def test_a_read_only_profile(rig):
    paths = [path for path in (rig.profile, *rig.profile.rglob("*")) if not path.is_symlink()]
    # Root heeds permissions only without this capability.
    restart_under(
        rig,
        *(
            ["env"]
            if os.geteuid()
            else ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
        ),
    )
    paths = [path for path in paths if path.exists()]
    try:
        for path in paths:
            path.chmod(path.stat().st_mode & ~0o222)
        check(rig, scene(50, 60), RECIPE)
        with rig.refusing(scene(5, 6), "Permission denied") as layer:
            layer.run("plug-in-cuda-histogram-export", 8, rig.profile / "a.csv")
    finally:
        for path in paths:
            path.chmod(path.stat().st_mode | 0o200)


def test_a_full_disk(rig):
    full = rig.profile / "tmp"
    rig.env |= {"TMPDIR": str(full), "XDG_RUNTIME_DIR": str(full)}
    restart_under(
        rig,
        "unshare",
        "-rm",
        "sh",
        "-c",
        """
        mount -t tmpfs -o size=64k none "$0" && echo precious > "$0/old.csv" || exit
        cat /dev/zero > "$0/filling"; exec "$@" """,
        full,
    )
    check(rig, scene(300, 300), RECIPE)
    with rig.refusing(scene(50, 60), "No space left") as layer:
        layer.run("plug-in-cuda-histogram-export", 256, full / "old.csv")
    seen = Path(f"/proc/{rig.process.pid}/root{full}")
    assert (seen / "old.csv").read_text() == "precious\n"
    assert [path.name for path in seen.glob("*csv*")] == ["old.csv"]
