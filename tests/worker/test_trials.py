"""The self-test's trials on the stand-in: what they cover, and that they can fail."""

import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import pytest

from cards import Card
from harness import BUILD, STANDIN
from marks import needs_standin, needs_unified

pytestmark = [needs_standin, pytest.mark.slow]

CHECKS = ["the CUDA kernels", "many bands", "a selection", "a kept layer", "a cancel"]
REAL_WORKER = BUILD / "gimp-cuda-worker"
# The probe; JPEG's kernels, which are checked on each file; and the versions of maps for one input
# where they have two, or for formats that a plane, which they write, never has.
UNREACHABLE = (
    r"^nothing\(|::jpeg_|quads_kernel<Gc(Deconvolve|LensBlur|MotionBlur|Unsharp),"
    r"|quads_kernel<.*&gc_(ball_subtract|opacity|denoise_join|denoise_photo|upscale|"
    r"deconvolve_finish)>"
    r"|gc_deconvolve_update, \(GcLayout\)0"
    # Those of cut-out need its model, and test_cut_out.py compares them with the CPU.
    r"|&gc_(sam|cut)[_>]|::(soften_rows|normalise_rows|multiply_tiles)\("
)


def agreeing(mode):
    return [f"{name}, {mode}: agrees with the CPU" for name in CHECKS]


def self_test(card, memory=None):
    with card.engine(memory) as engine:
        assert not engine.why_no_gpu()
        result = card.ask("self-test", engine, memory)
    assert not card.logged("violation")
    return result.returncode, result.stdout.splitlines()


def output(*command):
    return subprocess.check_output(command, text=True, errors="replace")


def plain(name):
    """The two compilers name a static function in a template's arguments differently."""
    return re.sub(r"&\((\w+)\(.*?\)\)", r"&\1", re.sub(r"_INTERNAL_\w+::", "", name))


def compiled_kernels():
    """The real worker registers each with the runtime by its name."""
    with tempfile.NamedTemporaryFile() as constants:
        output("objcopy", "-O", "binary", "-j", ".rodata", REAL_WORKER, constants.name)
        names = re.findall(rb"_Z\w+", Path(constants.name).read_bytes())
    return Counter(map(plain, output("c++filt", *names).splitlines()))


def launched_kernels(card):
    symbols = re.findall(r"^(\w+) \w (.*)", output("nm", "--defined-only", "-C", STANDIN), re.M)
    names = {int(address, 16): name for address, name in symbols}
    [base] = [address for address, name in names.items() if name == "gc_shared_memory"]
    addresses = {base + int(line.split()[0]) for line in card.logged("launched")}
    return Counter(plain(names[address]) for address in addresses)


def test_the_trials_launch_every_kernel(tmp_path):
    card = Card(tmp_path, log_launches=1, log_calls=1, log_uploads=1)
    status, lines = self_test(card, "explicit")
    assert status == 0 and lines == agreeing("explicit")
    assert "cudaMallocManaged" not in card.logged("called")
    compiled, launched = compiled_kernels(), launched_kernels(card)
    assert launched and not launched - compiled
    missed = [name for name in compiled - launched if not re.search(UNREACHABLE, name)]
    assert not missed, "\n".join(missed)
    # Three of the trials make pixels in six whole bands and a short one.
    assert sum(int(size) > 100_000 for size in card.logged("downloaded")) >= 3 * 6


@needs_unified
@pytest.mark.parametrize(
    "kind", [{"shared_bytes": 64 << 10}, {"shared_bytes": 99 << 10, "integrated": 1}]
)
def test_both_modes_pass_with_a_desktop_cards_shared_memory(tmp_path, kind):
    card = Card(tmp_path, **kind)
    assert self_test(card) == (0, agreeing("unified") + agreeing("explicit"))
    assert card.logged("managed")


@needs_unified
def test_each_check_can_fail(tmp_path):
    status, lines = self_test(Card(tmp_path, managed_corrupts=0x80))
    differing = [f"{name}, unified: DIFFERS from the CPU" for name in CHECKS]
    assert status == 1 and lines == [*differing, *agreeing("explicit"), "5 of 10 checks failed"]


@needs_unified
def test_a_fall_back_to_the_explicit_mode_is_no_pass(tmp_path):
    status, lines = self_test(Card(tmp_path, fail_call="cudaMemAdvise"))
    assert status == 1 and lines[5:] == [*agreeing("explicit"), "5 of 10 checks failed"]
    cause = "unified: while unified memory was in use, the GPU failed: cudaMemAdvise"
    assert all(cause in line for line in lines[:5])
