"""Times gimp-cuda-batch beside libvips with a process a core, and measures its memory.

Both take the same files through the same work, and save them with the same settings. Each time is
that of the whole command. It needs gimp-cuda-batch on the PATH, but no GIMP.
"""

import io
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
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageCms
from scipy import ndimage

from batch_inputs import CPUS, QUALITY, Inputs
from rows import make_row, take_turns

CHECKED = 4  # files whose pixels are compared
PATCH = 384
ROUNDS, PATIENCE_MS = 3, 4000
SHARPEN = np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]])
LUMA = np.array([0.299, 0.587, 0.114])
JPEG = f".jpg[Q={QUALITY},subsample_mode=on]"


class Job(NamedTuple):
    name: str
    files: int  # of every 256
    kind: str = "JPEG"
    fit: int = 2048  # the square that a picture is shrunk into before it is sharpened, or 0
    cores: int = 0  # 0 for all
    suffix: str = JPEG  # as libvips takes it
    srgb: bool = False
    backend: str = ""  # where it is not the environment's


JOBS = [
    Job("web", 256),
    Job("web, 4 cores", 256, cores=4),
    Job("sharpen only", 256, fit=0),
    Job("web with --srgb from Adobe RGB", 128, "Adobe RGB", srgb=True),
    Job("web to WebP", 64, suffix=f".webp[Q={QUALITY}]"),
    Job("web from progressive JPEG", 64, "progressive"),
    Job("sharpen, PNG to PNG", 16, "PNG", fit=0, suffix=".png"),
    # These two are short jobs, for which the batch chooses the CPU.
    Job("web from 16-bit TIFF", 32, "TIFF", suffix=f".jpg[Q={QUALITY}]", backend="auto"),
    Job("web, one JPEG", 1, backend="auto"),
    Job("web, no card, 2 cores", 32, cores=2, backend="cpu"),
]


def extension(job):
    return job.suffix.split("[")[0][1:]


def pinned(cores):
    return ["taskset", "-c", ",".join(map(str, CPUS[: cores or None]))]


def ours(job, inputs, out):
    recipe = f"resize width={job.fit} height={job.fit} " * bool(job.fit) + "convolve kernel=sharpen"
    env = ["env", f"GIMP_CUDA_BACKEND={job.backend}"] * bool(job.backend)
    options = ["--json", "--format", extension(job), *["--srgb"] * job.srgb]
    return [
        [*pinned(job.cores), *env, "gimp-cuda-batch", *options, "-r", recipe, "-o", out, *inputs]
    ]


def libvips(job, inputs, out):
    out.mkdir()
    peer = [sys.executable, "-S", Path(__file__).with_name("vips_peer.py"), out, job.suffix]
    work = str(job.fit), "srgb" * job.srgb, " ".join(map(str, SHARPEN.flat))
    n = min(len(CPUS[: job.cores or None]), len(inputs))
    return [[*pinned(job.cores), *peer, *work, *inputs[i::n]] for i in range(n)]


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
    if any(statuses) or any("CPU" in note for line in lines for note in line["notes"]):
        raise RuntimeError(f"{commands[0][:8]} failed:\n{printed[-2000:]}")
    return end - start, samples, lines


def corner(path, fit=0, srgb=False):
    """The bottom right of a picture, which is there only if the whole file is."""
    with Image.open(path) as image:
        if fit:
            image.thumbnail((fit, fit), Image.LANCZOS, reducing_gap=None)
        width, height = image.size
        patch = image.crop((width - PATCH, height - PATCH, width, height))
        if srgb:
            profiles = io.BytesIO(image.info["icc_profile"]), ImageCms.createProfile("sRGB")
            patch = ImageCms.profileToProfile(patch, *profiles, renderingIntent=1)
        return np.asarray(patch, float)


def check(job, inputs, patches, folder):
    """Every output must be there. In luma, some must be within the compression's noise of what
    SciPy makes of their `patches`, and much nearer to that than to the patch itself. Returns their
    mean size.
    """
    outputs = {path: folder / f"{path.stem}.{extension(job)}" for path in inputs}
    with ThreadPoolExecutor(len(CPUS)) as pool:
        results = pool.map(corner, (outputs[path] for path in patches))
    for (path, patch), result in zip(patches.items(), results):
        wanted = ndimage.convolve(patch, SHARPEN[..., None]).clip(0, 255)
        error, change = (np.abs((result - x) @ LUMA)[2:-2, 2:-2].mean() for x in (wanted, patch))
        if error >= 0.6 * change:
            raise RuntimeError(f"{outputs[path]} is wrong by {error:.2f} levels")
    return np.mean([output.stat().st_size for output in outputs.values()])


def time_job(job, inputs, out):
    checked = inputs[:: -(-len(inputs) // CHECKED)]
    with ThreadPoolExecutor(len(CPUS)) as pool:
        patches = dict(zip(checked, pool.map(partial(corner, fit=job.fit, srgb=job.srgb), checked)))
    facts = {"files": len(inputs), "input_mb": round(inputs[0].stat().st_size / 1e6, 1)}

    def measure(way):
        seconds, samples, lines = timed(way(job, inputs, out))
        peaks = [peak for name, _, peak in samples if not name.startswith("gimp-cuda-work")]
        facts[way.__name__] = {
            "output_mb": round(check(job, inputs, patches, out) / 1e6, 2),
            "peak_mb_a_process": round(max(peaks, default=0)),
            "codecs": dict(Counter(f"{line['decoder']} {line['encoder']}" for line in lines)),
        }
        shutil.rmtree(out)
        # Neither is to meet the other's writing, or the last worker as it leaves the card.
        os.sync()
        time.sleep(0.3)
        return 1000 * seconds

    times = take_turns(
        {way.__name__: partial(measure, way) for way in (ours, libvips)}, ROUNDS, PATIENCE_MS
    )
    return make_row(job.name, times.pop("ours"), times) | {"facts": facts}


def measure_growth(photo, files, work):
    """One server's megabytes early and late in a long job."""
    folder = Inputs(photo[:PATCH, :PATCH], work / "many").make("JPEG", files)[0].parent
    _, samples, lines = timed(ours(Job("", 0, fit=0, cores=1), [folder], work / "many-out"))
    sizes = [size for name, size, _ in samples if name.startswith("gimp-cuda-dire")]
    early, late = (round(sizes[len(sizes) * fifth // 5], 1) for fifth in (2, 4))
    row = {"work": "memory", "files": len(lines), "early_mb": early, "late_mb": late}
    print(json.dumps(row), flush=True)
    return row


def run(photo, files, only="", small_files=5000):
    """photo is an array of height x width x 3 bytes."""
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        inputs = Inputs(photo, work / "in")
        # The first reading of the libraries is not timed.
        for way in ours, libvips:
            timed(way(JOBS[0], inputs.make("JPEG", 1), work / way.__name__))
        for job in JOBS:
            if re.search(only, job.name):
                paths = inputs.make(job.kind, -(-job.files * files // 256))
                yield time_job(job, paths, work / "out")
        if re.search(only, "memory"):
            yield measure_growth(photo, small_files, work)
