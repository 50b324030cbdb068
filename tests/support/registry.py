"""The filters and their parameters, as `gimp-cuda-batch --list` gives them, and their examples."""

import functools
import os
import re
import subprocess

from harness import BUILD
from samples import sample

# These change the size, so no layer can take their result.
RESHAPING = ("resize", "crop", "upscale")
# These need a model, or a second picture of the first one's size, and have tests of their own.
OBJECTS = ("blur-background", "remove-object", "cut-out")


def ask_command(flag):
    return subprocess.check_output(
        [BUILD / "gimp-cuda-batch", flag],
        text=True,
        timeout=60,
        env={**os.environ, "LC_ALL": "C.UTF-8", "LANGUAGE": ""},
    )


def list_filters():
    """For each filter, the name, the default and the allowed values of each parameter."""
    line = re.compile(r"^  ([\w-]+)=((?:[\d ]+;)+(?: \d+)+(?= \d+ rows)|\S*) +(.*)", re.MULTILINE)
    return {
        block.partition(":")[0]: line.findall(block)
        for block in ask_command("--list").split("\n\n")
    }


@functools.cache
def all_examples():
    """Each filter's example recipe, by its name."""
    lines = subprocess.check_output([BUILD / "docs/make-reference", "--examples"], text=True)
    lines = re.sub(r"(?<=file=)\S+", lambda name: str(sample(name[0])), lines)
    return {line.split()[0]: line for line in lines.splitlines()}


def examples():
    """Those that suit any picture."""
    return {name: recipe for name, recipe in all_examples().items() if name not in OBJECTS}


def layer_examples():
    return {name: recipe for name, recipe in examples().items() if name not in RESHAPING}


def operation_examples():
    return {name: recipe for name, recipe in layer_examples().items() if "file=" not in recipe}


def span_of(allowed):
    """The ends of a number's range, or None for another kind of parameter."""
    span = re.search(r"(\S+) to ([^\s,]+)", allowed)
    return (float(span[1]), float(span[2])) if span and "kernel" not in allowed else None
