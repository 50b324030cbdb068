"""CI fails if more or fewer tests are skipped than it expects."""

import os
import subprocess
import sys

import pytest

from harness import SOURCE


@pytest.mark.parametrize("expected, status", [("1", 0), ("0", 1)])
def test_an_unexpected_number_of_skips_fails(expected, status):
    """With nothing on the PATH, that test lacks pnmtofits."""
    env = {**os.environ, "GC_SKIPS": expected, "PATH": ""}
    test = f"{SOURCE}/tests/batch/test_direct_formats.py::test_fits_stays_fits"
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", test],
        env=env,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert "1 skipped" in result.stdout and result.returncode == status, result.stdout
