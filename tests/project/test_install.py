"""make install and make install-user put each file in its place, and take it away again."""

import os
import subprocess

import pytest

from harness import BUILD, BUILT_FOR, GIMP3, SERIES, SOURCE, WORKER
from operations import MODULE

PLUG_IN = {
    "gimp-cuda",
    "gimp-cuda-direct",
    "gimp-cuda-fetch",
    "gimp-cuda-ui.so",
    *(file.name for file in (WORKER, MODULE) if file.exists()),
    *(f"icons/{path.name}" for path in SOURCE.glob("icons/*.svg")),
    *(f"locale/{path.stem}/LC_MESSAGES/gimp-cuda.mo" for path in SOURCE.glob("po/*.po")),
}
MAJOR = 3 if GIMP3 else 2

pytestmark = pytest.mark.skipif(len(BUILT_FOR) > 1, reason="needs a build for one GIMP")


def make(*args, **env):
    subprocess.run(
        ["make", "-s", "-C", BUILD, *args],
        check=True,
        timeout=600,
        env={"PATH": os.environ["PATH"], **env},
    )


def files(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir()}


def expected(plug_ins, operations, prefix):
    return {f"{plug_ins}/gimp-cuda/{name}" for name in PLUG_IN} | {
        *([f"{operations}/gimp-cuda.so"] if MODULE.exists() else []),
        f"{prefix}/bin/gimp-cuda-batch",
        f"{prefix}/share/man/man1/gimp-cuda-batch.1",
    }


def test_prefix_and_destdir(tmp_path):
    where = (
        f"DESTDIR={tmp_path}",
        "prefix=/opt/x",
        "libdir=${prefix}/lib",
        "mandir=${prefix}/share/man",
    )
    make("install", *where)
    programs = {name for name in files(tmp_path) if not name.startswith("opt/x/share/doc/")}
    assert programs == expected(f"opt/x/lib/gimp/{MAJOR}.0/plug-ins", "opt/x/lib/gegl-0.4", "opt/x")
    make("uninstall", *where)
    assert not files(tmp_path) and not list(tmp_path.rglob("plug-ins/gimp-cuda"))


@pytest.mark.parametrize(
    "env, profile",
    [
        ({}, f".config/GIMP/{SERIES}"),
        ({"XDG_CONFIG_HOME": "{home}/my settings"}, f"my settings/GIMP/{SERIES}"),
        ({f"GIMP{MAJOR}_DIRECTORY": "{home}/a profile"}, "a profile"),
        ({f"GIMP{MAJOR}_DIRECTORY": "a relative one"}, "a relative one"),
    ],
)
def test_for_the_user(tmp_path, env, profile):
    home = tmp_path / "Zoë's home"
    theirs = {f"{profile}/gimp-cuda/settings.ini", f"{profile}/plug-ins/another"}
    for name in theirs:
        (home / name).parent.mkdir(parents=True)
        (home / name).touch()
    env = {"HOME": str(home), **{name: value.format(home=home) for name, value in env.items()}}
    make("install-user", **env)
    operations = ".local/share/gegl-0.4/plug-ins"
    assert files(home) == theirs | expected(f"{profile}/plug-ins", operations, ".local")
    assert (home / operations / "gimp-cuda.so").exists() == MODULE.exists()
    make("uninstall-user", **env)
    assert files(home) == theirs
