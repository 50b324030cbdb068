"""Nothing that goes wrong in an operation costs the picture."""

import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

import oracle
from accuracy import assert_close, check
from harness import NO_VARIABLES, STANDIN, has_card, wait_until, write_controls
from locales import locale_env
from marks import needs_standin
from operations import MODULE, Graph, install
from pictures import scene
from registry import operation_examples

PIXELS = scene(40, 50, 4)
NOTICE = "gimp-cuda is using the CPU: "


@pytest.mark.parametrize(
    "name, bad, words, good",
    [
        ("convolve", {"kernel": "1 2 1\n2 4"}, "row", {"kernel": "1 2 1\n2 4 2"}),
        ("convolve", {"kernel": "[[1, 2"}, "never closed", {"kernel": "box"}),
        ("convolve", {"kernel": b"1 \xff"}, "UTF-8", {"kernel": "box"}),
        ("convolve", {"kernel": " \n"}, "kernel is needed", {"kernel": "box"}),
        (
            "convolve",
            {"kernel": "box", "divisor-auto": 0, "divisor": 0},
            "divisor is 0",
            {"divisor": 5},
        ),
        ("denoise", {"patch": 4, "search": 3}, "odd", {"patch": 3}),
        ("color-matrix", {"matrix": "1 0\n0 1"}, "3 rows", {"matrix": "0 1 0; 1 0 0; 0 0 1"}),
        ("recipe", {"recipe": "median radius="}, "radius", {"recipe": "median"}),
        ("recipe", {"recipe": ""}, "empty", {"recipe": "desaturate"}),
    ],
)
def test_a_bad_value_leaves_the_picture_and_tells_the_dialog(graphs, name, bad, words, good):
    graph = graphs("cpu")
    graph.load(PIXELS)
    node = graph.append(f"cuda:{name}", bad)
    graph.ask("watch", "notify::error", node)
    assert np.array_equal(graph.render(), PIXELS)
    assert words in graph.get(node, "error") and graph.get(node, "has-error") == "TRUE"
    graph.set(node, {**good, "error": "from an old file"})
    assert not np.array_equal(graph.render(), PIXELS)
    assert graph.get(node, "error") == "" and graph.get(node, "has-error") == "FALSE"
    assert graph.messages() == []


def test_a_recipe_opens_no_file_and_a_script_is_told_once(graphs, tmp_path):
    graph = graphs("cpu")
    (tmp_path / "kernel").write_text("1 1 1")
    for n_messages in (1, 0):
        assert np.array_equal(
            graph.filter(PIXELS, f"desaturate convolve file={tmp_path}/kernel"), PIXELS
        )
        messages = graph.messages()
        assert len(messages) == n_messages
        assert all(
            "left the picture as it was" in text and "file= is not allowed" in text
            for text in messages
        )


def on_standin(folder, backend="auto", **controls):
    write_controls(folder / "control", log=folder / "log", **controls)
    env = {**NO_VARIABLES, "GIMP_CUDA_BACKEND": backend, "GC_STANDIN_CONTROL": folder / "control"}
    return Graph(folder, env, STANDIN)


@needs_standin
@pytest.mark.parametrize(
    "card, reason",
    [
        ({"driver": 10020}, "driver too old"),
        ({"memory_mb": 0}, "on the card, which is not free"),
        ({"fail_call": "cudaLaunchKernel", "fail_with": "sticky"}, "illegal memory access"),
        ({"fail_call": "cudaEventQuery", "fail_with": "kill"}, "stopped unexpectedly"),
        ({"fail_call": "cudaEventQuery", "fail_with": "stop"}, "does not answer"),
        ({"fail_call": "cudaEventQuery", "fail_with": "hang"}, "does not answer"),
        ({"fail_call": "cudaSetDevice", "fail_with": "hang"}, "does not answer"),
    ],
)
def test_the_cpu_takes_over_and_says_so_once(tmp_path, card, reason):
    """Long before the 10 s in which the plug-in gives up on a silent worker."""
    with on_standin(tmp_path, **card) as graph:
        graph.load(PIXELS)
        start = time.monotonic()
        for recipe in ("stretch", "gaussian-blur"):
            check(graph, PIXELS, recipe)
        assert time.monotonic() - start < 9
        [message] = graph.messages()
        assert message.startswith(NOTICE) and reason in message
        for pid in graph.workers():
            os.kill(pid, signal.SIGKILL)


@needs_standin
def test_no_driver_is_news_only_where_there_is_a_card(tmp_path):
    with on_standin(tmp_path, driver=0) as graph:
        check(graph, PIXELS, "stretch")
        assert graph.messages() == [NOTICE + "no driver found"] * has_card()


