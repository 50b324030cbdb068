"""What the worker of a test's own GIMP does with bad requests, and with another user."""

import ctypes
import random
import socket
import struct
import subprocess
import sys

import pytest

from accuracy import check
from harness import wait_until
from marks import needs_root, needs_standin
from pictures import scene
from rig import Rig

pytestmark = needs_standin

GREETING, ALIVE, READY, _, ERROR, JOB, PLAN, BAND, DONE, FINISH, COUNTERS = range(11)
DECODE, ENCODE, REUSE = 13, 15, 18
SENT, KEPT, ON_CARD = range(3)
NOBODY = {"user": 65534, "group": 65534, "extra_groups": [], "cwd": "/", "env": {}}
FIELDS = {
    "settings": "(0, 0)",
    "format": "0, 3, false, false",
    "space": "(2.4, 0.055, 12.92, 0.04, 0, 100000000, 0, [])",
    "size": "20, 10",
    "generation": "0",
    "area": "(0, 0, 20, 10)",
    "end": "0",
    "masked": "false",
    "keeps": "false",
    "assets": "[]",
    "steps": "[('histogram', [(true, 256, '')], '')]",
}
REQUEST = (
    "({settings}, (({format}, {space}, 0, false), {size}, {generation}), "
    "({area}, {end}, {masked}, 0, {keeps}), ([], {assets}), {steps})"
)
MATRIX = {
    "end": "1",
    "steps": "[('color-matrix', [(true, 0, 'm'), (true, 0, ''), (true, 1, '')], '')]",
}


def message(kind, body=b""):
    return struct.pack("II", kind, len(body)) + body


def job(**changes):
    """A request for a histogram."""
    glib = ctypes.CDLL("libglib-2.0.so.0")
    glib.g_variant_parse.restype = glib.g_variant_get_data.restype = ctypes.c_void_p
    value = ctypes.c_void_p(
        glib.g_variant_parse(
            b"((ii)((iibb(dddduuuad)db)iit)((iiii)ibib)(asa(s(iii)ay))a(sa(bds)s))",
            REQUEST.format(**FIELDS | changes).encode(),
            None,
            None,
            None,
        )
    )
    assert value
    return message(
        JOB, ctypes.string_at(glib.g_variant_get_data(value), glib.g_variant_get_size(value))
    )


def band(*numbers):
    return message(BAND, struct.pack("5i", *numbers))


@pytest.fixture(scope="module")
def shared_rig(tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("socket")) as running:
        yield running


@pytest.fixture
def rig(shared_rig):
    """The same worker must go on serving."""
    shared_rig.settings("cuda")
    workers = shared_rig.info() and shared_rig.workers()
    yield shared_rig
    check(shared_rig, scene(20, 30), "desaturate")
    assert shared_rig.workers() == workers and not shared_rig.logged("violation")


def exchange(rig, *messages):
    """Returns the kind and the body of the answer to the last message."""
    with socket.socket(socket.AF_UNIX) as link, link.makefile("rb") as answers:

        def receive():
            while True:
                kind, length = struct.unpack("II", answers.read(8))
                body = answers.read(length)
                if kind != ALIVE:
                    return kind, body

        link.settimeout(60)
        link.connect(rig.address())
        assert (receive()[0], receive()[0]) == (GREETING, READY)
        for one in messages:
            link.sendall(one)
            answer = receive()
        return answer


def test_a_good_request_is_served(rig):
    assert exchange(rig, job(), band(0, 0, 0, 20, 10), message(FINISH))[0] == COUNTERS


def test_a_kept_layer_serves_only_the_same_pixels(rig):
    whole = [job(generation="7"), band(0, 0, 0, 20, 10), message(FINISH)]
    for before, changes, wanted in (
        (whole, {"generation": "7"}, ON_CARD),
        (whole, {"generation": "8"}, KEPT),
        (whole, {}, SENT),
        (whole, {"generation": "7", "size": "2000, 2000"}, SENT),
        ([], {"generation": "7"}, KEPT),  # that of another connection
    ):
        kind, plan = exchange(rig, *before, job(**changes))
        assert kind == PLAN and struct.unpack("iiiQQQi4x", plan)[-1] == wanted, changes


