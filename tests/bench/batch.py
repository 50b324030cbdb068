"""Times gimp-cuda-batch beside libvips with a process a core, and measures its memory.

Both take the same JPEGs through the same work, and save them with the same settings. Each time is
that of the whole command. It needs gimp-cuda-batch on the PATH, but no GIMP.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageChops
from scipy import ndimage

QUALITY = 90
CHECKED = 16  # files whose pixels are compared
GRAIN = 8  # levels of noise, which makes a file as large as a camera's
PATCH = 384
CPUS = sorted(os.sched_getaffinity(0))


class Job(NamedTuple):
    name: str
    recipe: str
    fit: int
    kernel: np.ndarray


BINOMIAL = np.outer([1, 4, 6, 4, 1], [1, 4, 6, 4, 1])
ROWS = "; ".join(" ".join(map(str, row)) for row in BINOMIAL)
JOBS = [
    Job("convolve 5x5", f"convolve kernel='{ROWS}' space=perceptual", 0, BINOMIAL),
    Job(
        "shrink and sharpen",
        "resize width=2048 height=2048 convolve kernel=sharpen",
        2048,
        np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]]),
    ),
]
FEW_CORES = 4
# With many cores, the batch leaves the hardware decoder alone anyway.
WAYS = {"ours": {}, "ours without the hardware decoder": {"GIMP_CUDA_HARDWARE_JPEG": "0"}}


def make_inputs(photo, files, folder):
    """The photograph at a different shift in each file."""
    folder.mkdir()
    paths = [folder / f"{i:04}.jpg" for i in range(files)]
    grain = np.random.default_rng(0).standard_normal((*photo.shape[:2], 1), "f4") * GRAIN
    grainy = Image.fromarray(np.clip(photo + grain, 0, 255).astype("u1"))

    def make(i):
        ImageChops.offset(grainy, i * 37, i * 11).save(paths[i], quality=QUALITY, subsampling=2)

    with ThreadPoolExecutor(len(CPUS)) as pool:
        list(pool.map(make, range(files)))
    return paths


def pinned(cores):
    return ["taskset", "-c", ",".join(map(str, CPUS[:cores]))]


def ours(job, cores, inputs, out, variables):
    env = ["env", *(f"{name}={value}" for name, value in variables.items())]
    return [
        [*pinned(cores), *env, "gimp-cuda-batch", "--json", "-r", job.recipe, "-o", out, inputs]
    ]


def libvips(job, cores, inputs, out):
    out.mkdir()
    peer = [sys.executable, "-S", Path(__file__).with_name("vips_peer.py"), out, str(QUALITY)]
    work = str(job.fit), " ".join(map(str, job.kernel.flat))
    return [[*pinned(cores), *peer, *work, *inputs[i::cores]] for i in range(cores)]


def sample_memory(pid):
    """The name, and the present and the peak megabytes, of a process and of its children."""
    found = []
    with suppress(OSError, KeyError):
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
        status = dict(line.split(":", 1) for line in lines)
        sizes = (int(status[key].split()[0]) / 1024 for key in ("VmRSS", "VmHWM"))
        found.append((status["Name"].strip(), *sizes))
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            found += sample_memory(child)
    return found


def timed(commands):
    """Runs the commands side by side. Returns the seconds, samples of their memory, and the lines
    of --json."""
    samples = []
    with tempfile.TemporaryFile("w+", errors="replace") as log, ThreadPoolExecutor(1) as pool:
        start = time.perf_counter()
        processes = [subprocess.Popen(c, stdout=log, stderr=log) for c in commands]
        ended = pool.submit(lambda: ([p.wait() for p in processes], time.perf_counter()))
        while not ended.done():
            samples += [sample for p in processes for sample in sample_memory(p.pid)]
            time.sleep(0.2)
        statuses, end = ended.result()
        log.seek(0)
        printed = log.read()
    lines = [json.loads(line) for line in printed.splitlines() if line.startswith("{")]
    # A file that was filtered on the CPU instead would have a note.
    if any(statuses) or any(line["notes"] for line in lines):
        raise RuntimeError(f"{commands[0][:8]} failed:\n{printed[-2000:]}")
    return end - start, samples, lines


def corner(path, fit=0):
    """The bottom right of a picture, which is there only if the whole file is."""
    with Image.open(path) as image:
        if fit:
            image.thumbnail((fit, fit), Image.LANCZOS, reducing_gap=None)
        width, height = image.size
        return np.asarray(image.crop((width - PATCH, height - PATCH, width, height)), float)


def check(job, inputs, patches, folder):
    """Every output must be whole. Some must be within JPEG's noise of what SciPy makes of their
    `patches`, and much nearer to that than to the patch itself."""
    for path in inputs:
        with open(folder / path.name, "rb") as output:
            output.seek(-2, os.SEEK_END)
            if output.read() != b"\xff\xd9":
                raise RuntimeError(f"{output.name} is cut short")
    with ThreadPoolExecutor(len(CPUS)) as pool:
        results = pool.map(corner, (folder / path.name for path in patches))
    for (path, patch), result in zip(patches.items(), results):
        wanted = ndimage.convolve(patch, job.kernel[..., None] / job.kernel.sum()).clip(0, 255)
        error, change = (np.abs(result - other)[2:-2, 2:-2].mean() for other in (wanted, patch))
        if error >= 0.6 * change:
            raise RuntimeError(f"{folder / path.name} is wrong by {error:.2f} levels")


def time_job(job, cores, inputs, patches, out):
    def measure(commands):
        seconds, samples, lines = timed(commands)
        check(job, inputs, patches, out)
        shutil.rmtree(out)
        peaks = [peak for name, _, peak in samples if not name.startswith("gimp-cuda-work")]
        result = {"seconds": round(seconds, 2), "peak_mb_a_process": round(max(peaks, default=0))}
        return result | {
            key: dict(Counter(line[key] for line in lines))
            for key in ("decoder", "encoder")
            if lines
        }

    row = {"work": job.name, "cores": cores, "libvips": measure(libvips(job, cores, inputs, out))}
    for way, variables in list(WAYS.items())[: 2 if cores <= FEW_CORES else 1]:
        row[way] = measure(ours(job, cores, inputs[0].parent, out, variables))
        row[way]["times_libvips"] = round(row["libvips"]["seconds"] / row[way]["seconds"], 2)
    print(json.dumps(row), flush=True)
    return row


def time_photographs(inputs, work, only):
    # The first reading of the libraries is not timed, nor the writing of the inputs.
    timed(ours(JOBS[0], 1, inputs[0], work / "warm", {}))
    timed(libvips(JOBS[0], 1, inputs[:1], work / "warm-too"))
    os.sync()
    checked = inputs[:: -(-len(inputs) // CHECKED)]
    for job in JOBS:
        with ThreadPoolExecutor(len(CPUS)) as pool:
            patches = dict(zip(checked, pool.map(corner, checked, [job.fit] * CHECKED)))
        for cores in sorted({len(CPUS), min(len(CPUS), FEW_CORES)}, reverse=True):
            if re.search(only, f"{job.name}, {cores} cores"):
                yield time_job(job, cores, inputs, patches, work / "out")


def measure_growth(photo, files, work):
    """One server's megabytes early and late in a long job."""
    make_inputs(photo[:PATCH, :PATCH], files, work / "many")
    _, samples, lines = timed(ours(JOBS[0], 1, work / "many", work / "many-out", {}))
    sizes = [size for name, size, _ in samples if name.startswith("gimp-cuda-dire")]
    early, late = (round(sizes[len(sizes) * fifth // 5], 1) for fifth in (2, 4))
    row = {"work": "memory", "files": len(lines), "early_mb": early, "late_mb": late}
    print(json.dumps(row), flush=True)
    return row


def run(photo, files, only="", small_files=5000):
    """photo is an array of height x width x 3 bytes."""
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        inputs = make_inputs(photo, files, work / "in")
        size = np.mean([path.stat().st_size for path in inputs])
        yield {"work": "inputs", "files": files, "mb_a_file": round(size / 1e6, 1)}
        yield from time_photographs(inputs, work, only)
        if re.search(only, "memory"):
            yield measure_growth(photo, small_files, work)
