"""The worker's host code and the choice of back end, on the stand-in CUDA runtime."""

import functools
import os
import subprocess

import numpy as np
import pytest

import oracle
from accuracy import assert_close, check, stated_bound
from harness import STANDIN, has_card, wait_until, write_controls
from marks import MODES, needs_root, needs_standin, needs_unified
from pictures import scene
from recipes import RECIPES
from rig import OVERLAPPED_ROWS, Rig

pytestmark = needs_standin

# With its result it takes more than a megabyte, so the least budget cuts it into bands.
TALL = ((scene(400, 90, 4) * 256.0 + 128.5) / 65536).astype("float32")
SMALL = scene(40, 50)


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    """Its workers soon exit by themselves, which is when the stand-in looks for leaks."""
    with Rig(tmp_path_factory.mktemp("standin"), {"GIMP_CUDA_IDLE_SECONDS": 1}) as running:
        yield running


@functools.cache
def wanted(recipe):
    return oracle.apply(TALL, recipe)


def check_recipe(rig, recipe):
    assert_close(rig.filter(TALL, recipe), wanted(recipe), stated_bound(recipe))


def check_histogram(rig):
    with rig.new_layer(TALL) as layer:
        np.testing.assert_allclose(
            layer.histogram(64)[0], oracle.histogram(TALL, 64)[0], rtol=1e-5, atol=1e-3
        )


def assert_clean_exit(rig):
    wait_until(lambda: not rig.workers())
    assert rig.logged("exit") and not rig.logged("violation")


@pytest.mark.parametrize(
    "mistake, concurrent, words",
    [
        ("none", 0, None),
        ("touch-managed", 1, None),
        ("touch-managed", 0, "touched managed memory while a kernel was in flight"),
        ("touch-device", 1, "touched device memory"),
        ("read-early", 1, "read a download before synchronising"),
        ("copy-from-stack", 1, "an asynchronous copy from the stack"),
        ("oversubscribe", 1, "oversubscription"),
        ("leak", 1, "leak: 1 allocations"),
    ],
)
def test_the_standin_catches_each_mistake(tmp_path, mistake, concurrent, words):
    write_controls(tmp_path / "control", concurrent=concurrent)
    result = subprocess.run(
        [STANDIN.with_name("misuse"), mistake],
        capture_output=True,
        text=True,
        env={**os.environ, "GC_STANDIN_CONTROL": str(tmp_path / "control")},
        timeout=60,
    )
    if words:
        assert result.returncode == 70 and words in result.stderr
    else:
        assert result.returncode == 0 and "violation" not in result.stderr


@pytest.mark.parametrize("concurrent", [1, 0])
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.slow
def test_every_filter_whole_and_in_bands(rig, mode, concurrent):
    rig.card(concurrent=concurrent)
    checks = [functools.partial(check_recipe, rig, recipe) for recipe in RECIPES.values()]
    for work in (*checks, functools.partial(check_histogram, rig)):
        rig.settings("cuda", mode)
        work()
        rig.in_least_memory(work, backend="cuda", memory=mode)
    rig.settings("cuda", mode)
    check(rig, scene(OVERLAPPED_ROWS, 5), "stretch convolve kernel=sharpen motion-blur length=2")
    assert_clean_exit(rig)
    assert bool(rig.logged("managed")) == (mode == "unified")


@pytest.mark.parametrize("recipe", ["gaussian-blur sigma=5", "stretch clahe gaussian-blur sigma=5"])
def test_each_pixel_is_uploaded_once(rig, recipe):
    """Eight of them fill a row on the card."""
    pixels = scene(OVERLAPPED_ROWS, 8, 4)
    rig.card(log_uploads=1)
    rig.settings("cuda", "explicit")
    rig.filter(pixels, recipe)
    assert pixels.nbytes <= sum(map(int, rig.logged("uploaded"))) < pixels.nbytes + 2048


@needs_unified
def test_one_worker_changes_between_the_modes(rig):
    rig.card(concurrent=0)
    for mode in ("unified", "explicit") * 2:
        rig.settings("cuda", mode)
        check(rig, SMALL, "motion-blur kind=zoom")
    assert_clean_exit(rig)


