"""Drives real GIMP in a scratch profile, with the plug-in that was just built.

gimp-console exits 0 after an error, so nothing here trusts its status: the test-driver plug-in
reports the outcome of each PDB call.
"""

import functools
import os
import re
import select
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GC_BUILD_DIR", SOURCE / "build")).resolve()
WORKER = Path(os.environ.get("GC_WORKER", BUILD / "gimp-cuda-worker"))
os.environ.setdefault("GIMP_CUDA_MODELS", str(BUILD / "tests/models"))
STANDIN = BUILD / "tests/standin/gimp-cuda-worker"
MANY_CORES = {"LD_PRELOAD": str(BUILD / "tests/plug-ins/many-cores.so")}
DEFINED = dict(re.findall(r"^#define (\w+) (.*)", (BUILD / "config.h").read_text(), re.M))
# The GIMPs that a plug-in was built for, by their major versions. The tests drive the first.
BUILT_FOR = [major for major in (2, 3) if DEFINED[f"GC_FOR_GIMP{major}"] == "1"]
GIMP3 = BUILT_FOR == [3]
SERIES = DEFINED["GC_BUILT_SERIES"].strip('"')
PLUG_IN = BUILD / ("gimp3" if GIMP3 else "") / "gimp-cuda"
WINDOWS = PLUG_IN.with_name("gimp-cuda-ui.so")
BUNDLE = os.environ.get("GC_BUNDLE")  # an unpacked one, whose plug-in is then the one tested
OPERATIONS = "data/gegl-0.4/plug-ins/gimp-cuda.so"  # within a test's profile

INTERACTIVE, NONINTERACTIVE, WITH_LAST_VALS = range(3)
INT32, FLOAT, STRING, INT32ARRAY, FLOATARRAY, STRINGARRAY, DRAWABLE = 0, 3, 4, 5, 8, 9, 16
EXECUTION_ERROR, CALLING_ERROR, SUCCESS, CANCEL = 0, 1, 3, 4
PRECISIONS = {
    "uint8": 100,
    "uint16": 200,
    "uint32": 300,
    "float16": 500,
    "float32": 600,
    "float64": 700,
}
# As a Gimp's `env`, it leaves the settings to the profile.
NO_VARIABLES = dict.fromkeys(["GIMP_CUDA_BACKEND", "GIMP_CUDA_MEMORY", "GIMP_CUDA_MEMORY_MB"])
# Tests call procedures as GIMP 2.10 has them.
IN_GIMP3 = {
    "gimp-drawable-width": lambda item: ("gimp-drawable-get-width", item),
    "gimp-drawable-height": lambda item: ("gimp-drawable-get-height", item),
    "gimp-layer-group-new": lambda image: ("gimp-group-layer-new", image, "group"),
    "gimp-layer-new": lambda image, *a: ("gimp-layer-new", image, a[3], *a[:3], *a[4:]),
    "gimp-procedural-db-query": lambda *patterns: ("gimp-pdb-query", *patterns),
}


class PdbError(Exception):
    """A PDB call that did not succeed."""

    def __init__(self, status, message):
        super().__init__(message)
        self.status = status


def wait_until(condition, timeout=60):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting for {condition} after {timeout} s"
        time.sleep(0.01)
    return value


def processes_with(variable):
    """The names, by number, of the processes that have this NAME=VALUE. A zombie has none."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if f"{variable}\0".encode() in (folder / "environ").read_bytes():
                found[int(folder.name)] = (folder / "comm").read_text().strip()
    return found


def is_killed(pid):
    """Whether it has been sent SIGKILL. The system may take a while longer to clear it away."""
    try:
        pending = re.search(r"^ShdPnd:\s*(\w+)", Path(f"/proc/{pid}/status").read_text(), re.M)[1]
    except OSError:
        return True
    return bool(int(pending, 16) >> (signal.SIGKILL - 1) & 1)


def has_card():
    """Whether an NVIDIA card lies on this machine's bus, driver or no driver."""
    return any(
        (device / "vendor").read_text() == "0x10de\n"
        and (device / "class").read_text()[:4] == "0x03"
        for device in Path("/sys/bus/pci/devices").glob("*")
    )


