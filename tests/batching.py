"""What the tests of batch jobs share: running the command, making inputs, finding what is left.

PYTEST_DONT_REWRITE: the test modules import it before they name it as a plug-in.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from harness import BUILD, make_profile, wait_until

COMMAND = BUILD / "gimp-cuda-batch"
PATIENCE = 300

SAME = "convolve kernel=1"
# Its result is exact, and unlike the input in every pixel.
INVERT = "convolve kernel=-1 space=perceptual"


# GIMP falls back on a copy that was installed for all users.
only_copy = pytest.mark.skipif(
    any(Path("/usr").glob("lib*/gimp/2.0/plug-ins/gimp-cuda")),
    reason="needs a GIMP without gimp-cuda installed for all users",
)


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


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
            "GIMP2_DIRECTORY": str(profile),
            "XDG_CACHE_HOME": str(profile / "cache"),  # GIMP starts faster with babl's cache
            "LANG": "C.UTF-8",
            "PATH": f"{BUILD}:{os.environ['PATH']}",
        }

    def __truediv__(self, name):
        path = self.work / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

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

    def script_fu(self, *scripts, options=()):
        """What GIMP prints while it runs the scripts."""
        commands = [word for script in (*scripts, "(gimp-quit 0)") for word in ("-b", script)]
        return self.execute("gimp-console", "-i", "-d", "-f", *options, *commands).stderr

    def files(self, folder):
        root = self.work / folder
        return sorted(str(p.relative_to(root)) for p in root.rglob("*") if not p.is_dir())

    def processes(self):
        """The name of every living process that this object started, by its number."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            try:
                if f"TMPDIR={self.temp}\0".encode() in (folder / "environ").read_bytes():
                    found[int(folder.name)] = (folder / "comm").read_text().strip()
            except OSError:
                continue
        return found

    def scratch_folders(self):
        return list(self.temp.glob("gimp-cuda-batch-*"))


def noise(height=24, width=32, channels=3, dtype=np.uint8, seed=0):
    shape = (height, width, channels) if channels > 1 else (height, width)
    return np.random.default_rng(seed).integers(0, np.iinfo(dtype).max + 1, shape, dtype=dtype)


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


@pytest.fixture(scope="session")
def batch_profile(tmp_path_factory):
    """A profile with the plug-in and the faulty loader, which GIMP has already looked through."""
    root = tmp_path_factory.mktemp("batch")
    make_profile(root / "profile")
    shutil.copy(BUILD / "tests/plug-ins/faulty", root / "profile/plug-ins")
    Batch(root, root / "profile").script_fu()
    return root / "profile"


@pytest.fixture
def batch(tmp_path, batch_profile):
    """Each test may change its copy of the profile, and must leave nothing running."""
    profile = tmp_path / "profile"
    shutil.copytree(batch_profile, profile, symlinks=True, copy_function=link_or_copy)
    runner = Batch(tmp_path, profile)
    yield runner
    wait_for(lambda: not runner.processes())
    assert not runner.scratch_folders()


def link_or_copy(source, target):
    (os.link if os.access(source, os.X_OK) else shutil.copy2)(source, target)
