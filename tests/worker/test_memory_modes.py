"""The unified memory mode on the stand-in: its traffic, its check, and each way back to the
explicit mode. Every engine here is held to the GPU, so a fall-back to the CPU is an error."""

import re
import shutil
import subprocess

import pytest

from accuracy import check
from cards import Card
from harness import BUILD, STANDIN, wait_until
from marks import needs_standin, needs_unified
from pictures import scene
from rig import OVERLAPPED_ROWS, Rig

pytestmark = needs_standin

SMALL = scene(20, 30)
# Eight of its pixels fill a row on the card.
BANDED = scene(OVERLAPPED_ROWS, 8, 4)
BLUR = "convolve kernel='1; 2; 4'"
CHECKS_SOON = {"GIMP_CUDA_CHECK_SECONDS": 1}
UNCHECKED = "explicit", "unified memory has not been checked on this card yet"
PASSED = "unified", "unified memory passed its check on this card"
MANAGED_CALLS = {"cudaMallocManaged", "cudaMemAdvise", "cudaMemPrefetchAsync"}
WITHOUT_UNIFIED = BUILD / "tests/standin/no-unified/gimp-cuda-worker"


def verdict_files(card):
    return list(card.folder.glob("cache/gimp-cuda/*.ini"))


def await_verdict(card):
    def is_final():
        return any("verdict=unfinished" not in path.read_text() for path in verdict_files(card))

    wait_until(is_final, 400)


def faults(card):
    return card.logged("faulted to the card") + card.logged("faulted to the host")


@needs_unified
@pytest.mark.parametrize("recipe", [BLUR, f"stretch {BLUR}"])
@pytest.mark.parametrize("concurrent", [1, 0])
def test_a_discrete_card_copies_each_pixel_once_and_migrates_none(tmp_path, concurrent, recipe):
    card = Card(tmp_path, concurrent=concurrent, log_uploads=1)
    with card.engine("unified") as engine:
        check(engine, BANDED, recipe)
    card.assert_clean_exit()
    for copied in ("uploaded", "downloaded"):
        assert BANDED.nbytes <= card.total(copied) < BANDED.nbytes + 2048
    # Each allocation goes to the card once, and stays. Without prefetches, clearing it does that.
    placed = card.logged("prefetched to the card") if concurrent else faults(card)
    assert placed and placed == card.logged("managed")
    assert len(faults(card)) == (0 if concurrent else len(placed))
    assert not card.logged("prefetched to the host") and not card.logged("faulted to the host")


@needs_unified
def test_memory_that_was_pushed_off_the_card_is_prefetched_again(tmp_path):
    card = Card(tmp_path, evicts=1)
    with card.engine("unified") as engine:
        for recipe in (BLUR, f"stretch {BLUR}", BLUR):
            check(engine, SMALL, recipe)
    card.assert_clean_exit()
    assert card.logged("evicted to the host") and not faults(card)


@needs_unified
def test_memory_that_was_pushed_off_the_card_does_not_count_as_room(tmp_path):
    card = Card(tmp_path, evicts=1, leaves_mb=2)
    pixels = scene(500, 1000, 4, "float32")
    with card.engine("unified") as engine:
        check(engine, pixels, "invert")
        assert card.total("prefetched to the card") > 8 << 20
        (card.folder / "log").write_text("")
        check(engine, pixels, BLUR)
        assert 0 < card.total("prefetched to the card") <= 2 << 20 and not faults(card)


@needs_unified
@pytest.mark.parametrize("kind", [{"integrated": 1, "concurrent": 0}, {"host_page_tables": 1}])
def test_shared_memory_is_used_in_place(tmp_path, kind):
    card = Card(tmp_path, log_uploads=1, **kind)
    with card.engine("unified") as engine:
        check(engine, BANDED, BLUR)
        assert 0 < card.total("managed") < BANDED.nbytes / 100
        engine.pixels_read()
        check(engine, BANDED, f"stretch {BLUR}")
        assert engine.pixels_read() == OVERLAPPED_ROWS * 8
    card.assert_clean_exit()
    assert not card.logged("uploaded") and not card.logged("downloaded")
    assert not card.logged("faulted to the host")


@needs_unified
def test_in_place_the_rows_that_two_bands_share_come_from_the_plug_in(tmp_path):
    """It reads a row of GIMP's tiles once, and otherwise leaves it to the card to copy them."""
    with Rig(tmp_path) as rig:
        rig.card(integrated=1, log_uploads=1)
        rig.settings("cuda", "unified")
        check(rig, BANDED, BLUR)
        assert rig.logged("managed") and not rig.logged("uploaded") and not rig.logged("violation")


@needs_unified
def test_a_ring_that_cannot_be_pinned_is_copied(tmp_path):
    card = Card(tmp_path, integrated=1, pinning=0)
    with card.engine("unified") as engine:
        check(engine, BANDED, BLUR)
    card.assert_clean_exit()
    assert card.total("managed") > BANDED.nbytes


