"""Faults of the card, the worker, the plug-in and GIMP. Each ends with the right pixels, or with an
error and the layer untouched, and the next call works."""

import itertools
import os
import random
import shutil
import signal
import socket
import time
from pathlib import Path

import numpy as np
import pytest

import oracle
from accuracy import assert_close, check, stated_bound
from harness import GIMP3, NONINTERACTIVE, STANDIN, PdbError, wait_until
from marks import MODES, gimp2_only, needs_standin, needs_unified
from pictures import noise, scene
from rig import OVERLAPPED_ROWS, Rig

pytestmark = needs_standin

# Two passes, with counters, tables and a texture.
RECIPE = "stretch convolve kernel='1 2 1; 2 4 2' motion-blur kind=zoom length=3"
PIXELS = scene(24, 40, 4)
WANTED = oracle.apply(PIXELS, RECIPE)
# In several bands under a budget of 1 MB, so that a fault can come when some are already written.
BANDED = noise(640, 100, 4, "float32")
INVERT = "convolve kernel=-1 space=perceptual"
INVERTED = oracle.apply(BANDED, INVERT)
# Hours of work.
ENDLESS = " ".join(["deconvolve sigma=3 iterations=1000"] * 40)


@pytest.fixture(scope="module")
def shared_rig(tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("faults")) as running:
        running.timeout = 120
        yield running


@pytest.fixture
def rig(shared_rig):
    shared_rig.card()
    shared_rig.settings("cuda")
    yield shared_rig
    assert not shared_rig.logged("violation")


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    """On a busy machine it may give up on a healthy worker too, and its tests allow for that."""
    with Rig(tmp_path_factory.mktemp("impatient"), {"GIMP_CUDA_TIMEOUT_MS": 200}) as running:
        running.timeout = 120
        yield running
        running.card()


def assert_works(rig):
    assert_close(rig.filter(PIXELS, RECIPE), WANTED, stated_bound(RECIPE))


def assert_inverts(rig):
    assert_close(rig.filter(BANDED, INVERT), INVERTED)


def fail_each_call(rig, work):
    """Returns the names of the calls that failed. One that is not checked leaves wrong pixels.

    They are counted by name, because the number of polls between them varies."""
    rig.card(log_calls=1)
    work(rig)
    if not GIMP3:  # whose operations stay connected
        wait_until(lambda: "cudaStreamDestroy" in rig.logged("called"))  # a client's last call
    failed = []
    for name in rig.logged("called"):
        for n in itertools.count(1):
            rig.card(fail_call=name, fail_at=n, fail_with="once", fail_workers=1)
            work(rig)
            if not rig.logged("failed"):
                rig.info()
            assert not rig.logged("violation"), (name, n)
            if not rig.logged("failed"):
                break
            failed.append(name)
    return failed


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.slow
def test_every_cuda_call_fails_in_turn(rig, mode):
    if GIMP3 and mode == "unified":
        pytest.skip("in GIMP 3, the operations give up that mode for good at its first failure")
    rig.settings("cuda", mode)
    names = fail_each_call(rig, assert_works)
    assert {
        "cudaSetDevice",
        "cudaLaunchKernel",
        "cudaCreateTextureObject",
        "cudaEventQuery",
        "cudaMemcpy2DAsync",
        "cudaMalloc" if mode == "explicit" else "cudaMallocManaged",
    } <= set(names)
    for name, how in itertools.product(sorted(set(names)), ("sticky", "memory")):
        rig.card(fail_call=name, fail_with=how, fail_workers=1)
        rig.settings("cuda" if how == "sticky" else "auto", mode)
        assert_works(rig)
        assert wait_until(lambda: rig.logged("failed")) == [name] and not rig.logged("violation")


@gimp2_only("an operation takes so narrow a layer in one band")
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.slow
def test_every_cuda_call_fails_in_turn_between_bands(rig, mode):
    pixels = noise(OVERLAPPED_ROWS, 1, 1)
    rig.settings("cuda", mode)
    names = fail_each_call(rig, lambda _: check(rig, pixels, INVERT))
    assert names.count("cudaLaunchKernel") >= 4


