"""Where cores are idle, a call waits for GIMP's tiles without sleeping: see plugin/gimp2/pipe.h."""

import re

import numpy as np

from accuracy import check
from batching import COMMAND, INVERT, noise, read, write
from harness import MANY_CORES, Gimp
from marks import gimp2_only, needs_strace
from pictures import scene

pytestmark = [needs_strace, gimp2_only("no call spins")]


def tracer(path):
    return "strace", "-f", "--seccomp-bpf", "--trace=fcntl", "-Y", "-o", path


def count_spins(path):
    """How often the plug-in made a pipe stop blocking, and block again."""
    calls = re.findall(r"<gimp-cuda> fcntl\(\d+, F_SETFL, O_RDONLY([|\w]*)", path.read_text())
    return calls.count("|O_NONBLOCK"), calls.count("")


def test_a_call_spins_and_gets_the_right_pixels(tmp_path):
    command = (*tracer(tmp_path / "trace"), "gimp-console", "-i", "-d", "-f")
    with Gimp(tmp_path, MANY_CORES, command=command) as gimp:
        check(gimp, scene(200, 300), "stretch gaussian-blur")
    begun, ended = count_spins(tmp_path / "trace")
    assert begun == ended > 0


def test_a_batch_never_spins(batch):
    pixels = write(batch / "a.png", noise())
    command = COMMAND, "--via", "gimp", "-r", INVERT, "-o", "out", "a.png"
    batch.execute(*tracer("trace"), *command, env=MANY_CORES)
    assert np.array_equal(read(batch / "out/a.png"), 255 - pixels)
    assert "<gimp-cuda> " in (batch / "trace").read_text()
    assert count_spins(batch / "trace") == (0, 0)