@needs_standin
def test_a_failure_after_the_first_chunk_is_not_called_harmless(tmp_path):
    with on_standin(tmp_path, "cuda") as graph:
        graph.load(PIXELS)
        graph.append("cuda:invert")
        graph.render((0, 0, 10, 10))
        write_controls(tmp_path / "control", driver=0)
        os.kill(*graph.workers(), signal.SIGKILL)
        assert np.array_equal(graph.render((20, 20, 10, 10)), PIXELS[20:30, 20:30])
        assert "left a part of the picture unfiltered" in graph.messages()[0]


@needs_standin
def test_a_worker_that_dies_between_chunks_costs_no_measurement(tmp_path):
    with on_standin(tmp_path, "cuda") as graph:
        graph.load(PIXELS)
        graph.append("test:copy")
        graph.append("cuda:equalize")
        wanted = oracle.apply(PIXELS, "equalize")
        assert_close(graph.render((0, 0, 10, 10)), wanted[:10, :10])
        os.kill(*graph.workers(), signal.SIGKILL)
        assert_close(graph.render((20, 20, 10, 10)), wanted[20:30, 20:30])
        assert graph.messages() == []


@needs_standin
def test_the_gpu_is_taken_up_again(tmp_path):
    with on_standin(
        tmp_path, fail_call="cudaMalloc", fail_with="sticky", fail_workers=2, log_calls=1
    ) as graph:
        check(graph, PIXELS, "desaturate")
        assert (
            NOTICE in graph.messages()[0]
            and "cudaLaunchKernel" not in (tmp_path / "log").read_text()
        )
        wait_until(
            lambda: check(graph, PIXELS, "desaturate").size
            and "cudaLaunchKernel" in (tmp_path / "log").read_text()
        )


@pytest.mark.parametrize(
    "env, words",
    [
        ({"GIMP_CUDA_BACKEND": "cuda"}, "set to cuda"),
        ({"GIMP_CUDA_BACKEND": "cpu", "GIMP_CUDA_MEMORY_MB": 1}, "the budget is 1 MB"),
    ],
)
def test_where_nothing_can_do_the_work_the_picture_stays(tmp_path, env, words):
    pixels = scene(300, 300)
    with Graph(tmp_path, env, worker=None) as graph:
        for _ in range(2):
            assert np.array_equal(graph.filter(pixels, "lens-blur radius=100"), pixels)
        [message] = graph.messages()
    assert "cuda:lens-blur left the picture as it was" in message and words in message


def test_bad_settings_mean_the_cpu(tmp_path):
    with Graph(tmp_path, {"GIMP_CUDA_BACKEND": "gpu"}) as graph:
        check(graph, PIXELS, "desaturate")
        assert "GIMP_CUDA_BACKEND" in graph.messages()[0] and not graph.workers()


def test_loading_the_module_starts_nothing(tmp_path):
    with Graph(tmp_path, NO_VARIABLES, STANDIN) as graph:
        assert graph.signatures()
        names = [
            path.read_text() for path in Path(f"/proc/{graph.process.pid}/task").glob("*/comm")
        ]
        assert not graph.workers() and not any(
            "gimp-cuda" in name or "pool" in name for name in names
        )


def test_it_exports_only_its_entry_and_needs_no_gimp():
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", MODULE], text=True).split()[
        2::3
    ]
    assert sorted(symbols) == ["gegl_module_query", "gegl_module_register"]
    libraries = subprocess.check_output(["readelf", "-d", MODULE], text=True)
    assert "NODELETE" in libraries and not any(
        name in libraries for name in ("libgimp", "libgtk", "libcu")
    )


def test_two_installations_do_not_clash(tmp_path):
    install(tmp_path / "second", tmp_path / "operations/more")
    (tmp_path / "operations/more/probes.so").unlink()
    with Graph(tmp_path, {"GIMP_CUDA_BACKEND": "cpu"}) as graph:
        check(graph, PIXELS, "desaturate")


def test_what_gimp_builds_its_menus_and_dialogs_from(tmp_path):
    with Graph(tmp_path, locale_env("de_DE")) as graph:
        assert {line.split()[1] for line in graph.signatures()} == {
            f"cuda:{name}" for name in [*operation_examples(), "recipe"]
        }
        assert (
            graph.key("cuda:median", "gimp:menu-path")
            == "<Image>/Filters/CUDA/Faltung und Weichzeichnen"
        )
        assert graph.key("cuda:recipe", "title") == "Rezept"
        assert graph.key("cuda:motion-blur", "angle", "unit") == "degree"
        assert (
            graph.key("cuda:motion-blur", "angle", "sensitive")
            == "1 & kind {linear, spin} & ! angle-auto"
        )
        assert graph.key("cuda:median", "op-version") == ""