@pytest.mark.parametrize("mode", MODES)
def test_out_of_memory_retries_with_smaller_bands(rig, mode):
    rig.card(allocation_mb=1)
    rig.settings("cuda", mode)
    workers = rig.info() and rig.workers()
    assert_inverts(rig)
    assert rig.workers() == workers


@pytest.mark.parametrize("card", [{"allocation_mb": 0}, {"memory_mb": 0}])
@pytest.mark.parametrize("mode", MODES)
def test_a_card_without_room(rig, mode, card):
    rig.card(**card)
    rig.settings("cuda", mode)
    with rig.refusing(PIXELS, "MB on the card, which is not free") as layer:
        layer.apply(RECIPE)
    rig.settings("auto", mode)
    assert_works(rig)


def test_a_sticky_error_gets_a_new_worker_and_then_the_cpu(rig):
    reason = "cudaEventQuery: an illegal memory access was encountered"
    rig.card(fail_call="cudaEventQuery", fail_with="sticky")
    with rig.refusing(PIXELS, reason) as layer:
        layer.apply(RECIPE)
    assert len(rig.logged("failed")) == 2
    rig.settings("auto")
    assert_works(rig)
    assert len(rig.logged("failed")) == 4 and rig.notices()[-1] == reason
    rig.card()
    rig.settings("cuda")
    assert_works(rig)


def test_a_context_that_is_lost_between_calls(rig):
    # Nothing is freed until a job needs more room than the one before it.
    rig.card(fail_call="cudaFree", fail_with="sticky", fail_workers=1)
    check(rig, PIXELS, "desaturate")
    [first] = rig.workers()
    assert not rig.logged("failed")
    assert_inverts(rig)
    assert rig.logged("failed")
    wait_until(lambda: first not in rig.workers())


@pytest.mark.slow
def test_a_card_that_hangs(impatient):
    impatient.card(fail_call="cudaEventQuery", fail_with="hang")
    impatient.settings("auto")
    assert_works(impatient)
    assert impatient.notices()
    wait_until(lambda: not impatient.workers())


@pytest.mark.slow
def test_the_worker_is_killed_or_stopped_at_random(impatient):
    """Half of the rounds strike at a random CUDA call, and half at a random moment."""
    rig, rng, n_struck = impatient, random.Random(7), 0
    with rig.new_layer(BANDED) as layer:
        rig.call("gimp-image-undo-disable", layer.image)
        for number in range(200):
            backend, how = rng.choice(["auto", "cuda"]), rng.choice(["kill", "kill", "stop"])
            rig.settings(backend, budget=1)
            if number < 100:
                rig.card(fail_at=rng.randint(1, 70), fail_with=how, fail_workers=rng.randint(1, 2))
            layer.put(BANDED)
            rig.begin("plug-in-cuda-apply", NONINTERACTIVE, layer.image, layer.id, INVERT)
            if number >= 100:
                time.sleep(rng.uniform(0, 0.05))
                rig.signal_workers(signal.SIGKILL if how == "kill" else signal.SIGSTOP)
            try:
                rig.receive()
            except PdbError as error:
                assert backend == "cuda" and "GPU worker" in str(error), number
                assert np.array_equal(layer.get(), BANDED), number
            else:
                assert_close(layer.get(), INVERTED)
            assert not rig.logged("violation"), number
            n_struck += number < 100 and bool(rig.logged("failed"))
            if number == 99:
                rig.card()
    assert n_struck > 50
    rig.settings("auto")
    assert_works(rig)
    wait_until(lambda: len(rig.workers()) <= 1)


def test_a_worker_that_cannot_be_killed(impatient):
    """One that is stuck in the driver keeps its socket and says nothing, as this one does."""
    impatient.card()
    impatient.settings("auto")
    wait_until(lambda: not impatient.has_socket())
    with socket.socket(socket.AF_UNIX) as stuck:
        stuck.bind(impatient.address())
        stuck.listen(200)
        assert_works(impatient)
        stuck.setblocking(False)
        # A client tries twice. Beside an operation, a second one looks for the GPU.
        with pytest.raises(BlockingIOError):
            for _ in range(2 * (1 + GIMP3) + 1):
                stuck.accept()[0].close()
    assert "the GPU worker does not answer" in impatient.notices()