def write_controls(path, **controls):
    """The stand-in's card and faults: see standin/standin.h."""
    path.write_text(
        "".join(f"{key.replace('_', '-')}={value}\n" for key, value in controls.items())
    )


def profile_variables(folder):
    """Presets and settings lie in 2.10's profile, whichever GIMP runs."""
    return {"GIMP2_DIRECTORY": str(folder), "GIMP3_DIRECTORY": str(folder)}


def add_helper(profile, name):
    """One of tests/plug-ins. GIMP 3 wants each in a folder of its own."""
    if (BUILD / "tests/plug-ins" / name).exists():
        (profile / "plug-ins" / name).mkdir()
        shutil.copy(BUILD / "tests/plug-ins" / name, profile / "plug-ins" / name)


@functools.cache
def first_start():
    """The files in which GIMP keeps what it learns by starting each of its own plug-ins, and by
    timing its conversions. That takes it seconds."""
    with tempfile.TemporaryDirectory() as folder:
        run_script_fu(
            {
                **os.environ,
                **profile_variables(folder),
                "XDG_CACHE_HOME": f"{folder}/cache",
                "LC_ALL": "C.UTF-8",
            }
        )
        kept = [Path(folder, "pluginrc"), *Path(folder).glob("cache/babl/*")]
        files = {str(path.relative_to(folder)): path.read_bytes() for path in kept}
    return files | ({f"cache/gimp-cuda/pluginrc-{SERIES}": files["pluginrc"]} if GIMP3 else {})


def add_built_plug_in(home, worker):
    shutil.copy(PLUG_IN, home)
    if worker and Path(worker).exists():
        (home / "gimp-cuda-worker").symlink_to(worker)
    if (BUILD / "gimp-cuda-gegl.so").exists():
        shutil.copy(BUILD / "gimp-cuda-gegl.so", home)
    built = (BUILD / name for name in ("gimp-cuda-direct", "gimp-cuda-fetch", "locale"))
    for extra in (WINDOWS, *built, SOURCE / "icons"):
        if extra.exists():
            (home / extra.name).symlink_to(extra)


def make_profile(folder, worker=WORKER, gimprc=""):
    """Installs the plug-in into a new GIMP profile, and returns the environment to use it."""
    folder = Path(folder)
    home = folder / "plug-ins/gimp-cuda"
    home.mkdir(parents=True)
    if BUNDLE:
        for file in Path(BUNDLE, "gimp3" if GIMP3 else "gimp2").iterdir():
            (home / file.name).symlink_to(file)
    else:
        add_built_plug_in(home, worker)
    if GIMP3 and (home / "gimp-cuda-gegl.so").exists():
        (folder / OPERATIONS).parent.mkdir(parents=True)
        (folder / OPERATIONS).symlink_to("../../../plug-ins/gimp-cuda/gimp-cuda-gegl.so")
    for helper in ("test-driver", "test-floor"):
        add_helper(folder, helper)
    # GIMP 3 asks every plug-in again if the language has changed.
    (folder / "gimprc").write_text('(prev-language "C.UTF-8")\n' * GIMP3 + gimprc)
    for name, content in first_start().items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    (folder / "tmp").mkdir()
    return {
        **os.environ,
        **profile_variables(folder),
        "LC_ALL": "C.UTF-8",
        "LANGUAGE": "",
        "XDG_CACHE_HOME": str(folder / "cache"),
        "XDG_DATA_HOME": str(folder / "data"),
    }


def console_with(*commands):
    """The command line that runs each piece of Script-Fu as a -b of its own, as users do."""
    batch = [part for command in (*commands, "(gimp-quit 0)") for part in ("-b", command)]
    language = ["--batch-interpreter=plug-in-script-fu-eval", "--quit"] if GIMP3 else []
    return ["gimp-console", "-i", "-d", "-f", *language, *batch]


def run_script_fu(env, *commands, timeout=300):
    """Returns what GIMP printed."""
    return subprocess.run(
        console_with(*commands),
        env=env,
        timeout=timeout,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=True,
    ).stdout


def _encode(kind, value):
    text = ",".join(map(str, value)) if isinstance(value, (list, tuple)) else str(value)
    return f"{kind}:{quote(text)}"


