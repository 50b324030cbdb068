"""What the tests of cut-out share: the model, and the masks that transformers makes with it."""

import fcntl
import functools
import json
import os
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from harness import BUILD, SOURCE
from pictures import photo, to_unit

MASKS = SOURCE / "tests/masks"
CASES = json.loads((MASKS / "cases.json").read_text())
MODEL_NAME = "sam2.1-hiera-tiny.safetensors"


@functools.cache
def model():
    """The real model's path. The product fetches it from its publisher, once for all tests."""
    with open(BUILD / "gimp-cuda-fetch") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.run([BUILD / "gimp-cuda-fetch"], check=True, timeout=1800)
    return Path(os.environ["GIMP_CUDA_MODELS"], MODEL_NAME)


def rows(numbers, scale=1):
    return "; ".join(" ".join(f"{n * scale:g}" for n in row) for row in np.atleast_2d(numbers))


def mask_levels(name):
    return np.array(Image.open(MASKS / f"{name}.png"))


def case(name, scale=1):
    """The photograph, the step, and the oracle's mask at the photograph's own size."""
    model()
    given = dict(CASES[name])
    pixels, reading = photo(name=given.pop("photo")), given.pop("reading", 1)
    words = [f"{key.replace('_', '-')}='{rows(value, scale)}'" for key, value in given.items()]
    return pixels, f"cut-out {' '.join(words)} reading={reading}", mask_levels(name) > 127


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


def assert_only_the_object_is_left(result, pixels):
    seen, colours = result[..., -1] > 0, result[..., :-1]
    assert np.array_equal(colours[seen], pixels[seen][:, : colours.shape[2]])
    assert np.all(to_unit(colours[~ndimage.maximum_filter(seen, 31)]) == 1)


@contextmanager
def hub(answer):
    """A server of the test's own. `answer` gets each request's handler. Gives its address."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            try:
                answer(self)
            except ConnectionError:
                pass

        def start(self, length):
            self.send_response(200)
            self.send_header("Content-Length", str(length))
            self.end_headers()

        def send(self, data):
            self.start(len(data))
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