@gimp2_only("the operations keep the worker that they were loaded with")
def test_a_worker_of_an_older_build_is_replaced(rig):
    assert_works(rig)
    [old] = rig.workers()
    rig.worker_file.unlink()
    shutil.copy(STANDIN, rig.worker_file)
    assert_works(rig)
    wait_until(lambda: old not in rig.workers())
    assert len(rig.workers()) == 1


@pytest.mark.parametrize("content, mode", [(b"", 0o644), (b"#!/bin/sh\nexit 1\n", 0o755)])
def test_a_worker_that_cannot_run(rig, content, mode):
    rig.worker_file.unlink()
    rig.worker_file.write_bytes(content)
    rig.worker_file.chmod(mode)
    try:
        with rig.refusing(PIXELS, "worker") as layer:
            layer.apply(RECIPE)
        rig.settings("auto")
        assert_works(rig)
    finally:
        rig.worker_file.unlink()
        rig.worker_file.symlink_to(STANDIN)


def count_ticks(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11])


def begin_endless_job(rig, layer, on_card=True):
    """Returns the plug-in's process once the work is under way."""
    wait_until(lambda: not rig.processes("gimp-cuda"))
    rig.begin("plug-in-cuda-apply", NONINTERACTIVE, layer.image, layer.id, ENDLESS)
    busy = wait_until(rig.workers if on_card else lambda: rig.processes("gimp-cuda"))[0]
    start = count_ticks(busy)
    wait_until(lambda: count_ticks(busy) > start + 30)
    [plug_in] = rig.processes("gimp-cuda")
    return plug_in


@pytest.mark.parametrize(
    "backend, mode",
    [("cpu", "auto"), ("cuda", "explicit"), pytest.param("cuda", "unified", marks=needs_unified)],
)
@gimp2_only("GIMP merges the operation, and cannot be stopped")
def test_a_cancel_frees_the_worker(rig, backend, mode):
    rig.settings(backend, mode)
    workers = rig.info() and rig.workers()
    with rig.refusing(scene(200, 200), None) as layer:
        os.kill(begin_endless_job(rig, layer, backend == "cuda"), signal.SIGKILL)
        rig.receive()
    assert_works(rig)
    assert rig.workers() == workers


@pytest.mark.parametrize("when", ["quits", "is killed at rest", "is killed in a job"])
@pytest.mark.slow
def test_nothing_outlives_gimp(tmp_path, when):
    with Rig(tmp_path) as rig:
        rig.settings("cuda")
        assert_works(rig)
        assert rig.workers() and rig.has_socket()
        if when == "is killed in a job":
            begin_endless_job(rig, rig.new_layer(scene(200, 200)))
        if when != "quits":
            rig.process.kill()
            rig.process.wait()
            Path(f"/dev/shm/gimp-shm-{rig.process.pid}").unlink(missing_ok=True)  # GIMP's own
    wait_until(lambda: not rig.processes() and not rig.has_socket())
    assert not list(Path("/dev/shm").glob("*gimp-cuda*")) and not rig.logged("violation")
    assert rig.logged("exit") or when == "is killed in a job"


def test_the_worker_holds_nothing_of_gimps(rig):
    assert_works(rig)
    [worker] = rig.workers()

    def files():
        return sorted(
            os.readlink(fd).split(":")[0]
            for fd in Path(f"/proc/{worker}/fd").iterdir()
            if fd.exists()
        )

    # Its listener, its ring and, where the kernel has them, a descriptor that watches GIMP.
    # GIMP 3's operations stay connected.
    wait_until(
        lambda: [name for name in files() if name != "anon_inode"]
        == [*["/dev/null"] * 3, "/memfd", *["socket"] * (1 + GIMP3)]
    )
    assert os.readlink(f"/proc/{worker}/cwd") == "/" and os.getsid(worker) == worker


def test_an_idle_worker_exits_and_comes_back(tmp_path):
    with Rig(tmp_path, {"GIMP_CUDA_IDLE_SECONDS": 1}) as rig:
        rig.settings("cuda")
        assert_works(rig)
        wait_until(lambda: not rig.workers() and not rig.has_socket())
        assert rig.logged("exit") and not rig.logged("violation")
        assert_works(rig)
