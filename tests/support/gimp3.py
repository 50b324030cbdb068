"""A headless GIMP 3 with our operations."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import WORKER
from operations import MODULE, PROBES

PROGRAM = "gimp-console-3.0"
AVAILABLE = shutil.which(PROGRAM) is not None
LONGEST_STRING = 500  # Script-Fu reads none of over 1024 bytes
CLOSE_ALL = "(for-each gimp-image-delete (vector->list (car (gimp-get-images))))"


class Symbol(str):
    """The name of a variable."""


def scheme(value):
    if isinstance(value, (int, float, Symbol)):
        return str(value)
    if len(value) > LONGEST_STRING:
        return f"(string-append {scheme(value[:LONGEST_STRING])} {scheme(value[LONGEST_STRING:])})"
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


def add_filter(name, values, how="merge"):
    """Script-Fu that merges a filter into `layer`, or appends it as a live one."""
    settings = " ".join(f"#:{key} {scheme(value)}" for key, value in values.items())
    return f'(gimp-drawable-{how}-new-filter layer "{name}" "" LAYER-MODE-REPLACE 1.0 {settings})'


def load(name):
    """Script-Fu that defines `image` and `layer`."""
    return f"""(define image (car (gimp-file-load RUN-NONINTERACTIVE {scheme(name)})))
               (define layer (vector-ref (car (gimp-image-get-layers image)) 0))"""


def save(name):
    return f"(gimp-file-save RUN-NONINTERACTIVE image {scheme(name)} -1)"


class Gimp3:
    """Each script starts GIMP anew, in `folder`, to which its file names are relative."""

    def __init__(self, env, worker=WORKER):
        self._scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self._scratch.name)
        operations = self.folder / ".local/share/gegl-0.4/plug-ins"
        operations.mkdir(parents=True)
        for file in (MODULE, worker):
            if file and file.exists():
                shutil.copy(file, self.folder)
        (operations / "gimp-cuda.so").symlink_to(self.folder / MODULE.name)
        shutil.copy(PROBES, operations)
        own = {"HOME": self.folder, "LC_ALL": "C.UTF-8", "PATH": os.environ["PATH"], **env}
        if "LD_LIBRARY_PATH" in os.environ:
            own["LD_LIBRARY_PATH"] = os.environ["LD_LIBRARY_PATH"]
        self.command = [
            *("env", "-i", "-C", self.folder),
            *(f"{key}={value}" for key, value in own.items() if value is not None),
            *(PROGRAM, "-i", "-d", "-f", "--quit", "--batch-interpreter=plug-in-script-fu-eval"),
            *("-b", '(load "script.scm")'),
        ]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._scratch.cleanup()

    def start(self, *commands):
        (self.folder / "script.scm").write_text("\n".join([*commands, CLOSE_ALL]))
        return subprocess.Popen(
            self.command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, *commands):
        """Returns what GIMP printed."""
        process = self.start(*commands)
        log = process.communicate(timeout=600)[0]
        # GIMP 3.0 has criticals of its own, in its TIFF exporter and as it quits.
        during, ending, _ = log.partition("batch command executed successfully")
        assert ending and not re.search(r"\(gimp:.*CRITICAL", during), log[-2000:]
        assert process.returncode == 0
        return log
