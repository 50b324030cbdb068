"""A renderer is prepared once and renders many rectangles, beside other engines on one worker."""

import random
import select
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import oracle
from accuracy import assert_close, check, expected, stated_bound
from driver import Engine, EngineError
from harness import STANDIN, wait_until, write_controls
from marks import MODES, needs_standin
from pictures import noise, random_kernel, scene, to_unit
from recipes import RECIPES
from registry import examples, list_filters

INVERT = "convolve kernel=-1 space=perceptual"
# Hours of work, in one band.
ENDLESS = " ".join(["deconvolve sigma=3 iterations=1000"] * 40)


@pytest.mark.parametrize("name", RECIPES)
def test_rectangles_of_any_shape_in_any_order(engine, name):
    pixels, recipe, rng = scene(170, 290, 4), RECIPES[name], random.Random(name)
    wanted = expected(pixels, recipe)
    engine.load(pixels)
    engine.prepare(recipe)
    for width, height in ((16, 16), (5, 140), (280, 1), (1, 1), (128, 128), (150, 30)):
        x, y = rng.randint(0, 290 - width), rng.randint(0, 170 - height)
        assert_close(
            engine.render(x, y, width, height),
            wanted[y : y + height, x : x + width],
            stated_bound(recipe),
        )


@pytest.mark.parametrize("name", examples())
def test_the_cpu_works_on_packed_rows_where_they_lie(engines, name):
    """They have no padding that a loop could run into."""
    recipe = examples()[name] + " border=wrap" * ("border" in str(list_filters()[name]))
    with Engine({"GIMP_CUDA_BACKEND": "cpu"}) as packed:
        packed.call("packed", 1)
        for channels, dtype in ((3, "uint8"), (1, "uint16"), (4, "float32"), (2, "float64")):
            pixels = scene(213, 251, channels, dtype)
            wanted = engines("cpu", 0).filter(pixels, recipe)
            assert np.array_equal(packed.filter(pixels, recipe), wanted)
            assert_close(packed.render(5, 3, 31, 20), to_unit(wanted[3:23, 5:36]), 1e-3)
        assert packed.pixels_read() == 0


