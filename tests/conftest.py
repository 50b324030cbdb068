"""Fixtures: shared engines and GIMPs on each back end, and a place for batches."""

import functools
import os
import re
import shutil
from contextlib import ExitStack

import pytest

from backends import BACKENDS, hold_to, with_budget
from batching import Batch, wait_for
from driver import Engine
from harness import BUILT_FOR, NO_VARIABLES, Gimp, add_helper, make_profile
from reading import ReadableGimp

# Processes take ever smaller runs of tests, so with the slow ones last they all end together.
FOLDERS = ["engine", "gegl", "project", "worker", "gimp", "batch", "gui"]
# These test our own scheduling, naming and reporting, whatever GIMP and the codecs are.
SAME_ON_EACH_SYSTEM = {
    f"test_{name}.py"
    for name in ("card_codec", "cards", "direct_faults", "hints", "measured", "naming", "self_test")
}
UNCOUNTED_SKIPS = ("needs a GPU", "due by release")


def varies_by_system(item):
    """What GIMP does with pixels is the same over the stand-in as over the CPU."""
    folder = item.path.parent.name
    if folder == "gimp":
        return not re.search(r"[\[-]standin[\]-]", item.name)
    if folder == "batch":
        return item.path.name not in SAME_ON_EACH_SYSTEM
    return folder in ("gegl", "gui") or item.path.name == "test_install.py"


def pytest_sessionfinish(session):
    """A test that is skipped because something is missing must not pass for one that has run."""
    expected = os.environ.get("GC_SKIPS")
    if expected is None or hasattr(session.config, "workerinput"):
        return
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    reasons = [report.longrepr[2] for report in reporter.stats.get("skipped", [])]
    count = sum(not any(words in reason for words in UNCOUNTED_SKIPS) for reason in reasons)
    if count != int(expected):
        reporter.write_line(f"\nGC_SKIPS expects {expected} skipped tests, and there are {count}.")
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: FOLDERS.index(item.path.parent.name))
    for item in items:
        if varies_by_system(item):
            item.add_marker(pytest.mark.varies_by_system)
        if item.path.parent.name == "gui":
            item.add_marker(pytest.mark.slow)
        if "direct" in item.fixturenames:
            continue
        if not BUILT_FOR and (
            item.path.parent.name not in ("engine", "gegl") or "gimp" in item.fixturenames
        ):
            item.add_marker(pytest.mark.skip("built without GIMP"))


@pytest.fixture(scope="session")
def engines():
    """Gives the engine for a back end's name and a budget, and starts it if need be."""
    with ExitStack() as running:
        yield functools.cache(
            lambda name, megabytes: running.enter_context(
                Engine(**with_budget(hold_to(name), megabytes))
            )
        )


@pytest.hookimpl(trylast=True)
def pytest_generate_tests(metafunc):
    """The last parameter, so that the back ends follow each other and share an oracle's result."""
    if "engine_name" in metafunc.fixturenames:
        metafunc.parametrize("engine_name", BACKENDS)


@pytest.fixture
def engine(engines, engine_name):
    """The engine alone, on each back end in turn."""
    return engines(engine_name, 0)


@pytest.fixture
def engine_in(engines, engine_name):
    """The same under a budget of so many megabytes, which cuts even small images into bands."""
    return functools.partial(engines, engine_name)


@pytest.fixture(scope="session")
def gimp(tmp_path_factory):
    """With the back end that the environment asks for, as a user would get it."""
    with Gimp(tmp_path_factory.mktemp("gimp")) as running:
        yield running


@pytest.fixture(scope="session", params=BACKENDS)
def backend(request):
    return hold_to(request.param)


@pytest.fixture(scope="session")
def each(backend, tmp_path_factory):
    """A GIMP on each back end in turn."""
    with Gimp(tmp_path_factory.mktemp("each"), **backend) as running:
        yield running


@pytest.fixture(scope="session")
def banded(backend, tmp_path_factory):
    """The same under a budget that cuts even small images into bands."""
    with Gimp(tmp_path_factory.mktemp("banded"), **with_budget(backend, 3)) as running:
        yield running


@pytest.fixture(scope="session")
def batch_profile(tmp_path_factory):
    """A profile with the plug-in and the faulty loader, which GIMP has already looked through."""
    root = tmp_path_factory.mktemp("batch")
    make_profile(root / "profile")
    add_helper(root / "profile", "faulty")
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
    assert not shared_windows.criticals()
