"""plug-in-cuda-batch, called from Script-Fu."""

import os
import re
import signal
import subprocess

import numpy as np
import pytest

from batching import INVERT, noise, read, wait_for, write
from harness import GIMP3, console_with


def call(recipe, pattern, folder="out", options=""):
    return f"""
        (let ((counts (plug-in-cuda-batch 1 "{recipe}" "{pattern}" "{folder}" "{options}")))
          (gimp-message (string-append "done " (number->string (car counts))
                                       " failed " (number->string (cadr counts)))))"""


@pytest.mark.slow
def test_counts_and_names_failures(batch):
    pixels = write(batch / "in/a (1).png", noise())
    write(batch / "in/照片.tif", pixels)
    write(batch / "in/other.bmp", pixels)
    (batch / "in/broken.png").write_text("not a picture")
    (batch / "in/stalls.faulty").write_text("stall")
    printed = batch.script_fu(
        call(INVERT, "in/*.{png,tif}", options="--format png"),
        call(INVERT, "in/*.faulty", options="--timeout 1"),
        call(INVERT, "in/a (1).png", options="--skip-existing"),
    )
    counts = re.findall(r"done \d failed \d", printed)
    assert counts == ["done 2 failed 1", "done 0 failed 1", "done 1 failed 0"]
    assert "in/broken.png: " in printed and "in/stalls.faulty: GIMP stalled" in printed
    assert batch.files("out") == ["a (1).png", "照片.png"]
    assert np.array_equal(read(batch / "out/照片.png"), 255 - pixels)


def test_calling_errors(batch):
    write(batch / "a.png", noise())
    write(batch / "a.tif", noise())
    cases = {
        call("desaturat", "a.png"): "desaturate",
        call("", "a.png"): "recipe",
        call(INVERT, "*.jpg"): "no file matches",
        call(INVERT, "a.png", folder=""): "output-folder",
        call(INVERT, "a.png", options="--quality 101"): "1 to 100",
        call(INVERT, "a.png", options="overwrite"): "not an option",
        call(INVERT, "a.png", options="--help"): "--help",
        call(INVERT, "a.*", options="--format jpg"): "would both become",
        '(plug-in-cuda-batch-serve 1 "end")': "internal",
    }
    if GIMP3:  # which stops at the first error, and takes that one for a language
        del cases['(plug-in-cuda-batch-serve 1 "end")']
        errors = [batch.script_fu(case, status=70) for case in cases]
    else:
        errors = batch.script_fu(*cases).split("batch command experienced")[1:]
    assert len(errors) == len(cases)
    for error, expected in zip(errors, cases.values()):
        assert expected in error
    assert not (batch / "out").exists()


def test_plug_in_found_through_the_callers_gimprc(batch):
    write(batch / "a.png", noise())
    elsewhere = batch / "my plug-ins"
    (batch.profile / "plug-ins").rename(elsewhere)
    gimprc = batch / "gimprc"
    gimprc.write_text(f'(plug-in-path "{elsewhere}:${{gimp_plug_in_dir}}/plug-ins")')
    assert "done 1 failed 0" in batch.script_fu(call(INVERT, "a.png"), options=["-g", gimprc])


def test_cancel_leaves_nothing(batch):
    (batch / "a.faulty").write_text("stall")
    argv = console_with(call(INVERT, "a.faulty"))
    with subprocess.Popen(argv, cwd=batch.work, env=batch.env, stderr=subprocess.DEVNULL) as gimp:
        wait_for((batch / "a.faulty.reached").exists)
        (caller,) = [
            pid
            for pid, name in batch.processes().items()
            if name == "gimp-cuda" and os.getsid(pid) == os.getsid(gimp.pid)
        ]
        os.kill(caller, signal.SIGKILL)
    wait_for(lambda: not batch.processes())
    assert batch.files("out") == []
