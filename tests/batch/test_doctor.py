"""gimp-cuda-batch --doctor finds each common fault of an installation, and its remedy works."""

import re
import shutil
from pathlib import Path

import pytest

from batching import COMMAND
from harness import BUILD, BUILT_FOR, GIMP3, PLUG_IN, SERIES
from marks import needs, needs_root, needs_standin, only_copy
from operations import MODULE

FLATPAK = "../profile/data/flatpak/app/org.gimp.GIMP"
NO_GIMP = {"PATH": "/nonexistent"}


@pytest.fixture
def plug_in(batch):
    """A copy of the program that a test may spoil."""
    path = batch.profile / "plug-ins/gimp-cuda/gimp-cuda"
    for program in list(path.parent.glob("gimp-cuda*")):
        program.unlink()
        own = PLUG_IN.with_name(program.name)
        shutil.copy2(own if own.exists() else BUILD / program.name, program)
    return path


def problems(batch, *args, **kwargs):
    """Each with its remedy."""
    printed = batch.run("--doctor", *args, status=1, **kwargs).stdout
    return re.findall(r"^PROBLEM +(.*\n(?: .*\n)*)", printed, re.MULTILINE)


def test_a_sound_installation(batch, plug_in):
    printed = batch.run("--doctor").stdout
    assert re.search(rf"^ok +GIMP {SERIES}\.\d+ is at ", printed, re.MULTILINE)
    assert f"GIMP loads the plug-in {plug_in}" in printed
    assert "The filters run on " in printed


def test_no_gimp(batch):
    (problem,) = problems(batch, env=NO_GIMP)
    assert "apt install gimp" in problem


@pytest.mark.parametrize(
    "version, remedy",
    [
        ("2.8.22", "is for GIMP 2.10 and 3"),
        ("2.10.38", "libgimp2.0-dev"),
        ("3.2.0", "libgimp-3.0-dev"),
    ],
)
def test_a_gimp_that_the_build_is_not_for(batch, version, remedy):
    if "libgimp" in remedy and int(version[0]) in BUILT_FOR:
        pytest.skip("the build is for that GIMP")
    other = batch / "gimp-console"
    other.write_text(f"#!/bin/sh\necho GNU Image Manipulation Program version {version}\n")
    other.chmod(0o755)
    problem = problems(batch, "--gimp", other)[0]
    assert f"GIMP {version}" in problem and remedy in problem


@pytest.mark.parametrize("kind, path", [("a Flatpak", FLATPAK), ("a Snap", "snap/gimp")])
def test_a_sandboxed_gimp_without_the_plug_in(batch, kind, path):
    (batch.home / path).mkdir(parents=True)
    assert any(f"{kind} GIMP" in text for text in problems(batch, env=NO_GIMP))
    assert re.search(f"warning +There is {kind} GIMP", batch.run("--doctor").stdout)


def test_an_app_image_will_do(batch):
    (batch.home / "Downloads/GIMP 3.0.4.AppImage").mkdir(parents=True)
    printed = batch.run("--doctor", env=NO_GIMP).stdout
    assert f"Run: gimp-cuda-appimage '{batch.home}/Downloads/GIMP 3.0.4.AppImage'" in printed
    assert "The filters run on " in printed


@needs_root
def test_what_a_flatpak_needs_of_the_driver(batch):
    def doctor(nodes):
        script = f"""mount -t tmpfs none /sys/module && mkdir /sys/module/nvidia
            echo 550.163.01 >/sys/module/nvidia/version
            touch null && mount --bind /dev/null null && mount -t tmpfs none /dev
            touch /dev/null {nodes} && mount --bind null /dev/null
            PATH=/nonexistent exec "$0" --doctor"""
        return batch.execute("unshare", "--mount", "sh", "-ec", script, COMMAND).stdout

    (batch.home / FLATPAK).mkdir(parents=True)
    link = batch.home / ".var/app/org.gimp.GIMP/data/gegl-0.4/plug-ins/gimp-cuda.so"
    link.parent.mkdir(parents=True)
    link.symlink_to(MODULE)
    extension = "org.freedesktop.Platform.GL.nvidia-550-163-01"
    printed = doctor("")
    assert f"flatpak install flathub {extension}" in printed and "nvidia-modprobe -u" in printed
    (batch.home / FLATPAK).parents[1].joinpath("runtime", extension).mkdir(parents=True)
    printed = doctor("/dev/nvidia-uvm")
    assert f"Flatpak has {extension}" in printed and "nvidia_uvm" not in printed


@only_copy
def test_the_wrong_folder_or_none(batch, plug_in):
    astray = plug_in.parent.rename(plug_in.parent.with_name("gimp-cuda-1.0"))
    (problem,) = problems(batch)
    assert str(astray) in problem and f"Move its folder to {plug_in.parent}" in problem
    shutil.rmtree(astray)
    (problem,) = problems(batch)
    assert "make install-user" in problem


@only_copy
def test_a_folder_that_gimp_was_told_to_leave_out(batch):
    (batch.profile / "gimprc").write_text('(plug-in-path "${gimp_plug_in_dir}/plug-ins")')
    (problem,) = problems(batch)
    assert "Folders > Plug-ins" in problem


@pytest.mark.parametrize(
    "name", ["gimp-cuda", pytest.param("gimp-cuda-worker", marks=needs_standin)]
)
def test_a_missing_run_bit(batch, plug_in, name):
    plug_in.with_name(name).chmod(0o644)
    problem = problems(batch)[0]
    batch.execute("sh", "-c", problem.split("Run: ")[1])
    batch.run("--doctor")


def test_the_windows_need_no_run_bit(batch, plug_in):
    """Debian installs shared objects without one."""
    module = plug_in.with_name("gimp-cuda-ui.so")
    module.chmod(0o644)
    assert f"{module} can run" in batch.run("--doctor").stdout


@needs("ldd")
@pytest.mark.parametrize("name, mode", [("gimp-cuda", 0o755), ("gimp-cuda-ui.so", 0o644)])
def test_a_missing_library(batch, plug_in, name, mode):
    path = plug_in.with_name(name)
    library = f"libgimp-{3 if GIMP3 else 2}.0.so.0".encode()
    path.write_bytes(path.read_bytes().replace(library, b"libgone-2.0.so.0"))
    path.chmod(mode)
    (problem,) = problems(batch)
    assert "libgone-2.0.so.0 => not found" in problem


@needs_standin
def test_a_missing_worker(batch, plug_in):
    plug_in.with_name("gimp-cuda-worker").unlink()
    assert "gimp-cuda-worker is missing" in problems(batch)[0]


def test_missing_windows(batch, plug_in):
    plug_in.with_name("gimp-cuda-ui.so").unlink()
    assert "gimp-cuda-ui.so is missing" in problems(batch)[0]


@pytest.mark.skipif(not MODULE.exists(), reason="built without GEGL")
def test_operations_that_gegl_does_not_find(batch, plug_in):
    env = {"XDG_DATA_HOME": str(batch / "data")}
    printed = batch.run("--doctor", env=env).stdout
    link, module = map(Path, re.search(r"Make (.*) a link to (.*)", printed).groups())
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(module)
    assert "GEGL finds the operations" in batch.run("--doctor", env=env).stdout
    module.unlink()
    assert "gimp-cuda-gegl.so is missing" in problems(batch)[0]


def test_a_gpu_that_is_required_but_absent(batch):
    env = {"GIMP_CUDA_BACKEND": "cuda", "CUDA_VISIBLE_DEVICES": ""}
    (problem,) = problems(batch, env=env)
    assert "The GPU is required" in problem