def _decode(field):
    kind, text = field.split(":", 1)
    items = text.split(",")[:-1]
    return {
        STRING: lambda: unquote(text),
        FLOAT: lambda: float(text),
        FLOATARRAY: lambda: np.array(items, float),
        INT32ARRAY: lambda: list(map(int, items)),
        STRINGARRAY: lambda: list(map(unquote, items)),
    }.get(int(kind), lambda: int(text))()


class Gimp:
    """A running GIMP. `env` adds variables, or with None removes them."""

    def __init__(
        self, folder, env=None, worker=WORKER, gimprc="", command=("gimp-console", "-i", "-d", "-f")
    ):
        self.folder = Path(folder)
        self.profile = self.folder / "profile"
        self.env = {**make_profile(self.profile, worker, gimprc), **(env or {})}
        self.env = {key: str(value) for key, value in self.env.items() if value is not None}
        self.command = command
        self.timeout = 600
        self.seconds = 0.0  # what the last call took, measured inside GIMP
        self._signatures = {}
        self.start()

    def start(self):
        """Starts GIMP; after close(), again with the same profile."""
        pipes = {}
        for name in ("REQUESTS", "REPLIES"):
            path = pipes[f"TEST_DRIVER_{name}"] = self.folder / name.lower()
            path.unlink(missing_ok=True)
            os.mkfifo(path)
        self._requests, self._replies = (os.open(path, os.O_RDWR) for path in pipes.values())
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(
                [*self.command, "--batch-interpreter", "test-driver", "-b", "serve"],
                env={**self.env, **pipes},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.call_typed("gimp-version")

    def close(self):
        if self._requests is None:
            return
        if self.process.poll() is None:
            self.send("gimp-quit", (INT32, 1))
        try:
            self.process.wait(20)
        except subprocess.TimeoutExpired:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        os.close(self._requests)
        os.close(self._replies)
        self._requests = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def settings(self, backend="auto", memory="auto", budget=0):
        """Writes the profile's settings.ini, which variables override."""
        (self.profile / "gimp-cuda").mkdir(exist_ok=True)
        (self.profile / "gimp-cuda/settings.ini").write_text(
            f"[settings]\nversion=1\nbackend={backend}\nmemory={memory}\nmemory-mb={budget}\n"
        )

    def log(self):
        """All that GIMP and its plug-ins have printed."""
        return (self.folder / "log").read_text(errors="replace")

    def processes(self, name=None):
        """Those of this profile that are alive."""
        found = processes_with(f"GIMP2_DIRECTORY={self.profile}")
        return [pid for pid, own_name in found.items() if name in (None, own_name)]

    def workers(self):
        return self.processes("gimp-cuda-worker"[:15])

    def send(self, name, *typed):
        """Starts a call with (type, value) arguments; receive() waits for it."""
        fields = [_encode(STRING, name), *(_encode(*pair) for pair in typed)]
        with open(self._requests, "wb", closefd=False) as requests:
            requests.write(" ".join(fields).encode() + b"\n")

    def receive(self):
        line, deadline = bytearray(), time.monotonic() + self.timeout
        while not line.endswith(b"\n"):
            if select.select([self._replies], [], [], 0.5)[0]:
                line += os.read(self._replies, 1 << 20)
            else:
                assert self.process.poll() is None, f"GIMP died:\n{self.log()}"
                assert time.monotonic() < deadline, f"GIMP hangs:\n{self.log()}"
        microseconds, *fields = line.decode().split()
        self.seconds = int(microseconds) / 1e6
        status, *values = map(_decode, fields)
        if status != SUCCESS:
            raise PdbError(status, values[0] if values and isinstance(values[0], str) else "")
        return values[0] if len(values) == 1 else values

    def call_typed(self, name, *typed):
        self.send(name, *typed)
        return self.receive()

    def signature(self, name):
        """In GIMP 2.10: the (type, name) of each argument, and of each result."""
        if name not in self._signatures:
            counts = self.call_typed("gimp-procedural-db-proc-info", (STRING, name))[-2:]
            self._signatures[name] = [
                [
                    tuple(
                        self.call_typed(
                            f"gimp-procedural-db-proc-{what}", (STRING, name), (INT32, i)
                        )[:2]
                    )
                    for i in range(count)
                ]
                for what, count in zip(("arg", "val"), counts)
            ]
        return self._signatures[name]

    def begin(self, name, *args):
        """Starts a call; receive() waits for it."""
        if GIMP3:
            name, *args = IN_GIMP3.get(name, lambda *same: (name, *same))(*args)
        kinds = [STRING] * len(args) if GIMP3 else [kind for kind, _ in self.signature(name)[0]]
        self.send(name, *zip(kinds, args))

    def call(self, name, *args):
        """Returns the procedure's result, or a list of them, or raises PdbError."""
        self.begin(name, *args)
        return self.receive()

    def info(self):
        text = self.call("plug-in-cuda-info", NONINTERACTIVE)
        return {
            key: value.strip()
            for key, _, value in (line.partition(":") for line in text.splitlines())
        }

    def new_layer(self, pixels, linear=False):
        """A new image with one layer. The array is height x width x (Y, YA, RGB or RGBA)."""
        height, width, channels = pixels.shape
        image = self.call(
            "gimp-image-new-with-precision",
            width,
            height,
            int(channels < 3),
            PRECISIONS[pixels.dtype.name] + (0 if linear else 50),
        )
        drawable = self.call(
            "gimp-layer-new",
            image,
            width,
            height,
            {3: 0, 4: 1, 1: 2, 2: 3}[channels],
            "layer",
            100,
            28,
        )
        self.call("gimp-image-insert-layer", image, drawable, -1, 0)
        layer = Layer(self, image, drawable)
        layer.put(pixels)
        return layer

    def filter(self, pixels, recipe, linear=False):
        """The pixels after a trip through plug-in-cuda-apply."""
        with self.new_layer(pixels, linear) as layer:
            return layer.apply(recipe).get()


class Layer:
    """Any drawable. Leaving a `with` block deletes its image."""

    def __init__(self, gimp, image, drawable):
        self.gimp, self.image, self.id = gimp, image, drawable
        self._file = gimp.folder / "pixels.raw"

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if not failure:
            self.gimp.call("gimp-image-delete", self.image)

    def duplicate(self):
        """The top layer of a copy of its image."""
        image = self.gimp.call("gimp-image-duplicate", self.image)
        return Layer(self.gimp, image, self.gimp.call("gimp-image-get-layers", image)[1][0])

    def put(self, pixels):
        pixels.tofile(self._file)
        self.gimp.call_typed("pixels-put", (DRAWABLE, self.id), (STRING, self._file))
        self._file.unlink()

    def get(self):
        precision = self.gimp.call("gimp-image-get-precision", self.image) // 100 * 100
        dtype = next(name for name, number in PRECISIONS.items() if number == precision)
        self.gimp.call_typed("pixels-get", (DRAWABLE, self.id), (STRING, self._file))
        pixels = np.fromfile(self._file, dtype)
        self._file.unlink()
        return pixels.reshape(
            self.gimp.call("gimp-drawable-height", self.id),
            self.gimp.call("gimp-drawable-width", self.id),
            -1,
        )

    def is_linear(self):
        return not set("'~") & set(self.gimp.call_typed("pixel-format", (DRAWABLE, self.id)))

    def selection(self):
        """The selection's strength over the whole canvas."""
        mask = self.gimp.call("gimp-image-get-selection", self.image)
        return Layer(self.gimp, self.image, mask).get()

    def run(self, procedure, *args):
        """Calls a plug-in procedure on this drawable, non-interactively."""
        return self.gimp.call(procedure, NONINTERACTIVE, self.image, self.id, *args)

    def apply(self, recipe):
        self.run("plug-in-cuda-apply", recipe)
        return self

    def add_live_filter(self, operation, **texts):
        """In GIMP 3. The properties that are given take text. Returns the filter."""
        settings = [(STRING, word) for pair in texts.items() for word in pair]
        return self.gimp.call_typed(
            "append-filter", (STRING, self.id), (STRING, operation), *settings
        )

    def histogram(self, bins):
        """The counts as 6 x bins, and the statistics as 6 x 6."""
        _, counts, _, stats = self.run("plug-in-cuda-histogram", bins)
        return counts.reshape(6, bins), stats.reshape(6, 6)
