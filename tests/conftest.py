"""Fixtures: a GIMP that tests share, on each back end that can run here."""

import os

import pytest

from harness import STANDIN, Gimp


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
        info = gimp.info()
        if info["backend"] != "cuda":
            pytest.skip(f"needs a GPU: {info['reason']}")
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