@pytest.mark.parametrize(
    "changes, words",
    [
        ({"settings": "(3, 0)"}, b"settings"),
        ({"settings": "(0, -1)"}, b"settings"),
        ({"format": "6, 3, false, false"}, b"format"),
        ({"format": "0, 5, false, false"}, b"format"),
        ({"space": "(nan, 0, 1, 0, 0, 100000000, 0, [])"}, b"colour space"),
        ({"size": "2147483647, 10"}, b"size"),
        ({"area": "(1, 0, 2147483647, 10)"}, b"size"),
        ({"area": "(-1, 0, 5, 5)"}, b"size"),
        ({"end": "-1"}, b"end"),
        ({"end": "1"}, b"counters"),
        ({"steps": "[]"}, b"number of steps"),
        ({"steps": "[('nothing', [], '')]"}, b"filter"),
        ({"steps": "[('median', [], '')]"}, b"filter"),
        ({"steps": FIELDS["steps"].replace("256", "1e9")}, b"bins"),
        (MATRIX, b"asset"),
        (MATRIX | {"assets": "[('m', (3, 3, 1), [1, 2, 3])]"}, b"matrix"),
        (MATRIX | {"assets": "[('m', (-1, 99999, 1), [])]"}, b"matrix"),
    ],
)
def test_a_bad_field_is_refused(rig, changes, words):
    kind, body = exchange(rig, job(**changes))
    assert kind == ERROR and words in body


def test_messages_out_of_place_are_refused(rig):
    good, rng = band(0, 0, 0, 20, 10), random.Random(1)
    for messages in (
        [message(99)],
        [struct.pack("II", JOB, 2**32 - 1)],
        [message(JOB)],
        [good],
        [job(), job()],
        [job(), message(FINISH)],
        [message(FINISH)],
        [job(), message(BAND)],
        [job(), band(3, 0, 0, 20, 10)],
        [job(), band(-1, 0, 0, 20, 10)],
        [job(), band(0, 0, 0, 20, 99999)],
        [job(), good, good],
        [message(DECODE)],
        [message(ENCODE)],
        [job(), message(ENCODE)],
        [message(REUSE, bytes(8))],
        [job(), message(REUSE, bytes(8))],
        *([message(DECODE, rng.randbytes(16 + 1664))] for _ in range(5)),
        *([message(JOB, rng.randbytes(rng.randrange(400)))] for _ in range(50)),
    ):
        kind, body = exchange(rig, *messages)
        assert kind == ERROR and b"malformed" in body, messages


def test_a_request_that_breaks_off_costs_nothing(rig):
    for length in (0, 3, 8, 30):
        with socket.socket(socket.AF_UNIX) as link:
            link.connect(rig.address())
            link.sendall(job()[:length])
    assert rig.info()["backend"] == "cuda"


@needs_root
def test_another_user_is_not_answered(rig):
    script = (
        "import socket, sys; s = socket.socket(socket.AF_UNIX);"
        "s.connect('\\0' + sys.argv[1]); print(len(s.recv(1)))"
    )
    for user, n_bytes in ((NOBODY, 0), ({}, 1)):
        assert (
            int(
                subprocess.check_output(
                    [sys.executable, "-c", script, rig.address()[1:]], timeout=60, **user
                )
            )
            == n_bytes
        )


@needs_root
def test_another_user_gets_no_pixels_by_posing_as_the_worker(shared_rig):
    script = (
        "import socket, sys; s = socket.socket(socket.AF_UNIX); s.settimeout(120);"
        "s.bind('\\0' + sys.argv[1]); s.listen(); print(flush=True);"
        "print(len(s.accept()[0].recv(1)))"
    )
    shared_rig.card()
    shared_rig.settings("auto")
    wait_until(lambda: not shared_rig.has_socket())
    with subprocess.Popen(
        [sys.executable, "-c", script, shared_rig.address()[1:]], stdout=subprocess.PIPE, **NOBODY
    ) as mock:
        mock.stdout.readline()
        check(shared_rig, scene(20, 30), "desaturate")
        assert int(mock.stdout.read()) == 0
    assert shared_rig.notices() == ["another user holds the worker's socket"]
