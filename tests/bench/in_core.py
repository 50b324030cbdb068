"""The GEGL operations: their start, a view's redrawing, and in GIMP 3 beside its own filters."""

import os
import subprocess
import time

import numpy as np
import PIL.Image

import gimp3
from accuracy import assert_agrees, stated_bound
from calls import AS_GIMP, COPY, RUNS, assert_same_work, list_recipes
from cases import COLUMNS, ROWS, margin_of, picture, reference
from harness import NO_VARIABLES
from operations import Graph, as_operation, install, stock_operations
from registry import operation_examples
from rows import make_row

VIEW = 2000, 1500, 1920, 1080
# The same work by GIMP 3's own operations.
STOCK_IN_3 = {
    "desaturate": "(gimp-drawable-desaturate layer DESATURATE-LUMINANCE)",
    "equalize": "(gimp-drawable-equalize layer TRUE)",
    "gaussian-blur sigma=3.2": ("gegl:gaussian-blur", {"std-dev-x": 3.2, "std-dev-y": 3.2}),
    "gaussian-blur sigma=32": ("gegl:gaussian-blur", {"std-dev-x": 32, "std-dev-y": 32}),
    "unsharp-mask sigma=3": ("gegl:unsharp-mask", {"std-dev": 3}),
    "median radius=3": ("gegl:median-blur", {"radius": 3}),
}


def wanted(cpu, recipe):
    return reference(cpu, picture(), recipe, margin_of(recipe))


def lap(label, command):
    """Script-Fu has no fine clock, so the time is that between two messages."""
    return f"""(define image (car (gimp-image-duplicate original)))
               (define layer (vector-ref (car (gimp-image-get-layers image)) 0))
               (gimp-selection-bounds image)
               (gimp-message "lap ") {command} (gimp-message "lap {label}")"""


def read_laps(process):
    """The milliseconds of each label, and all that GIMP printed."""
    times, log, before = {}, "", 0
    for line in process.stdout:
        now, log = time.perf_counter(), log + line
        if "lap " in line:
            times.setdefault(line.split("lap ")[1].strip(), []).append((now - before) * 1000)
            before = now
    return times, log


def in_gimp3(cpu, with_peers):
    env = {key: os.environ.get(key) for key in NO_VARIABLES}
    drop = "(gimp-image-delete image)"
    crop = f"(gimp-image-crop image 400 64 {COLUMNS.start} {ROWS.start})"
    # GIMP 3's operations work in linear light, as ours do by default.
    recipes = {name: recipe.removesuffix(AS_GIMP) for name, recipe in list_recipes().items()}
    del recipes["five steps"]
    script = [gimp3.load("in.tif"), "(define original image)"]
    for i, (name, recipe) in enumerate(recipes.items()):
        operation, values = as_operation(recipe)
        # Script-Fu's reading of a long kernel is not timed.
        script += [f"(define the-{key} {gimp3.scheme(value)})" for key, value in values.items()]
        ours = gimp3.add_filter(operation, {key: gimp3.Symbol(f"the-{key}") for key in values})
        script += [lap("", ours), crop, gimp3.save(f"{i}.png"), drop]
        turn = [lap(f"{i} ours", ours), drop, lap(f"{i} copy", gimp3.add_filter(*COPY)), drop]
        if with_peers and (peer := STOCK_IN_3.get(name)):
            peer = peer if isinstance(peer, str) else gimp3.add_filter(*peer)
            script += [lap("", peer), crop, gimp3.save(f"{i}-peer.png"), drop]
            turn += [lap(f"{i} GIMP", peer), drop]
        script += turn * 3
    with gimp3.Gimp3(env) as three:
        PIL.Image.fromarray(picture()).save(three.folder / "in.tif")
        process = three.start(*script)
        times, log = read_laps(process)
        assert process.wait() == 0 and "gimp-cuda is using" not in log, log[-1000:]
        for i, (name, recipe) in enumerate(recipes.items()):
            got = np.asarray(PIL.Image.open(three.folder / f"{i}.png"))[..., :3]
            assert_agrees(got, wanted(cpu, recipe), stated_bound(recipe))
            if f"{i} GIMP" in times:
                got = np.asarray(PIL.Image.open(three.folder / f"{i}-peer.png"))[..., :3]
                assert_same_work(got, wanted(cpu, recipe))
            peers = {peer: times.get(f"{i} {peer}") for peer in ("copy", "GIMP")}
            yield make_row(f"3.0: {name}", times[f"{i} ours"], peers)


def find_slider(graph, node, operation):
    """A property of the operation, if it has any, with its value and one that is near it."""
    for _, name, key, kind, *_ in map(str.split, graph.signatures()):
        if name == operation and kind in ("double", "int"):
            value = float(graph.get(node, key))
            step = 2 if kind == "int" else -0.01 if key == "opacity" else 0.01
            return {key: (value, value + step)}
    return {}


def redraws(folder):
    """A view of the picture after a value has changed."""
    with Graph(folder / "view") as graph:
        for name, recipe in {"copy": None, **operation_examples()}.items():
            operation, values = as_operation(recipe) if recipe else COPY
            graph.load(picture())
            node, times = graph.append(operation, values), []
            sliders = find_slider(graph, node, operation)
            for _ in range(2 * RUNS):
                graph.set(node, {key: pair[len(times) % 2] for key, pair in sliders.items()})
                times.append(graph.seconds_to_render(VIEW) * 1000)
            assert graph.messages() == []
            yield make_row(f"redraw: {name}", times[1:], {})


def loading(folder):
    """What the module adds to the start of any program that uses GEGL."""
    install(folder / "loaded", folder / "loaded/operations")
    (folder / "loaded/operations/probes.so").unlink()
    times = {f"{folder}/loaded/operations": [], f"{folder}/none": []}
    for _ in range(40):
        for path, laps in times.items():
            env = {"GEGL_PATH": f"{path}:{stock_operations()}", "HOME": folder}
            start = time.perf_counter()
            subprocess.run([Graph.PROGRAM], env={**os.environ, **env}, input=b"", check=True)
            laps.append((time.perf_counter() - start) * 1000)
    loaded, bare = times.values()
    return make_row("start of a GEGL program", loaded, {"without the module": bare})


def run(folder, cpu, with_peers):
    yield loading(folder)
    yield from redraws(folder)
    if gimp3.AVAILABLE:
        yield from in_gimp3(cpu, with_peers)
