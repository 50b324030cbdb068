"""What a test can need, and is reported as skipped without."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import DEFINED, GIMP3, STANDIN


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


def skip_without_gpu(gimp):
    """Returns what plug-in-cuda-info says."""
    info = gimp.info()
    if info["backend"] != "cuda":
        pytest.skip(f"needs a GPU: {info['reason']}")
    return info


def due_by_release(complaint):
    """For what may follow a new filter later. `make check-release` fails on it."""
    if complaint:
        (pytest.fail if os.environ.get("GC_RELEASE") else pytest.skip)(
            f"due by release: {complaint}"
        )


def gimp2_only(reason):
    return pytest.mark.skipif(GIMP3, reason=f"in GIMP 3, {reason}")


gimp3_only = pytest.mark.skipif(not GIMP3, reason="needs a build for GIMP 3 alone")
needs_display = needs("Xvfb", "xdotool")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can be a second user")
needs_standin = pytest.mark.skipif(not STANDIN.exists(), reason="built without CUDA")
needs_unified = pytest.mark.skipif(
    "HAVE_UNIFIED_MEMORY" not in DEFINED, reason="built with --disable-unified-memory"
)
needs_strace = pytest.mark.skipif(
    subprocess.run("strace true", shell=True, capture_output=True).returncode != 0,
    reason="needs strace, and leave to trace",
)
# GIMP falls back on a copy that was installed for all users.
only_copy = pytest.mark.skipif(
    any(
        path
        for depth in ("", "*/")
        for path in Path("/usr").glob(f"lib*/{depth}gimp/*/plug-ins/gimp-cuda")
    ),
    reason="needs a GIMP without gimp-cuda installed for all users",
)

MODES = ["explicit", pytest.param("unified", marks=needs_unified)]

HAVE_JXL = "HAVE_JXL" in DEFINED
needs_jxl = pytest.mark.skipif(not HAVE_JXL, reason="built without libjxl")
each_route = pytest.mark.parametrize("via", ["direct", "gimp"])
