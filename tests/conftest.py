"""Fixtures: shared GIMPs, on each back end that can run here, and a place for batches."""

import os
import shutil

import pytest

from batching import Batch, wait_for
from harness import BUILD, NO_VARIABLES, STANDIN, Gimp, make_profile
from marks import skip_without_gpu
from reading import ReadableGimp


@pytest.fixture(scope="session")
def gimp(tmp_path_factory):
    """With the back end that the environment asks for, as a user would get it."""
    with Gimp(tmp_path_factory.mktemp("gimp")) as running:
        yield running


@pytest.fixture(scope="session", params=["cpu", "standin", "cuda"])
def backend(request, gimp):
    """The keyword arguments of a Gimp that is held to one back end."""
    if request.param == "standin":
        if not STANDIN.exists():
            pytest.skip("built without CUDA")
        return {"worker": STANDIN, "env": {"GIMP_CUDA_BACKEND": "cuda"}}
    if request.param == "cuda" and os.environ.get("GIMP_CUDA_BACKEND") != "cuda":
        skip_without_gpu(gimp)
    return {"env": {"GIMP_CUDA_BACKEND": request.param}}


@pytest.fixture(scope="session")
def each(backend, tmp_path_factory):
    """A GIMP on each back end in turn."""
    with Gimp(tmp_path_factory.mktemp("each"), **backend) as running:
        yield running


@pytest.fixture(scope="session")
def banded(backend, tmp_path_factory):
    """The same under a budget that cuts even small images into bands."""
    env = {**backend["env"], "GIMP_CUDA_MEMORY_MB": 3}
    with Gimp(tmp_path_factory.mktemp("banded"), **{**backend, "env": env}) as running:
        yield running


@pytest.fixture(scope="session")
def batch_profile(tmp_path_factory):
    """A profile with the plug-in and the faulty loader, which GIMP has already looked through."""
    root = tmp_path_factory.mktemp("batch")
    make_profile(root / "profile")
    shutil.copy(BUILD / "tests/plug-ins/faulty", root / "profile/plug-ins")
    Batch(root, root / "profile").script_fu()
    return root / "profile"


@pytest.fixture
def batch(tmp_path, batch_profile):
    """Each test may change its copy of the profile, and must leave nothing running."""
    profile = tmp_path / "profile"
    shutil.copytree(batch_profile, profile, symlinks=True, copy_function=link_or_copy)
    runner = Batch(tmp_path, profile)
    yield runner
    wait_for(lambda: not runner.processes())
    assert not runner.scratch_folders()


def link_or_copy(source, target):
    (os.link if os.access(source, os.X_OK) else shutil.copy2)(source, target)


@pytest.fixture(scope="module")
def shared_windows(tmp_path_factory):
    with ReadableGimp(tmp_path_factory.mktemp("windows"), NO_VARIABLES, worker=None) as started:
        yield started


@pytest.fixture
def windows(shared_windows):
    """A GIMP with windows but no worker, and with nothing stored in its profile."""
    for path in shared_windows.profile.glob("gimp-cuda/*.ini"):
        path.unlink()
    yield shared_windows
    assert "CRITICAL" not in shared_windows.log()
