"""The engine without GIMP, through tests/engine/driver.c."""

import os
import select
import subprocess
import uuid

import numpy as np

from harness import BUILD, WORKER, processes_with
from pictures import DTYPES

PATIENCE = 300  # seconds


class EngineError(Exception):
    """A call that the engine refused."""


class Driver:
    """A program that runs serve.c's loop. Processes of one `name` count each other's workers."""

    def __init__(self, command, env, name=None):
        self.name = name or uuid.uuid4().hex
        env = {**os.environ, "LC_ALL": "C.UTF-8", "GC_TEST_ENGINE": self.name, **(env or {})}
        self.process = subprocess.Popen(
            command,
            env={key: str(value) for key, value in env.items() if value is not None},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def workers(self):
        found = processes_with(f"GC_TEST_ENGINE={self.name}")
        return [pid for pid, name in found.items() if name == "gimp-cuda-worker"[:15]]

    def send(self, *words, payload=b""):
        """Starts a command; receive() waits for it."""
        self.process.stdin.write(" ".join(map(str, words)).encode() + b"\n" + payload)
        self.process.stdin.flush()

    def receive(self):
        assert select.select([self.process.stdout], [], [], PATIENCE)[0], "the engine hangs"
        line = self.process.stdout.readline()
        assert line, "the engine died"
        outcome, length = line.split()
        reply = self.process.stdout.read(int(length))
        if outcome != b"ok":
            raise EngineError(reply.decode())
        return reply

    def call(self, *words, payload=b""):
        self.send(*words, payload=payload)
        return self.receive()


class Engine(Driver):
    """An engine with a worker of its own, or with that of the engine `beside`."""

    def __init__(self, env=None, worker=WORKER, beside=None):
        # The shell's number is the driver's too.
        command = [
            "sh",
            "-c",
            'exec "$0" "$1" "${2:-$$}"',
            BUILD / "tests/engine/driver",
            worker if worker and worker.exists() else "",
            str(beside.process.pid if beside else ""),
        ]
        super().__init__(command, env, beside and beside.name)
        self.shape = self.dtype = None

    def load(self, pixels, linear=False, selection=None):
        """Gives the source a new generation. The selection is its strength at each pixel."""
        height, width, channels = self.shape = pixels.shape
        self.dtype, bounds, mask = pixels.dtype, (0, 0, width, height), b""
        if selection is not None:
            rows, columns = np.nonzero(selection.reshape(height, width))
            bounds = columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1
            mask = selection.astype("float32").tobytes()
        kind = DTYPES.index(pixels.dtype.name), channels, int(linear)
        self.call(
            "source",
            *kind,
            width,
            height,
            int(bool(mask)),
            *bounds,
            payload=pixels.tobytes() + mask,
        )

    def prepare(self, recipe):
        self.call("recipe", len(recipe.encode()), payload=recipe.encode())

    def render(self, x=0, y=0, width=None, height=None):
        if not (width and height):
            whole = map(int, self.call("size").split())
            width, height = (given or side for given, side in zip((width, height), whole))
        reply = self.call("render", x, y, width, height)
        return np.frombuffer(reply, self.dtype).reshape(height, width, -1)

    def milliseconds(self):
        """That the last render took, from memory to memory."""
        return int(self.call("microseconds")) / 1000

    def chosen(self):
        """The last recipe, with the numbers that stood for "automatic"."""
        return self.call("chosen").decode()

    def filter(self, pixels, recipe, linear=False):
        self.load(pixels, linear)
        self.prepare(recipe)
        return self.render()

    def histogram(self, pixels, bins, linear=False, selection=None):
        """The counts as 6 x bins, and the statistics as 6 x 6."""
        self.load(pixels, linear, selection)
        table = np.frombuffer(self.call("histogram", bins)).reshape(6, -1)
        return table[:, :bins], table[:, bins:]

    def pixels_read(self):
        """Since this was last asked."""
        return int(self.call("pixels-read"))

    def fallback_reason(self):
        return self.call("fallback-reason").decode()

    def why_no_gpu(self):
        return self.call("why-no-gpu").decode()
