"""What setup.sh decides on other machines, whose programs are played by small scripts."""

import shutil
import subprocess

import pytest

from harness import SOURCE

REAL = "bash cat dirname env grep mkdir nproc realpath sed sort".split()
CUDA_12 = ("12.9", "50 52 61 75 86 89 90")
CUDA_13 = ("13.0", "75 86 89 90 100 120")


class Machine:
    """A user with sudo, every package, no card and a toolkit that is too old."""

    def __init__(self, root):
        self.bin, self.source, self.log = root / "bin", root / "the source", root / "log"
        self.bin.mkdir()
        self.source.mkdir()
        shutil.copy(SOURCE / "setup.sh", self.source)
        for name in REAL:
            (self.bin / name).symlink_to(shutil.which(name))
        for name in ("apt-get", "make"):
            self.program(name, f'echo {name} "$@" >>"$LOG"')
        self.program("configure", 'echo configure "$@" >>"$LOG"; : >Makefile; : >config.status')
        (self.bin / "configure").rename(self.source / "configure")
        self.program("sudo", 'echo sudo >>"$LOG"; "$@"')
        self.program("id", "echo 1000")
        self.lacks()
        self.offers()
        self.toolkit("11.8", "50 75")

    def program(self, name, script):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def lacks(self, *packages):
        self.program(
            "dpkg-query", f'case " {" ".join(packages)} " in *" $4 "*) exit 1; esac; echo installed'
        )

    def offers(self, gimp="2.10.34-1", toolkit="(none)"):
        self.program(
            "apt-cache",
            f"case $2 in gimp) v='{gimp}';; *) v='{toolkit}'; esac; echo \"  Candidate: $v\"",
        )

    def toolkit(self, version, archs):
        self.program(
            "nvcc",
            f'case $1 in --version) echo "tools, release {version}, V";; '
            f'*) printf "sm_%s\\n" {archs}; esac',
        )

    def cards(self, capabilities):
        self.program("nvidia-smi", f'printf "%s\\n" {capabilities}')

    def run(self, *args, status=0, **env):
        """The commands that it ran. What it said is left in self.said."""
        self.log.write_text("")
        result = subprocess.run(
            [self.source / "setup.sh", *args],
            capture_output=True,
            text=True,
            env={"PATH": self.bin, "LOG": self.log, **env},
            timeout=120,
        )
        self.said = result.stderr
        assert result.returncode == status, self.said
        return self.log.read_text().splitlines()


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_only_missing_packages_are_installed(machine):
    assert machine.run("packages") == []
    machine.lacks("gimp", "xvfb")
    sudo, install = machine.run("packages")[-2:]
    assert sudo == "sudo" and install.endswith("--no-remove gimp xvfb")
    assert machine.run("selftest")[3].endswith("--no-remove gimp")
    machine.program("id", "echo 0")
    assert "sudo" not in machine.run("packages")


def test_no_sudo(machine):
    machine.lacks("gimp")
    (machine.bin / "sudo").unlink()
    assert machine.run("check", status=1) == []
    assert "apt-get install gimp" in machine.said


@pytest.mark.parametrize(
    "version, wanted", [("2.10.34-1", "libgimp2.0-dev"), ("3.0.4-3", "libgimp-3.0-dev")]
)
def test_it_takes_the_development_files_of_the_systems_gimp(machine, version, wanted):
    machine.lacks("libgimp2.0-dev", "libgimp-3.0-dev")
    machine.offers(version)
    assert machine.run("packages")[-1].endswith(f"--no-remove {wanted}")


def test_it_takes_libheifs_codecs_too_where_they_are_packages(machine):
    wanted = "libheif-plugin-libde265", "libheif-plugin-x265", "libgimp-3.0-dev"
    machine.lacks(*wanted)
    machine.offers("3.0.4-3", "1.19.8-1")
    assert machine.run("packages")[-1].endswith(f"--no-remove {' '.join(wanted)}")


def test_a_system_that_offers_no_gimp(machine):
    machine.lacks("gimp")
    machine.offers("(none)")
    assert not any("install" in line for line in machine.run("demo", status=1))
    assert "neither GIMP 2.10 nor GIMP 3" in machine.said


@pytest.mark.parametrize(
    "toolkit, cards, archs, advice",
    [
        (CUDA_13, "8.6", "86", ""),
        (CUDA_13, "12.0 8.6 8.6", "86,120", ""),
        (CUDA_12, "12.0 10.0", "90", ""),
        (CUDA_12, "6.1", "61", ""),
        (CUDA_13, "6.1", "75", "capability 6.1"),
        (CUDA_13, "NVIDIA-SMI has failed", "75", ""),
    ],
)
def test_it_builds_for_the_cards_at_hand(machine, toolkit, cards, archs, advice):
    machine.toolkit(*toolkit)
    machine.cards(cards)
    assert machine.run("check")[0] == f"configure --with-cuda-archs={archs}"
    assert advice in machine.said


@pytest.mark.parametrize(
    "offered, advice",
    [
        ("12.0.140~12.0.1-4build4", "apt-get install nvidia-cuda-toolkit"),
        ("11.8.89~11.8.0-5", "cuda-downloads"),
        ("(none)", "cuda-downloads"),
    ],
)
def test_a_card_without_a_toolkit(machine, offered, advice):
    machine.cards("8.6")
    machine.offers(toolkit=offered)
    assert machine.run("check")[0] == "configure --without-cuda"
    assert advice in machine.said


def test_it_configures_again_only_after_a_change(machine):
    machine.run("check")
    (make,) = machine.run("check")
    assert make.endswith(" check")
    machine.toolkit(*CUDA_13)
    assert machine.run("check")[0] == "configure --with-cuda-archs=75"
    flags = "--enable-werror --without-cuda"
    assert machine.run("check", CONFIGURE_FLAGS=flags)[0] == f"configure {flags}"


def test_a_folder_that_was_configured_by_hand_stays_so(machine):
    (machine.source / "config.status").touch()
    (make,) = machine.run("check")
    assert make.startswith(f"make -C {machine.source} ")


def test_bad_arguments_change_nothing(machine):
    assert machine.run(status=2) == machine.run("demo", "a", "b", status=2) == []
    assert machine.run("demo", machine.source / "absent.jpg", status=1) == []
    assert "absent.jpg" in machine.said
    result = machine.source / "demo/filtered/a.jpg"
    result.parent.mkdir(parents=True)
    result.touch()
    assert machine.run("demo", result, status=1) == []
    assert "would replace" in machine.said
