"""Our GEGL operations: in a graph of their own, and in GIMP 2.10's core."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np

import oracle
from driver import Driver
from harness import BUILD, WORKER, Gimp

MODULE = BUILD / "gimp-cuda-gegl.so"
PROBES = BUILD / "tests/gegl/probes.so"
TYPES = {
    "uint8": "u8",
    "uint16": "u16",
    "uint32": "u32",
    "float16": "half",
    "float32": "float",
    "float64": "double",
}
AUTOMATIC = {"divisor", "offset", "sigma-y", "angle", "strength", "chroma", "level", "height"}


def install(home, operations, worker=WORKER):
    """As `make install-user` does it: the module in the plug-in's folder, and a link for GEGL."""
    home.mkdir(parents=True, exist_ok=True)
    operations.mkdir(parents=True, exist_ok=True)
    shutil.copy(MODULE, home)
    for name, target in (("gimp-cuda-worker", worker), ("locale", BUILD / "locale")):
        if target and target.exists() and not (home / name).exists():
            (home / name).symlink_to(target)
    (operations / "gimp-cuda.so").symlink_to(home / MODULE.name)
    (operations / PROBES.name).symlink_to(PROBES)


@functools.cache
def stock_operations():
    return (
        os.environ.get("GEGL_PATH")
        or subprocess.check_output(
            ["pkg-config", "--variable=pluginsdir", "gegl-0.4"], text=True
        ).strip()
    )


def format_of(pixels, linear=False):
    model = ["Y", "YA", "RGB", "RGBA"] if linear else ["Y'", "Y'A", "R'G'B'", "R'G'B'A"]
    return f"{model[pixels.shape[2] - 1]} {TYPES[pixels.dtype.name]}"


def as_operation(recipe):
    """The name and the properties of the operation that does what a recipe does."""
    steps = oracle.parse(recipe)
    if len(steps) > 1:
        return "cuda:recipe", {"recipe": recipe}
    name, arguments = steps[0]
    values = {}
    for key, value in arguments.items():
        key = "operator" if key == "operation" else key.replace("_", "-")
        value = {"true": 1, "false": 0}.get(value, value)
        values[key] = int(value) if isinstance(value, float) and value.is_integer() else value
        if key in AUTOMATIC and name != "denoise-photo":
            values[f"{key}-auto"] = 0
    return f"cuda:{name}", values


class Graph(Driver):
    """A buffer, which is node 0, and then a line of operations."""

    PROGRAM = BUILD / "tests/gegl/driver"

    def __init__(self, folder, env=None, worker=WORKER):
        folder = Path(folder)
        install(folder / "gimp-cuda", folder / "operations", worker)
        own = {
            "GEGL_PATH": f"{folder / 'operations'}:{stock_operations()}",
            "GIMP2_DIRECTORY": folder,
            "XDG_CACHE_HOME": folder / "cache",
            "LANGUAGE": "",
            # Otherwise babl picks among conversions of lesser accuracy by timing them.
            "BABL_TOLERANCE": "0.0",
        }
        super().__init__([self.PROGRAM], {**own, **(env or {})})
        self.n_nodes, self.extent, self.like = 0, None, None

    def ask(self, command, text="", *numbers, payload=b""):
        text = text if isinstance(text, bytes) else text.encode()
        return self.call(command, len(text), *numbers, payload=text + payload)

    def load(self, pixels, linear=False, origin=(0, 0), profile=b"", name=None):
        self.extent = (*origin, pixels.shape[1], pixels.shape[0])
        self.n_nodes, self.like = 1, (pixels, linear)
        self.ask(
            "buffer",
            name or format_of(pixels, linear),
            len(profile),
            *self.extent,
            payload=profile + pixels.tobytes(),
        )

    def paint(self, x, y, pixels):
        """Returns the rectangle of the result that is then out of date."""
        reply = self.ask("paint", "", x, y, *pixels.shape[1::-1], payload=pixels.tobytes())
        return tuple(map(int, reply.split()))

    def append(self, name, values=None):
        """Returns the node's number."""
        self.ask("append", name)
        self.n_nodes += 1
        self.set(self.n_nodes - 1, values or {})
        return self.n_nodes - 1

    def set(self, node, values):
        for key, value in values.items():
            self.ask(
                "set",
                f"{key}=".encode() + (value if isinstance(value, bytes) else str(value).encode()),
                node,
            )

    def get(self, node, key):
        return self.ask("get", key, node).decode()

    def render(self, rect=None, like=None, shrink=1):
        """In the format that was loaded, or that of `like`: pixels, and if they are linear."""
        pixels, linear = like or self.like
        x, y, width, height = rect or self.extent
        reply = self.ask("render", format_of(pixels, linear), x, y, width, height, shrink)
        return np.frombuffer(reply, pixels.dtype).reshape(height, width, -1)

    def seconds_to_render(self, rect):
        return int(self.ask("time", "", *rect)) / 1e6

    def filter(self, pixels, recipe, linear=False):
        self.load(pixels, linear)
        self.append(*as_operation(recipe))
        return self.render()

    def key(self, *path):
        return self.ask("key", " ".join(path)).decode()

    def signatures(self):
        return self.ask("signatures").decode().splitlines()

    def messages(self):
        """Those since this was last asked."""
        return self.ask("messages").decode().splitlines()


class OperatingGimp(Gimp):
    """GIMP 2.10, which can be made to run any operation in its core: see gegl/probes.c."""

    def __init__(self, folder, env=None, worker=WORKER, **options):
        self.choice, self.worker = Path(folder) / "operation.ini", worker
        self.clock = Path(folder) / "clock"
        own = {
            "GC_CLOCK": self.clock,
            "GEGL_PATH": f"{Path(folder) / 'operations'}:{stock_operations()}",
            "GC_CHOSEN_OPERATION": self.choice,
        }
        super().__init__(folder, {**own, **(env or {})}, worker, **options)

    def start(self):
        install(self.profile / "plug-ins/gimp-cuda", self.folder / "operations", self.worker)
        super().start()

    def operate(self, layer, name, values):
        lines = (
            f"{key}={value}".replace("\\", "\\\\").replace("\n", "\\n")
            for key, value in values.items()
        )
        self.choice.write_text("\n".join([f"[{name}]", *lines]))
        self.clock.unlink(missing_ok=True)
        layer.run("plug-in-antialias")
        return layer

    def longest_chunk(self):
        """Of the last operation, in seconds."""
        return max(map(int, self.clock.read_text().split())) / 1e6
