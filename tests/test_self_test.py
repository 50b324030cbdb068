"""gimp-cuda-batch --self-test passes only if a GPU ran every filter and agreed with the CPU."""

import re
import shutil

import pytest

from harness import BUILD, STANDIN

pytest_plugins = ["batching"]


@pytest.fixture
def standin(batch):
    if not STANDIN.exists():
        pytest.skip("built without CUDA")
    worker = batch.profile / "plug-ins/gimp-cuda/gimp-cuda-worker"
    worker.unlink()
    worker.symlink_to(STANDIN)


def test_every_filter_is_checked_in_every_mode(batch, standin):
    filters = re.findall(r"^([\w-]+): ", batch.run("--list").stdout, re.MULTILINE)
    unified = "#define HAVE_UNIFIED_MEMORY" in (BUILD / "config.h").read_text()
    modes = ["unified", "explicit"] if unified else ["explicit"]
    printed = batch.run("--self-test").stdout
    agreed = re.findall(r"([\w-]+), (\w+): agrees with the CPU", printed)
    assert agreed == [(name, mode) for mode in modes for name in (*filters, "histogram")]
    assert re.search(r"^ok +Passed$", printed, re.MULTILINE)


def test_no_gpu_is_a_failure(batch):
    printed = batch.run("--self-test", env={"CUDA_VISIBLE_DEVICES": ""}, status=1).stdout
    assert "No GPU to test" in printed and "agrees" not in printed


def test_no_plug_in_is_a_failure(batch):
    shutil.rmtree(batch.profile / "plug-ins/gimp-cuda")
    assert "make install-user" in batch.run("--self-test", status=1).stdout