@pytest.mark.parametrize(
    "shared_kb, mode",
    [(48, "explicit"), (64, "explicit"), pytest.param(99, "unified", marks=needs_unified)],
)
def test_a_small_card_gives_the_same_pixels(rig, shared_kb, mode):
    rig.card(shared_bytes=shared_kb << 10, memory_mb=16, texture_side=64, processors=1)
    rig.settings("cuda", mode)
    for recipe in (*RECIPES.values(), "motion-blur kind=spin", "surface-blur radius=6"):
        check_recipe(rig, recipe)
    check_histogram(rig)
    for recipe in (
        "median radius=30",
        "surface-blur radius=30",
        "denoise patch=15 search=31 strength=0.05",
    ):
        check(rig, scene(9, 12, 4, "uint16"), recipe)
    assert_clean_exit(rig)


def assert_falls_back(rig, reason, is_news):
    before = len(rig.notices())
    rig.settings("cuda")
    with rig.refusing(SMALL, f"set to cuda.*{reason}") as layer:
        layer.apply("desaturate")
    rig.settings("auto")
    for recipe in ("desaturate", "stretch gaussian-blur"):
        check(rig, SMALL, recipe)
    assert rig.notices()[before:] == [reason] * is_news
    info = rig.info()
    assert (info["backend"], info["reason"]) == ("cpu", reason) and info["advice"]


@pytest.mark.parametrize(
    "card, reason",
    [
        ({"driver": 0}, "no driver found"),
        ({"driver": 10020}, "driver too old"),
        ({"devices": 0}, "no device found"),
        ({"no_code": 1}, "not built for this card"),
        ({"fail_call": "cudaSetDevice", "fail_with": "memory"}, "cudaSetDevice: out of memory"),
    ],
)
def test_no_gpu_means_the_cpu_and_one_notice(rig, card, reason):
    """A machine without a card is told nothing."""
    rig.card(**card)
    assert_falls_back(rig, reason, has_card() or not reason.startswith("no "))


def test_a_missing_worker_means_the_cpu_and_one_notice(rig):
    rig.card()
    rig.worker_file.unlink()
    try:
        assert_falls_back(rig, "the GPU worker is missing", has_card())
    finally:
        rig.worker_file.symlink_to(STANDIN)


def test_a_worker_that_lacks_a_library_says_which(rig):
    rig.card()
    rig.worker_file.unlink()
    rig.worker_file.write_bytes(STANDIN.read_bytes().replace(b"libgio-2.0.so", b"libgone-20.so"))
    rig.worker_file.chmod(0o755)
    try:
        rig.settings("cuda")
        with rig.refusing(SMALL, "the GPU worker cannot start: .*libgone-20.so") as layer:
            layer.apply("desaturate")
    finally:
        rig.worker_file.unlink()
        rig.worker_file.symlink_to(STANDIN)


@pytest.mark.parametrize("card", [{"texture_alignment": 1 << 20}, {"pitch_alignment": 4096}])
def test_textures_keep_to_the_cards_alignment(rig, card):
    rig.card(**card)
    rig.settings("cuda")
    check(rig, SMALL, "gaussian-blur motion-blur kind=spin")
    assert not rig.logged("violation")


@needs_root
def test_a_card_without_a_driver_gets_its_notice(tmp_path):
    """GIMP runs where the PCI bus is a folder of ours."""
    (tmp_path / "bus/0000:01:00.0").mkdir(parents=True)
    (tmp_path / "bus/0000:01:00.0/vendor").write_text("0x10de\n")
    (tmp_path / "bus/0000:01:00.0/class").write_text("0x030000\n")
    script = f'mount --bind {tmp_path}/bus /sys/bus/pci/devices && exec gimp-console -i -d -f "$@"'
    with Rig(tmp_path, command=("unshare", "--mount", "sh", "-c", script, "sh")) as rig:
        rig.card(driver=0)
        assert_falls_back(rig, "no driver found", True)
