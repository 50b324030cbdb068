"""A stand-in card with a cache folder of its own, for tests of the worker that need no GIMP."""

import os
import re
import subprocess

from driver import Engine
from harness import BUILD, NO_VARIABLES, STANDIN, processes_with, wait_until, write_controls


class Card:
    def __init__(self, folder, worker=STANDIN, env=None, **controls):
        self.folder, self.worker = folder, worker
        self.env = {
            **NO_VARIABLES,
            "GIMP_CUDA_BACKEND": "cuda",
            "GC_STANDIN_CONTROL": folder / "control",
            "XDG_CACHE_HOME": folder / "cache",
            **(env or {}),
        }
        self.change(**controls)

    def change(self, **controls):
        """For the processes that start from now on: see standin/standin.h."""
        write_controls(self.folder / "control", log=self.folder / "log", **controls)
        (self.folder / "log").write_text("")

    def engine(self, memory=None, beside=None):
        return Engine({**self.env, "GIMP_CUDA_MEMORY": memory}, self.worker, beside)

    def ask(self, what, engine, memory=None):
        """Runs ask-engine with the worker of `engine`."""
        env = {**os.environ, **self.env, "LC_ALL": "C.UTF-8", "GIMP_CUDA_MEMORY": memory}
        return subprocess.run(
            [BUILD / "tests/standin/ask-engine", what, self.worker, str(engine.process.pid)],
            env={key: str(value) for key, value in env.items() if value is not None},
            capture_output=True,
            text=True,
            timeout=500,
        )

    def status(self, engine, memory=None):
        return dict(re.findall(r"(.*?): (.*)", self.ask("status", engine, memory).stdout))

    def mode(self, engine, memory=None):
        status = self.status(engine, memory)
        return status["memory"], status["memory-reason"]

    def logged(self, kind):
        return re.findall(f"^{kind}: (.*)", (self.folder / "log").read_text(), re.MULTILINE)

    def total(self, kind):
        return sum(map(int, self.logged(kind)))

    def processes(self, name=None):
        found = processes_with(f"GC_STANDIN_CONTROL={self.folder / 'control'}")
        return [pid for pid, its_name in found.items() if name in (None, its_name)]

    def assert_clean_exit(self):
        wait_until(lambda: not self.processes())
        assert self.logged("exit") and not self.logged("violation")
