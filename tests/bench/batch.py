"""Times gimp-cuda-batch beside Script-Fu loops over GIMP's own convolution.

All three runs take the same JPEGs through the same 5x5 kernel on the stored values, and save them
with the same JPEG settings. Each time is that of the whole command, with GIMP's start. It needs
gimp-console and gimp-cuda-batch on the PATH, and the plug-in installed.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

# It is symmetric, so the order in which plug-in-convmatrix takes it does not matter.
KERNEL = np.outer([1, 4, 6, 4, 1], [1, 4, 6, 4, 1])
QUALITY = 90
PATCH = 256
SECONDS_PER_FILE = 120


def make_inputs(photo: np.ndarray, files: int, folder: Path) -> list[Path]:
    """Each file is the photograph at another shift, so that no output can stand for another."""
    folder.mkdir()
    paths = [folder / f"{i:04}.jpg" for i in range(files)]
    for i, path in enumerate(paths):
        shifted = np.roll(photo, i * photo.shape[1] // files, axis=1)
        Image.fromarray(shifted).save(path, quality=QUALITY, subsampling="4:2:0")
    return paths


def batch_command(inputs: list[Path], out: str) -> list[str]:
    rows = "; ".join(" ".join(map(str, row)) for row in KERNEL)
    recipe = f"convolve kernel='{rows}' space=perceptual"
    return ["gimp-cuda-batch", "-r", recipe, "--quality", str(QUALITY), "-o", out] + [
        f"in/{path.name}" for path in inputs
    ]


def loop_command(inputs: list[Path], out: str) -> list[str]:
    names = " ".join(f'"{path.name}"' for path in inputs)
    weights = " ".join(map(str, KERNEL.flat))
    script = f"""
        (for-each
          (lambda (name)
            (let* ((in (string-append "in/" name))
                   (out (string-append "{out}/" name))
                   (image (car (gimp-file-load RUN-NONINTERACTIVE in in)))
                   (layer (car (gimp-image-get-active-layer image))))
              (gimp-image-undo-disable image)
              (plug-in-convmatrix RUN-NONINTERACTIVE image layer 25 #({weights})
                                  FALSE {KERNEL.sum()} 0 5 #(1 1 1 1 0) 0)
              (file-jpeg-save RUN-NONINTERACTIVE image layer out out
                              {QUALITY / 100} 0 0 0 "" 0 1 0 0)
              (gimp-image-delete image)))
          '({names}))"""
    return ["gimp-console", "-i", "-d", "-f", "-b", script, "-b", "(gimp-quit 0)"]


def timed(commands: list[list[str]], work: Path, files: int) -> float:
    """Runs the commands side by side, and returns the seconds until the last has ended."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        start = time.perf_counter()
        processes = [subprocess.Popen(c, cwd=work, stdout=log, stderr=log) for c in commands]
        try:
            statuses = [p.wait(SECONDS_PER_FILE * (files + 1)) for p in processes]
        finally:
            for process in processes:
                process.kill()
        seconds = time.perf_counter() - start
        log.seek(0)
        printed = log.read()
    if any(statuses) or "batch command experienced" in printed:
        raise RuntimeError(f"{commands[0][0]} failed:\n{printed}")
    # The whole takes many minutes, so each figure is shown as it comes.
    print(f"{len(commands)} x {commands[0][0]}: {seconds:.2f} s, not yet checked", flush=True)
    return seconds


def corner(path: Path, size: int) -> np.ndarray:
    """The bottom right of a picture, which is there only if the whole file is."""
    with Image.open(path) as image:
        width, height = image.size
        box = (max(width - size, 0), max(height - size, 0), width, height)
        return np.asarray(image.crop(box), dtype=np.float64)


def check(inputs: list[Path], folders: list[Path]) -> None:
    """Each output must be within JPEG's noise of the oracle, and nearer to it than to its input."""
    for path in inputs:
        before = corner(path, PATCH)
        padded = np.pad(before, ((2, 2), (2, 2), (0, 0)), mode="edge")
        expected = np.zeros_like(padded)
        for (y, x), weight in np.ndenumerate(KERNEL):
            expected += np.roll(padded, (2 - y, 2 - x), axis=(0, 1)) * weight / KERNEL.sum()
        expected = expected[2:-2, 2:-2]
        for folder in folders:
            after = corner(folder / path.name, PATCH)
            error = np.abs(after - expected)[2:, 2:].mean()
            if error > 2 or error >= np.abs(after - before)[2:, 2:].mean():
                raise RuntimeError(f"{folder.name}/{path.name} is wrong by {error:.2f} levels")


def run(photo: np.ndarray, files: int) -> dict[str, Any]:
    """photo is an array of height x width x 3 bytes."""
    loops = min(len(os.sched_getaffinity(0)), files)
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        inputs = make_inputs(photo, files, work / "in")
        for out in ("warm", "loop", "loops"):
            (work / out).mkdir()
        # GIMP's first start in a profile, and the first reading of its libraries, are not timed.
        timed([loop_command(inputs[:1], "warm")], work, 1)

        batch = timed([batch_command(inputs, "batch")], work, files)
        loop = timed([loop_command(inputs, "loop")], work, files)
        shares = [loop_command(inputs[i::loops], "loops") for i in range(loops)]
        parallel = timed(shares, work, files)
        check(inputs, [work / out for out in ("batch", "loop", "loops")])
    return {
        "files": files,
        "megapixels": round(photo.shape[0] * photo.shape[1] / 1e6, 1),
        "batch_seconds": round(batch, 2),
        "loop_seconds": round(loop, 2),
        "parallel_loops": loops,
        "parallel_loops_seconds": round(parallel, 2),
        "speedup_over_loop": round(loop / batch, 2),
        "speedup_over_parallel_loops": round(parallel / batch, 2),
    }
