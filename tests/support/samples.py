"""The files that examples and test cases name, generated into the build folder."""

import functools
import io
import os

import numpy as np
from PIL import Image

from harness import BUILD
from pictures import scene


def identity_cube(side):
    """Indexed by blue, green and red, as a file lists its points."""
    return np.stack(np.meshgrid(*[np.linspace(0, 1, side)] * 3, indexing="ij")[::-1], -1)


def warm(rgb):
    """A look in which each colour depends on the others."""
    return np.clip(rgb ** [0.8, 1, 1.3] * 0.8 + 0.2 * np.roll(rgb, 1, -1) * rgb, 0, 1)


def cube_text(points, header=None, digits=6):
    header = header or f"LUT_{3 if points.ndim == 4 else 1}D_SIZE {len(points)}"
    text = io.StringIO()
    np.savetxt(text, points.reshape(-1, 3), f"%.{digits}f", header=header, comments="")
    return text.getvalue()


def reference_picture():
    file = io.BytesIO()
    Image.fromarray((warm(scene(60, 70, 3, "float64", 5)) * 200 + 20).astype("uint8")).save(
        file, "PNG"
    )
    return file.getvalue()


def logo():
    """A soft ring, with another colour hidden round it."""
    y, x = np.mgrid[-1:1:40j, -1:1:64j]
    alpha = np.clip(2 - 8 * np.abs(np.hypot(x, y) - 0.7), 0, 1)
    file = io.BytesIO()
    Image.fromarray(
        (np.dstack([alpha > 0, 0.6 + 0.4 * x, alpha == 0, alpha]) * 255).astype("uint8")
    ).save(file, "PNG")
    return file.getvalue()


MAKERS = {
    "logo.png": logo,
    "warm.cube": lambda: cube_text(warm(identity_cube(9))).encode(),
    "fade.cube": lambda: cube_text(np.linspace(0.1, 0.9, 7)[:, None] ** [0.8, 1, 1.3]).encode(),
    "reference.png": reference_picture,
}


@functools.cache
def sample(name):
    """Several test processes may write it at once."""
    path = BUILD / "tests/samples" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_bytes(MAKERS[name]())
    return draft.replace(path)