@pytest.mark.parametrize("recipe", ["gaussian-blur", "stretch clip=20 gaussian-blur"])
def test_it_follows_its_source(engine, recipe):
    """Other pixels, then another size and format."""
    engine.load(scene(40, 50))
    engine.prepare(recipe)
    for pixels in (scene(40, 50), scene(40, 50, seed=1) // 2, scene(70, 30, 2, "uint16")):
        engine.load(pixels)
        assert_close(engine.render(), oracle.apply(pixels, recipe))


def test_it_measures_once_for_each_generation(engine):
    pixels = scene(100, 120)
    for _ in range(2):
        engine.load(pixels)
        engine.pixels_read()
        for clip in (1, 5, 20):
            engine.prepare(f"stretch clip={clip}")
            wanted = oracle.apply(pixels, f"stretch clip={clip}")
            assert_close(engine.render(0, 0, 10, 10), wanted[:10, :10])
            assert_close(engine.render(50, 50, 10, 10), wanted[50:60, 50:60])
        assert 100 * 120 <= engine.pixels_read() <= 100 * 120 + 6 * 10 * 10


def test_a_measurement_depends_on_what_a_kernel_file_holds(engine, tmp_path):
    pixels, path = noise(40, 50) // 2, tmp_path / "kernel.txt"
    engine.load(pixels)
    results = []
    for kernel in ("1", "1 1 1 1 1"):
        path.write_text(kernel)
        engine.prepare(f"convolve file='{path}' stretch")
        results.append(engine.render())
    assert np.array_equal(results[1], engine.filter(pixels, "convolve kernel='1 1 1 1 1' stretch"))
    assert not np.array_equal(*results)


@pytest.mark.parametrize(
    "reads, writes, what", [(0, -1, "source"), (2, -1, "source"), (-1, 1, "sink")]
)
def test_a_source_or_a_sink_that_fails_ends_the_call(engine_in, reads, writes, what):
    """It fails only once, so a retry or a fall-back would hide it."""
    engine, pixels = engine_in(1), noise(640, 100, 4, "float32")
    engine.call("fail-after", reads, writes)
    with pytest.raises(EngineError, match=f"^the {what} failed$"):
        engine.filter(pixels, INVERT)
    assert_close(engine.render(), oracle.apply(pixels, INVERT))


def begin_endless_job(engine):
    engine.load(scene(64, 64))
    engine.prepare(ENDLESS)
    engine.pixels_read()
    engine.send("render", 0, 0, 64, 64)


@pytest.mark.parametrize("backend", ["standin", "cuda"], indirect=True)
def test_short_jobs_are_answered_during_a_long_one(backend):
    with Engine(**backend) as short:
        check(short, scene(20, 30), "desaturate")
        with Engine(**backend, beside=short) as long:
            begin_endless_job(long)
            for name in ("convolve", "gaussian-blur", "stretch", "motion-blur") * 2:
                check(short, scene(20, 30), RECIPES[name])
            assert not select.select([long.process.stdout], [], [], 0)[0]
        check(short, scene(20, 30), "convolve kernel=emboss")
        assert len(short.workers()) == 1


def filter_side_by_side(first, options, shape, recipes):
    """Each recipe has an engine of its own, all on the first one's worker."""

    def work(seed, recipe):
        pixels = noise(*shape, seed=seed)
        wanted = oracle.apply(pixels, recipe)
        with Engine(**options, beside=first) as engine:
            for _ in range(3):
                assert_close(engine.filter(pixels, recipe), wanted)

    with ThreadPoolExecutor(len(recipes)) as threads:
        list(threads.map(work, range(len(recipes)), recipes))
    assert len(first.workers()) == 1


@pytest.mark.parametrize("backend", ["standin", "cuda"], indirect=True)
def test_jobs_that_run_at_once_keep_their_own_weights(backend):
    shape = (150, 200) if backend.get("worker") == STANDIN else (1300, 1900)
    recipes = [f"convolve kernel={random_kernel(5, 5, seed=seed)}" for seed in range(4)]
    with Engine(**backend) as first:
        filter_side_by_side(first, backend, shape, [*recipes, "gaussian-blur", "equalize"])


def on_standin(folder, env=None, **controls):
    """An Engine's options."""
    write_controls(folder / "control", log=folder / "log", **controls)
    (folder / "log").touch()
    return {
        "worker": STANDIN,
        "env": {
            "GIMP_CUDA_BACKEND": "cuda",
            "GC_STANDIN_CONTROL": folder / "control",
            **(env or {}),
        },
    }


@needs_standin
@pytest.mark.parametrize("concurrent", [0, 1])
@pytest.mark.parametrize("mode", MODES)
def test_jobs_share_a_card_in_each_memory_mode(tmp_path, mode, concurrent):
    options = on_standin(tmp_path, {"GIMP_CUDA_MEMORY": mode}, concurrent=concurrent)
    with Engine(**options) as first:
        filter_side_by_side(
            first,
            options,
            (90, 100),
            [RECIPES[name] for name in ("deconvolve", "motion-blur", "clahe")],
        )
    wait_until(lambda: not first.workers())
    assert (
        "exit" in (tmp_path / "log").read_text()
        and "violation" not in (tmp_path / "log").read_text()
    )


@needs_standin
def test_a_job_waits_for_memory_that_another_holds(tmp_path):
    """The card has room for either, but not for both."""
    options, pixels = on_standin(tmp_path, memory_mb=3), noise(128, 128, 4, "float32")
    with Engine(**options) as waiting:
        assert not waiting.why_no_gpu()
        with Engine(**options, beside=waiting) as holding:
            holding.load(pixels)
            holding.prepare("deconvolve sigma=3 iterations=1000")
            holding.send("render", 0, 0, 128, 128)
            waiting.load(pixels)
            waiting.prepare("deconvolve iterations=1")
            assert not select.select([holding.process.stdout], [], [], 1)[0]
            waiting.send("render", 0, 0, 128, 128)
            assert not select.select([waiting.process.stdout], [], [], 1)[0]
        result = np.frombuffer(waiting.receive(), "float32").reshape(pixels.shape)
    assert_close(result, oracle.apply(pixels, "deconvolve iterations=1"))


@needs_standin
def test_a_warm_call_plans_nothing(tmp_path):
    """A second plan would meet the call that is set to fail."""
    options = on_standin(tmp_path, fail_call="cudaMemGetInfo", fail_at=3, fail_with="sticky")
    pixels, recipe = scene(100, 100), RECIPES["convolve-fft"]
    with Engine(**options) as engine:
        engine.load(pixels)
        engine.prepare(recipe)
        for corner in (0, 30, 60):
            assert_close(
                engine.render(corner, corner, 40, 40),
                expected(pixels, recipe)[corner : corner + 40, corner : corner + 40],
            )
        assert "failed" not in (tmp_path / "log").read_text()
        engine.render()
        assert "failed" in (tmp_path / "log").read_text()


@needs_standin
def test_a_worker_that_has_left_is_no_fault(tmp_path):
    """It exits when idle, whoever is connected. Its successor may then still fail once."""
    options = on_standin(tmp_path, {"GIMP_CUDA_IDLE_SECONDS": 1})
    with Engine(**options) as engine:
        check(engine, scene(20, 30), RECIPES["convolve"])
        wait_until(lambda: not engine.workers())
        on_standin(tmp_path, fail_call="cudaLaunchKernel", fail_with="sticky", fail_workers=1)
        assert_close(engine.render(), oracle.apply(scene(20, 30), RECIPES["convolve"]))
    assert (
        "failed" in (tmp_path / "log").read_text()
        and "violation" not in (tmp_path / "log").read_text()
    )


@needs_standin
def test_a_job_does_not_wait_for_one_that_has_stopped(tmp_path):
    options, pixels = on_standin(tmp_path, memory_mb=3), noise(128, 128, 4, "float32")
    with Engine(**options) as waiting, Engine(**options, beside=waiting) as holding:
        holding.load(noise(9000, 64, 4, "float32"))
        holding.prepare("surface-blur radius=20")
        holding.send("render", 0, 0, 64, 9000)
        assert not select.select([holding.process.stdout], [], [], 0.5)[0]
        holding.process.send_signal(signal.SIGSTOP)
        with pytest.raises(EngineError, match="on the card, which is not free"):
            waiting.filter(pixels, "deconvolve iterations=1")
