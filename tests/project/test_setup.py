"""What setup.sh decides on other machines, whose programs are played by small scripts."""

import shutil
import subprocess

import pytest

from harness import SOURCE

REAL = "bash cat cp dirname env grep mkdir mktemp nproc realpath rm sed sort".split()
CUDA_12 = ("12.9", "50 52 61 75 86 89 90")
CUDA_13 = ("13.0", "75 86 89 90 100 120")


class Machine:
    """A user with sudo, every package, no card and a toolkit that is too old."""

    def __init__(self, root):
        self.bin, self.source, self.log = root / "bin", root / "the source", root / "log"
        self.bin.mkdir()
        self.source.mkdir()
        (self.source / "shipping").mkdir()
        for name in ("setup.sh", "shipping/choose-cuda.sh"):
            shutil.copy(SOURCE / name, self.source / name)
        for name in REAL:
            (self.bin / name).symlink_to(shutil.which(name))
        for name in ("apt-get", "make"):
            self.program(name, f'echo {name} "$@" >>"$LOG"')
        self.program("configure", 'echo configure "$@" >>"$LOG"; : >Makefile; : >config.status')
        (self.bin / "configure").rename(self.source / "configure")
        for version, archs in (CUDA_12, CUDA_13):
            self.toolkit(version, archs, name=f"nvcc-{version[:2]}")
        self.fetching(f'mkdir -p "$2/bin" && cp "{self.bin}/nvcc-$1" "$2/bin/nvcc"')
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

    def offers(self, gimp="2.10.34-1", others="(none)"):
        self.program(
            "apt-cache",
            f"case $2 in gimp) v='{gimp}';; *) v='{others}'; esac; echo \"  Candidate: $v\"",
        )

    def toolkit(self, version, archs, compiles=True, name="nvcc"):
        self.program(
            name,
            f'case $1 in --version) echo "tools, release {version}, V";; '
            f'--list-gpu-code) printf "sm_%s\\n" {archs};; *) exit {int(not compiles)}; esac',
        )

    def fetching(self, script):
        self.program("fetch", f'echo fetch "$1" >>"$LOG"; {script}')
        (self.bin / "fetch").rename(self.source / "shipping/fetch_cuda.py")

    def cards(self, capabilities, driver="580.65.06"):
        self.program(
            "nvidia-smi",
            f'case $1 in *=driver_version) echo {driver};; *) printf "%s\\n" {capabilities}; esac',
        )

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
        (CUDA_13, "3.5 8.6", "86", "capability 3.5 is too old"),
        (CUDA_13, "NVIDIA-SMI has failed", "75", ""),
    ],
)
def test_it_builds_for_the_cards_at_hand(machine, toolkit, cards, archs, advice):
    machine.toolkit(*toolkit)
    machine.cards(cards)
    assert machine.run("check")[0] == f"configure --with-cuda-archs={archs}"
    assert advice in machine.said


@pytest.mark.parametrize(
    "toolkit, cards, driver, fetched, archs, cause",
    [
        (("11.8", "50 75"), "8.6", "580.65.06", 13, "86", "CUDA 11, which is too old"),
        (("11.8", "50 75"), "8.9", "550.163.01", 12, "89", "too old"),
        (CUDA_13, "8.6", "535.261.03", 12, "86", "too new for this card or its driver"),
        (CUDA_13, "6.1 8.6", "580.65.06", 12, "61,86", "too new for this card"),
        ((*CUDA_12, False), "12.0", "590.44", 13, "120", "cannot compile with this system's"),
    ],
)
def test_it_fetches_a_compiler_that_the_driver_and_cards_run(
    machine, toolkit, cards, driver, fetched, archs, cause
):
    machine.toolkit(*toolkit)
    machine.cards(cards, driver)
    configured = f"configure --with-cuda=toolkit --with-cuda-archs={archs}"
    assert machine.run("check")[:2] == [f"fetch {fetched}", configured]
    assert cause in machine.said
    assert configured not in machine.run("check")


def test_no_toolkit_at_all(machine):
    machine.cards("8.6")
    machine.lacks("python3-pip")
    ran = machine.run("check", NVCC="absent", CONFIGURE_FLAGS="--with-cuda-archs=80")
    assert ran[3].endswith("--no-remove python3-pip") and "no CUDA Toolkit" in machine.said
    assert ran[5] == "configure --with-cuda=toolkit --with-cuda-archs=86 --with-cuda-archs=80"


def test_nothing_is_fetched_that_is_not_wanted_or_cannot_run(machine):
    assert machine.run("check")[0] == "configure --without-cuda"
    machine.cards("8.6")
    assert len(machine.run("check", CONFIGURE_FLAGS="--without-cuda")) == 1
    machine.cards("8.6", "470.256.02")
    assert len(machine.run("check")) == 1 and "older than 525" in machine.said


def test_a_fetch_that_fails_leaves_the_cpu_and_is_tried_again(machine):
    machine.cards("8.6")
    machine.fetching("exit 1")
    assert machine.run("check")[:2] == ["fetch 13", "configure --without-cuda"]
    assert "will use the CPU" in machine.said
    assert machine.run("check")[0] == "fetch 13"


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
