"""The bundle's scripts, among GIMPs that small scripts play. .ci/bundle tries the real ones."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import SOURCE, wait_until

REAL = "basename bash cp dirname grep ln mkdir mv readlink realpath rm rmdir sed sleep sort".split()
OPERATIONS = "gegl-0.4/plug-ins/gimp-cuda.so"


def write_script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


class User:
    def __init__(self, root):
        self.home, self.bin, self.unpacked = root / "a home", root / "bin", root / "un packed"
        self.installed = self.home / ".local/share/gimp-cuda/bundle"
        self.home.mkdir()
        shutil.copytree(SOURCE / "shipping/bundle", self.unpacked)
        for name in ("gimp-cuda-batch", "gimp-cuda-appimage", "gimp-cuda-gegl.so"):
            write_script(self.unpacked / "programs" / name, "")
        for major in "23":
            write_script(self.unpacked / f"gimp{major}/gimp-cuda", f"echo {major}")
        write_script(self.bin / "ldd", "")
        for name in REAL:
            (self.bin / name).symlink_to(shutil.which(name))

    def gimp(self, name, version):
        """It makes its profile when it first starts, and not if the folder is there."""
        profile = self.profile(version.rsplit(".", 1)[0])
        return write_script(
            self.bin / name,
            f'[ "$1" != --version ] || {{ echo GIMP version {version}; exit; }}\n'
            f'[ -d "{profile}" ] || {{ mkdir -p "{profile}" && : >"{profile}/gimprc"; }}',
        )

    def flatpak(self, version):
        self.gimp("in-sandbox", version)
        write_script(
            self.bin / "flatpak",
            'case $1 in info) echo command=in-sandbox;; *) c=${2#*=}; shift 3; "$c" "$@"; esac',
        )

    def profile(self, series):
        return self.home / ".config/GIMP" / series

    def plug_in(self, series):
        """Which GIMP's plug-in a profile has."""
        path = self.profile(series) / "plug-ins/gimp-cuda/gimp-cuda"
        return int(subprocess.check_output(path)) if path.exists() else None

    def run(self, *command, status=0, **env):
        env = {"HOME": self.home, "PATH": self.bin, **env}
        result = subprocess.run(command, capture_output=True, text=True, env=env, timeout=120)
        assert result.returncode == status, result.stderr
        return result.stdout + result.stderr

    def install(self, **options):
        return self.run(self.unpacked / "install.sh", **options)

    def ours(self):
        return sorted(str(path.relative_to(self.home)) for path in self.home.rglob("*gimp-cuda*"))


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)


def test_each_gimp_gets_its_plug_in_after_it_has_made_its_profile(user):
    user.gimp("gimp-2.10", "2.10.34")
    (user.bin / "gimp").symlink_to(user.gimp("gimp-3.0", "3.0.4"))
    user.flatpak("3.2.4")
    assert user.install().count("Installed for GIMP") == 3
    shutil.rmtree(user.unpacked)
    assert [user.plug_in(series) for series in ("2.10", "3.0", "3.2")] == [2, 3, 3]
    assert len(list(user.home.glob(".config/GIMP/*/gimprc"))) == 3
    for data in (".local/share", ".var/app/org.gimp.GIMP/data"):
        assert (user.home / data / OPERATIONS).exists()
    assert (user.home / ".local/bin/gimp-cuda-batch").exists()


def test_a_gimp_in_which_it_cannot_load_is_left_out(user):
    user.flatpak("3.2.4")
    user.profile("3.2").mkdir(parents=True)
    write_script(user.bin / "ldd", "echo 'libgone.so.1 => not found'")
    said = user.install()
    assert "Left out GIMP 3.2 (Flatpak)" in said and "libgone.so.1" in said and "No GIMP" in said
    assert user.plug_in("3.2") is None


def test_an_app_image_is_known_by_its_profile(user):
    for name in ("3.0", "3.0.old"):
        user.profile(name).mkdir(parents=True)
    assert "gimp-cuda-appimage" in user.install()
    assert (user.plug_in("3.0"), user.plug_in("3.0.old")) == (3, None)


def test_through_sh_and_a_link(user, tmp_path):
    user.gimp("gimp", "2.10.34")
    (tmp_path / "link").symlink_to(user.unpacked / "install.sh")
    assert "not on your PATH" in user.run("/bin/sh", tmp_path / "link")
    assert user.plug_in("2.10") == 2
    alone = shutil.copy(user.unpacked / "install.sh", tmp_path)
    assert "unpacked bundle" in user.run(alone, status=1)


def test_a_profile_that_a_variable_names(user):
    user.gimp("gimp", "2.10.34")
    assert "Start it once" in user.install(GIMP2_DIRECTORY="else where")
    (user.home / "else where").mkdir()
    user.install(GIMP2_DIRECTORY="else where")
    assert (user.home / "else where/plug-ins/gimp-cuda/gimp-cuda").exists()


def test_installing_again_and_removing_keep_what_the_user_stored(user):
    user.gimp("gimp", "2.10.34")
    user.flatpak("3.2.4")
    for kept in (".config/GIMP/2.10/gimp-cuda/settings.ini", ".local/share/gimp-cuda/models/a"):
        write_script(user.home / kept, "")
    before = user.ours()
    earlier = write_script(user.profile("2.10") / "plug-ins/gimp-cuda/gimp-cuda-old", "")
    user.install()
    user.install()
    user.run(user.installed / "install.sh")
    assert user.plug_in("2.10") == 2 and not earlier.exists()
    user.run(user.installed / "install.sh", "--uninstall")
    assert user.ours() == before and (user.home / kept).exists() and not user.installed.exists()
    assert "not installed" in user.run(user.unpacked / "install.sh", "--uninstall", status=1)


@pytest.mark.parametrize(
    "broken, cause", [("un packed/programs/gimp-cuda-batch", "glibc 2.36"), ("bin/cp", "Nothing")]
)
def test_a_failure_leaves_the_earlier_version(user, tmp_path, broken, cause):
    user.gimp("gimp", "2.10.34")
    user.install()
    before = user.ours()
    (tmp_path / broken).unlink()
    write_script(tmp_path / broken, "exit 1")
    assert cause in user.install(status=1)
    assert user.ours() == before and user.plug_in("2.10") == 2


def test_the_launcher_adds_to_the_app_images_path_and_unmounts_it(user, tmp_path):
    mounted, launcher = tmp_path / "mount point", user.unpacked / "gimp-cuda-appimage"
    write_script(mounted / "gimp", 'printf "%s\\n" "$GEGL_PATH" "$@"; exit 7')
    write_script(mounted / "AppRun", 'export GEGL_PATH="$APPDIR/gegl"\nexec "$APPDIR/gimp" "$@"')
    image = write_script(
        tmp_path / "a GIMP.AppImage", f'echo $$ >"$0.pid"; echo "{mounted}"; exec sleep 100'
    )
    assert user.run(launcher, image, "a $b.png", status=7).splitlines() == [
        f"{mounted}/gegl:{user.home}/.local/share/{os.path.dirname(OPERATIONS)}",
        "a $b.png",
    ]
    state = Path("/proc", Path(f"{image}.pid").read_text().strip(), "cwd")
    wait_until(lambda: not state.exists())
    assert "could not be mounted" in user.run(launcher, user.bin / "ldd", status=1)
    assert "no file" in user.run(launcher, "absent", status=1)
    assert "chmod +x" in user.run(launcher, user.unpacked / "README", status=1)
    assert "Usage" in user.run(launcher, status=2)
