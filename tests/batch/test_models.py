"""--get-models, with a server of the test's own in the publisher's place."""

import hashlib
import signal
import socket
import subprocess
import threading

import pytest

from batching import COMMAND, PATIENCE, noise, wait_for, write
from marks import needs
from objects import MODEL_NAME, hub, model

SHA256 = "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7"


@pytest.fixture
def fresh(batch):
    batch.env |= {"GIMP_CUDA_MODELS": str(batch.work / "models"), "no_proxy": "127.0.0.1"}
    return batch


def get(batch, address, status=0):
    return batch.run("--get-models", env={"HF_ENDPOINT": address}, status=status)


def test_the_publishers_file_is_the_one_that_we_know():
    assert hashlib.sha256(model().read_bytes()).hexdigest() == SHA256


def test_it_fetches_once_and_only_when_asked(fresh):
    asked = []

    def answer(request):
        asked.append(request.path)
        if request.path == "/moved":
            return request.send(model().read_bytes())
        request.send_response(302)
        request.send_header("Location", "/moved")
        request.end_headers()

    write(fresh / "a.png", noise())
    with hub(answer) as address:
        job = ("-r", "cut-out points='5 5'", "-o", "out", "a.png")
        assert "--get-models" in fresh.run(*job, env={"HF_ENDPOINT": address}, status=2).stderr
        assert not asked
        said = get(fresh, address).stdout
        assert "156 MB" in said and "Apache-2.0" in said and "127.0.0.1" in said
        assert asked[0].startswith("/facebook/sam2.1-hiera-tiny/resolve/de431c40")
        get(fresh, address)
        assert len(asked) == 2 and fresh.files("models") == [MODEL_NAME]

        with open(fresh / f"models/{MODEL_NAME}", "r+b") as file:
            file.seek(99999999)
            file.write(b"damage")
        assert "is damaged" in fresh.errors(*job)["a.png"]
        fresh.run("--get-models", *job, env={"HF_ENDPOINT": address})
        assert len(asked) == 4 and fresh.files("out") == ["a.png"]


def break_off(request):
    request.start(155908064)
    request.wfile.write(b"x" * 100000)


@pytest.mark.parametrize(
    "answer, message",
    [
        (lambda request: request.send_error(404), "404"),
        (lambda request: request.send(b"<html>Please log in</html>"), "is not the model"),
        (lambda request: request.send(model().read_bytes()[:-1] + b"?"), "is not the model"),
        (lambda request: request.send(model().read_bytes() + b"more"), "is not the model"),
        (break_off, "by other means"),
    ],
    ids=["gone", "a portal", "damaged", "too long", "broken off"],
)
def test_a_failure_stores_nothing(fresh, answer, message):
    with hub(answer) as address:
        assert message in get(fresh, address, 1).stderr
    assert not fresh.files("models")


def test_no_network(fresh):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        said = get(fresh, f"http://127.0.0.1:{deaf.getsockname()[1]}", 1).stderr
    assert "Cannot fetch the model" in said and str(fresh.work / "models") in said


def test_an_interruption_leaves_nothing(fresh):
    started, done = threading.Event(), threading.Event()

    def stall(request):
        break_off(request)
        started.set()
        done.wait(PATIENCE)

    with hub(stall) as fresh.env["HF_ENDPOINT"]:
        process = fresh.start("--get-models", stdout=subprocess.DEVNULL)
        assert started.wait(PATIENCE)
        process.send_signal(signal.SIGTERM)
        process.communicate(timeout=PATIENCE)
        wait_for(lambda: not fresh.processes())
        done.set()
    assert not fresh.files("models")


@needs("unshare")
def test_a_full_disk(fresh):
    mount = "mount -t tmpfs -o size=1m none models"
    (fresh / "models").mkdir()
    if subprocess.run(["unshare", "-rm", "sh", "-c", mount], cwd=fresh.work).returncode:
        pytest.skip("needs leave to mount")
    with hub(lambda request: request.send(model().read_bytes())) as fresh.env["HF_ENDPOINT"]:
        script = f'{mount}; "$0" --get-models; echo $? $(ls -A models)'
        result = fresh.execute("unshare", "-rm", "sh", "-c", script, COMMAND)
    assert "No space left" in result.stderr and result.stdout.endswith("\n1\n")
