"""gimp-cuda-batch --self-test passes only if a GPU ran every filter and agreed with the CPU."""

import re
import shutil
import subprocess

from batching import COMMAND
from marks import needs_standin, only_copy, skip_without_gpu
from registry import examples


@needs_standin
def test_it_reports_each_check_as_it_ends(batch):
    """The stand-in would need minutes for them all."""
    batch.use_standin()
    with batch.start("--self-test", stdout=subprocess.PIPE, text=True) as command:
        first = next((line for line in command.stdout if " with the CPU" in line), "")
        command.terminate()
    assert re.fullmatch(r" +desaturate, \w+: agrees with the CPU\n", first)


@needs_standin
def test_the_doctor_says_which_memory_mode_runs_and_why(batch):
    batch.use_standin()
    printed = batch.run("--doctor", env={"GIMP_CUDA_MEMORY": "explicit"}).stdout
    assert "Memory mode: explicit (the memory mode is set to explicit)" in printed


def test_a_card_is_checked_on_every_filter_in_every_mode(batch, gimp):
    info = skip_without_gpu(gimp)
    trials = ["the CUDA kernels", "many bands", "a selection", "a kept layer", "a cancel"]
    names = [
        *(name for name, recipe in examples().items() if "file=" not in recipe),
        "histogram",
        *trials,
    ]
    printed = batch.run("--self-test").stdout
    agreed = re.findall(r"(\w[\w -]+), (\w+): agrees with the CPU", printed)
    assert agreed == [(name, mode) for mode in info["modes"].split() for name in names]
    assert re.search(r"^ok +Passed$", printed, re.MULTILINE)


def test_no_gpu_is_a_failure(batch):
    printed = batch.run("--self-test", env={"CUDA_VISIBLE_DEVICES": ""}, status=1).stdout
    assert "No GPU to test" in printed and "agrees" not in printed


@only_copy
def test_no_helper_programs_is_a_failure(batch):
    shutil.rmtree(batch.profile / "plug-ins/gimp-cuda")
    alone = shutil.copy(COMMAND, batch.home)
    assert "make install-user" in batch.execute(alone, "--self-test", status=1).stdout