@needs_unified
@pytest.mark.parametrize(
    "call, how, kind",
    [
        ("cudaMallocManaged", "once", {}),
        ("cudaMallocManaged", "kill", {}),
        ("cudaMemAdvise", "once", {}),
        ("cudaMemPrefetchAsync", "sticky", {}),
        ("cudaMemsetAsync", "once", {"concurrent": 0, "integrated": 1}),
        ("cudaHostGetDevicePointer", "once", {"integrated": 1}),
    ],
)
def test_a_failure_of_the_unified_mode_goes_to_the_explicit_one(tmp_path, call, how, kind):
    """The call fails in every worker that makes it."""
    card = Card(tmp_path, fail_call=call, fail_with=how, **kind)
    with card.engine("unified") as engine:
        check(engine, SMALL, BLUR)
        check(engine, SMALL, "desaturate")
        mode, reason = card.mode(engine)
        assert "has failed before" in card.mode(engine, "unified")[1]
    assert card.logged("failed") == [call] and not card.logged("violation")
    assert mode == "explicit" and reason.startswith(
        "while unified memory was in use, the GPU failed"
    )
    assert ("stopped unexpectedly" if how == "kill" else call) in reason


@needs_unified
def test_a_lack_of_managed_memory_goes_to_the_explicit_mode_and_is_no_verdict(tmp_path):
    card = Card(tmp_path, managed_allocation_mb=0)
    with card.engine("unified") as engine:
        check(engine, SMALL, BLUR)
        assert card.logged("managed") and card.mode(engine) == UNCHECKED
    card.assert_clean_exit()


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    """A card that has been through the check, and what was seen before and after. Its unified
    mode is a little slower."""
    card = Card(
        tmp_path_factory.mktemp("checked"), env=CHECKS_SOON, processors=1, managed_percent=114
    )
    with card.engine() as engine:
        before = card.mode(engine)
        check(engine, SMALL, BLUR)
        first_job = card.logged("managed")
        await_verdict(card)
        wait_until(lambda: not card.processes("gimp-cuda-check"))
        assert not card.logged("violation") and not faults(card)
        card.change()
        check(engine, SMALL, "desaturate")
        card.seen = before, first_job, card.logged("managed"), card.mode(engine)
    card.assert_clean_exit()
    return card


@pytest.fixture
def passed(checked, tmp_path):
    shutil.copytree(checked.folder / "cache", tmp_path / "cache")
    return Card(tmp_path)


@needs_unified
@pytest.mark.slow
def test_auto_starts_explicit_and_moves_to_unified_after_the_check(checked):
    before, first_job, later_job, after = checked.seen
    assert (before, after) == (UNCHECKED, PASSED) and later_job and not first_job


@needs_unified
@pytest.mark.slow
def test_the_verdict_is_for_one_card_driver_and_build(passed):
    for controls, wanted in (
        ({}, PASSED),
        ({"uuid": 7}, UNCHECKED),
        ({"driver": 99000}, UNCHECKED),
    ):
        passed.change(**controls)
        with passed.engine() as engine:
            check(engine, SMALL, BLUR)
            assert passed.mode(engine) == wanted
        passed.assert_clean_exit()
        assert bool(passed.logged("managed")) == (wanted == PASSED)
    passed.change()
    passed.worker = passed.folder / STANDIN.name
    shutil.copy(STANDIN, passed.worker)
    with passed.engine() as engine:
        assert passed.mode(engine) == UNCHECKED


@needs_unified
@pytest.mark.slow
def test_a_failure_after_the_check_is_remembered(passed):
    passed.change(fail_call="cudaLaunchKernel", fail_with="sticky", fail_workers=1)
    with passed.engine() as engine:
        check(engine, SMALL, BLUR)
    assert passed.logged("managed") and passed.logged("failed")
    passed.change()
    with passed.engine() as engine:
        check(engine, SMALL, BLUR)
        mode, reason = passed.mode(engine)
    assert mode == "explicit" and "failed: cudaLaunchKernel" in reason
    assert not passed.logged("managed")


@needs_unified
@pytest.mark.slow
def test_the_explicit_setting_wins_over_the_verdict(passed):
    with passed.engine("explicit") as engine:
        check(engine, SMALL, BLUR)
        assert passed.mode(engine, "explicit") == ("explicit", "the memory mode is set to explicit")
    assert not passed.logged("managed")


