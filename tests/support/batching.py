"""What the tests of batch jobs share: running the command, making inputs, finding what is left."""

import functools
import json
import os
import struct
import subprocess
import zlib

import numpy as np
from PIL import Image, ImageCms, ImageSequence

import pictures
from harness import (
    BUILD,
    STANDIN,
    console_with,
    is_killed,
    processes_with,
    profile_variables,
    wait_until,
    write_controls,
)

COMMAND = BUILD / "gimp-cuda-batch"
PATIENCE = 300

SAME = "convolve kernel=1"
# Its result is exact, and unlike the input in every pixel.
INVERT = "convolve kernel=-1 space=perceptual"


def wait_for(condition):
    wait_until(condition, PATIENCE)


class Batch:
    """Runs programs in a folder of their own, with a home, a profile and a TMPDIR of their own."""

    def __init__(self, root, profile):
        self.profile = profile
        self.work, self.temp, self.home = root / "work", root / "temp", root / "a home"
        for folder in (self.work, self.temp, self.home):
            folder.mkdir()
        personal = ("XDG_", "LANG", "LC_")
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(personal)}
        self.env = inherited | {
            "HOME": str(self.home),
            "TMPDIR": str(self.temp),
            **profile_variables(profile),
            "XDG_DATA_HOME": str(profile / "data"),
            "XDG_CACHE_HOME": str(profile / "cache"),  # GIMP starts faster with babl's cache
            "LANG": "C.UTF-8",
            "GIMP_CUDA_SHORT_MS": "0",  # or no job of a test would be worth a card
            "PATH": f"{BUILD}:{os.environ['PATH']}",
        }

    def __truediv__(self, name):
        path = self.work / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def use_standin(self, **controls):
        """Puts the stand-in in the worker's place: see standin/standin.h."""
        worker = self.profile / "plug-ins/gimp-cuda/gimp-cuda-worker"
        worker.parent.mkdir(parents=True, exist_ok=True)
        worker.unlink(missing_ok=True)
        worker.symlink_to(STANDIN)
        self.env["GC_STANDIN_CONTROL"] = str(self.temp / "control")
        write_controls(self.temp / "control", **controls)

    def start(self, *args, **kwargs):
        options = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE} | kwargs
        return subprocess.Popen([COMMAND, *args], cwd=self.work, env=self.env, **options)

    def execute(self, *argv, status=0, stdin="", env=None):
        result = subprocess.run(
            argv,
            cwd=self.work,
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=PATIENCE,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result

    def run(self, *args, **kwargs):
        return self.execute(COMMAND, *args, **kwargs)

    def report(self, *args, **kwargs):
        """The lines of --json, by input."""
        lines = self.run("--json", *args, **kwargs).stdout.split("\n")[:-1]
        by_input = {line["input"]: line for line in map(json.loads, lines)}
        assert len(by_input) == len(lines)
        return by_input

    def notes(self, *args, **kwargs):
        """Each input's notes as one text, by its name without the folder."""
        report = self.report(*args, **kwargs)
        return {os.path.basename(name): "; ".join(line["notes"]) for name, line in report.items()}

    def errors(self, *args, **kwargs):
        """The same for the errors of a job in which a file fails."""
        report = self.report(*args, status=1, **kwargs)
        return {os.path.basename(name): line["error"] for name, line in report.items()}

    def sh(self, script):
        return self.execute("bash", "-e", "-c", script).stdout

    def tags(self, path, *options):
        """What ExifTool reads, by group and name."""
        return json.loads(self.execute("exiftool", "-j", "-n", "-G1", *options, path).stdout)[0]

    def magick(self, path, shape, depth=8):
        """What ImageMagick reads."""
        kind = {2: "gray", 3: "rgb", 4: "rgba"}[shape[2] if len(shape) == 3 else 2]
        raw = self.temp / "raw"
        self.execute("convert", path, "-depth", str(depth), "-endian", "LSB", f"{kind}:{raw}")
        return np.fromfile(raw, f"<u{depth // 8}").reshape(shape)

    def script_fu(self, *scripts, options=(), status=0):
        """What GIMP prints while it runs the scripts."""
        return self.execute(*console_with(*scripts), *options, status=status).stderr

    def files(self, folder):
        root = self.work / folder
        return sorted(str(p.relative_to(root)) for p in root.rglob("*") if not p.is_dir())

    def processes(self):
        """The name of every process that this object started and nobody has killed, by number."""
        found = processes_with(f"TMPDIR={self.temp}")
        return {pid: name for pid, name in found.items() if not is_killed(pid)}

    def scratch_folders(self):
        return list(self.temp.glob("gimp-cuda-batch-*"))


def noise(height=24, width=32, channels=3, dtype="uint8", seed=0):
    """As Pillow takes it: grey has no third axis."""
    pixels = pictures.noise(height, width, channels, dtype, seed)
    return pixels if channels > 1 else pixels[..., 0]


def quarters(height=32, width=48):
    """Four flat colours, which survive any compression and show any turn or flip."""
    colours = np.array([[[220, 40, 40], [40, 200, 60]], [[50, 60, 210], [230, 220, 70]]], np.uint8)
    return colours.repeat(height // 2, axis=0).repeat(width // 2, axis=1)


def write(path, pixels, **options):
    Image.fromarray(pixels).save(path, **options)
    return pixels


def read(path, mode=None):
    with Image.open(path) as image:
        return np.asarray(image.convert(mode) if mode else image)


def distance(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(float) - b).mean()


def png_layout(path):
    """The bit depth and the colour type."""
    return tuple(path.read_bytes()[24:26])


@functools.cache
def wide_profile():
    """sRGB's profile with the primaries of Display P3."""
    data = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    primaries = {
        b"rXYZ": (0.5151, 0.2412, -0.0011),
        b"gXYZ": (0.2920, 0.6922, 0.0419),
        b"bXYZ": (0.1571, 0.0666, 0.7841),
    }
    for tag, xyz in primaries.items():
        (offset,) = struct.unpack_from(">I", data, data.index(tag) + 4)
        struct.pack_into(">3i", data, offset + 8, *(round(v * 65536) for v in xyz))
    return bytes(data)


def profile_of(path):
    with Image.open(path) as image:
        return image.info.get("icc_profile")


def frames(path):
    with Image.open(path) as image:
        return [
            (np.asarray(frame.convert("RGB")), frame.info.get("duration"))
            for frame in ImageSequence.Iterator(image)
        ]


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png_chunks(path):
    """Each chunk's name and data."""
    data, at, chunks = path.read_bytes(), 8, []
    while not chunks or chunks[-1][0] != b"IEND":
        size, kind = struct.unpack_from(">I4s", data, at)
        chunks.append((kind, data[at + 8 :][:size]))
        at += size + 12
    return chunks