@needs_unified
@pytest.mark.parametrize(
    "controls, words",
    [
        ({"managed_corrupts": 1}, "gave other results in its check: desaturate"),
        ({"managed_percent": 116}, "took 1.16 times as long"),
        ({"managed_kernel_percent": 300}, "times as long"),
        ({"prefetch_percent": 100}, "times as long"),
        ({"fail_call": "cudaMemAdvise"}, "failed: cudaMemAdvise"),
        ({"fail_call": "cudaMallocManaged", "fail_with": "kill"}, "failed: Killed"),
        pytest.param(
            {"fail_call": "cudaMallocManaged", "fail_with": "hang"},
            "took too long",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_failed_check_leaves_the_explicit_mode(tmp_path, controls, words):
    limit = {"GIMP_CUDA_TIMEOUT_MS": 2000} if "too long" in words else {}
    card = Card(tmp_path, env=CHECKS_SOON | limit, processors=1, **controls)
    with card.engine() as engine:
        check(engine, SMALL, BLUR)
        workers = engine.workers()
        await_verdict(card)
        wait_until(lambda: not card.processes("gimp-cuda-check"))
        card.change()
        check(engine, SMALL, "desaturate")
        mode, reason = card.mode(engine)
        assert engine.workers() == workers
    assert mode == "explicit" and words in reason and not card.logged("managed")


@needs_unified
def test_work_stops_the_check_and_so_does_the_workers_exit(tmp_path):
    card = Card(tmp_path, env=CHECKS_SOON, fail_call="cudaMallocManaged", fail_with="hang")
    with card.engine() as engine:
        check(engine, SMALL, BLUR)
        [first] = wait_until(lambda: card.processes("gimp-cuda-check"))
        assert "verdict=unfinished" in verdict_files(card)[0].read_text()
        check(engine, SMALL, "desaturate")
        wait_until(lambda: first not in card.processes())
        wait_until(lambda: card.processes("gimp-cuda-check"))
    card.assert_clean_exit()
    assert not verdict_files(card)


def work_and_idle(card, *settings):
    """Jobs under each setting, the first of which starts the worker, and then a pause in which a
    check would start. The worker leaves at the end of that."""
    card.env |= CHECKS_SOON | {"GIMP_CUDA_IDLE_SECONDS": 4}
    with card.engine(settings[0]) as first:
        for memory in settings:
            with card.engine(memory, beside=first) as engine:
                check(engine, SMALL, BLUR)
                mode = card.mode(first, memory)
        wait_until(lambda: not first.workers())
    card.assert_clean_exit()
    assert "cudaMalloc" in card.logged("called")
    return mode, MANAGED_CALLS & set(card.logged("called"))


@needs_unified
def test_such_a_pause_is_long_enough_for_a_check(tmp_path):
    """Without this, the tests that follow could pass for lack of time."""
    card = Card(tmp_path, log_calls=1, managed_corrupts=1)
    assert work_and_idle(card, "auto")[1] == MANAGED_CALLS


@needs_unified
def test_the_variable_alone_prevents_every_managed_call(tmp_path):
    """Even for a client that asks for the unified mode, as the self-test could."""
    mode, calls = work_and_idle(Card(tmp_path, log_calls=1), "explicit", "auto", "unified")
    assert mode == ("explicit", "the memory mode is set to explicit") and not calls


def test_the_build_option_alone_prevents_every_managed_call(tmp_path):
    mode, calls = work_and_idle(Card(tmp_path, WITHOUT_UNIFIED, log_calls=1), "auto", "unified")
    assert mode == ("explicit", "built without unified memory") and not calls


def test_the_build_option_leaves_out_the_only_file_with_managed_calls():
    def symbols(*arguments):
        return subprocess.check_output(["nm", *arguments], text=True)

    calls = symbols("-A", "-u", BUILD / "libworker.a", *BUILD.glob("cuda/*/*.o"))
    callers = re.findall(r"^(.*): +U cuda\w*(?:Managed|Advise|Prefetch|Attach)", calls, re.M)
    assert all(caller.endswith("memory-unified.o") for caller in callers)
    assert bool(callers) == ("gc_memory_allocate_managed" in symbols(STANDIN))
    assert "gc_memory_allocate_managed" not in symbols(WITHOUT_UNIFIED)


@needs_unified
def test_a_card_without_managed_memory_is_never_asked_for_it(tmp_path):
    mode, calls = work_and_idle(Card(tmp_path, log_calls=1, managed=0), "auto", "unified")
    assert mode == ("explicit", "this card has no unified memory") and not calls


@needs_unified
def test_auto_leaves_managed_memory_alone_where_it_cannot_be_paged(tmp_path):
    """As under WSL2."""
    mode, calls = work_and_idle(Card(tmp_path, log_calls=1, concurrent=0), "auto")
    assert mode[0] == "explicit" and "limited" in mode[1] and not calls


@needs_unified
def test_no_check_runs_whose_verdict_could_not_be_kept(tmp_path):
    (tmp_path / "cache").write_text("not a folder")
    assert work_and_idle(Card(tmp_path, log_calls=1), "auto") == (UNCHECKED, set())
