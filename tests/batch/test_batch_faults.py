"""Batch jobs under bad files, crashes, stalls, signals and full disks."""

import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

from batching import COMMAND, INVERT, PATIENCE, SAME, noise, read, wait_for, write
from locales import locale_env
from marks import each_route, needs, needs_standin, needs_strace


ONE_JOB = ("-r", INVERT, "-j", "1", "-o", "out")
IN_GIMP = (*ONE_JOB, "--via", "gimp")


@each_route
def test_bad_files_cost_only_themselves(batch, via):
    pixels = write(batch / "good.png", noise())
    bad = ["missing.png", "empty.jpg", "text.png", "text.txt", "pipe.png"]
    (batch / "empty.jpg").touch()
    (batch / "text.png").write_text("not a picture")
    (batch / "text.txt").write_text("not a picture")
    os.mkfifo(batch / "pipe.png")
    # GIMP's loaders return the first half of most of these, and call it a success.
    for kind in ("jpg", "png", "tif", "webp", "gif", "bmp", "ppm", "tga"):
        path = batch / f"cut.{kind}"
        write(path, noise(300, 200))
        os.truncate(path, path.stat().st_size // 2)
        bad.append(path.name)
    result = batch.run(*ONE_JOB, "--via", via, *bad, "good.png", status=1)
    assert batch.files("out") == ["good.png"]
    assert np.array_equal(read(batch / "out/good.png"), 255 - pixels)
    for name in bad:
        assert f"gimp-cuda-batch: {name}: " in result.stderr
    assert f"1 done, 0 skipped, {len(bad)} failed" in result.stderr


# ImageMagick's options for each way in which a format stores its pixels.
ENCODINGS = {
    "rle.tga": "-compress RLE",
    "indexed.tga": "-colors 99 -compress none",
    "indexed-rle.tga": "-colors 99 -compress RLE",
    "rgb.pcx": "",
    "indexed.pcx": "-colors 99",
    "rle.psd": "-compress RLE",
    "raw.psd": "-compress none",
    "rle.sgi": "-compress RLE",
    "raw.sgi": "-compress none",
    "rle.hdr": "-compress RLE",
    "narrow.hdr": "-resize 7x300!",
    "bits.xbm": "",
    "named.xpm": "-colors 20",
    "rle.bmp": "-colors 99 -compress RLE",
    "rgb.ras": "",
}


@needs("convert")
@pytest.mark.slow
def test_a_file_that_is_cut_short_fails_in_any_encoding(batch):
    write(batch / "noise.png", noise(60, 50))
    for name, options in ENCODINGS.items():
        target = batch / f"whole/{name.replace('.', '-')}{Path(name).suffix}"
        batch.execute("convert", "noise.png", *options.split(), target)
    batch.run("-r", SAME, "--format", "pix", "-o", "whole", "noise.png")
    names = batch.files("whole")
    for name in names:
        whole = (batch / f"whole/{name}").read_bytes()
        (batch / f"cut/half-{name}").write_bytes(whole[: len(whole) // 2])
        (batch / f"cut/end-{name}").write_bytes(whole[:-100])
    report = batch.report("-r", SAME, "--format", "png", "-o", "out", "whole", "cut", status=1)
    done = sorted(name for name, line in report.items() if line["status"] == "done")
    assert done == [f"whole/{name}" for name in names] and len(report) == 3 * len(names)


def test_a_size_that_looks_like_a_signature(batch):
    """Alias PIX starts with its width, and 474 is how SGI starts."""
    pixels = write(batch / "a.png", noise(3, 474))
    batch.run("-r", SAME, "--format", "pix", "-o", ".", "a.png")
    batch.run("-r", SAME, "--format", "png", "-o", "out", "a.pix")
    assert np.array_equal(read(batch / "out/a.png"), pixels)


@pytest.mark.slow
def test_damage_is_seen_in_any_language(batch):
    write(batch / "a.png", noise(300, 200))
    batch.run("-r", SAME, "--format", "xcf", "-o", ".", "a.png")
    os.truncate(batch / "a.xcf", 90000)
    (batch.profile / "gimprc").write_text('(language "de_DE")')
    batch.run(*ONE_JOB, "a.xcf", env=locale_env("de_DE"), status=1)
    assert batch.files("out") == []


@pytest.mark.parametrize(
    "fault, message",
    [
        ("crash", "its plug-in crashed"),
        ("kill-gimp", "GIMP crashed while loading"),
        ("kill-caller", "GIMP crashed while loading"),
    ],
)
def test_a_crash_costs_one_file(batch, fault, message):
    for name in ("a.png", "c.png"):
        write(batch / name, noise())
    (batch / "b.faulty").write_text(fault)
    report = batch.report(*ONE_JOB, "a.png", "b.faulty", "c.png", status=1)
    assert message in report["b.faulty"]["error"]
    assert batch.files("out") == ["a.png", "c.png"]


@pytest.mark.parametrize("fault", ["stall", "babble"])
@pytest.mark.slow
def test_a_stall_costs_one_file(batch, fault):
    write(batch / "b.png", noise())
    (batch / "a.faulty").write_text(fault)
    report = batch.report(*ONE_JOB, "--timeout", "8", "a.faulty", "b.png", status=1)
    assert "stalled while loading" in report["a.faulty"]["error"]
    assert batch.files("out") == ["b.png"]


@pytest.mark.slow
def test_a_filter_may_outlast_the_timeout(batch):
    """GIMP reads and writes XCF by itself, so only the filter is slow."""
    write(batch / "a.png", noise(128, 128))
    batch.run("-r", SAME, "--format", "xcf", "-o", ".", "a.png")
    for iterations in (30, 60, 120, 250, 500, 1000):
        slow = f"deconvolve sigma=10 iterations={iterations} " * 8
        args = ("-r", slow, "--timeout", "2", "--overwrite", "-o", "out", "a.xcf")
        if batch.report(*args, env={"GIMP_CUDA_BACKEND": "cpu"})["a.xcf"]["seconds"] > 5:
            return
    pytest.fail("no recipe was slow enough to show it")


@needs_standin
@each_route
def test_a_file_that_falls_back_to_the_cpu_says_so(batch, via):
    pixels = write(batch / "a.png", noise())
    write(batch / "b.png", pixels)
    batch.use_standin(fail_call="cudaLaunchKernel", fail_with="sticky", fail_workers=2)
    notes = batch.notes(*ONE_JOB, "--via", via, "a.png", "b.png", env={"GIMP_CUDA_BACKEND": "auto"})
    assert "filtered on the CPU: cudaLaunchKernel" in notes["a.png"] and "CPU" not in notes["b.png"]
    assert np.array_equal(read(batch / "out/a.png"), 255 - pixels)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_nothing_and_the_job_resumes(batch, number):
    pictures = {name: write(batch / name, noise()) for name in ("a.png", "c.png")}
    (batch / "b.faulty").write_text("stall")
    process = batch.start(*IN_GIMP, "a.png", "b.faulty", "c.png", preexec_fn=heed_ctrl_c)
    wait_for((batch / "b.faulty.reached").exists)
    process.send_signal(number)
    process.communicate(timeout=PATIENCE)
    assert process.returncode == -number
    if number != signal.SIGKILL:
        assert not batch.processes()
    wait_for(lambda: not batch.processes())
    assert batch.files("out") == ["a.png"] and not batch.scratch_folders()

    report = batch.report(*ONE_JOB, "--skip-existing", *pictures)
    assert [report[name]["status"] for name in pictures] == ["skipped", "done"]


def heed_ctrl_c():
    """A shell starts its background jobs, which the tests may be, with SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def under_strace(batch, *injections):
    """The start of a command line under which system calls fail as strace is told."""
    calls = ",".join(injection.split(":")[0] for injection in injections)
    options = [f"--inject={injection}" for injection in injections]
    return ["strace", "-f", "-o", batch.temp / "trace", f"--trace={calls}", *options, COMMAND]


NO_LINKS = ("linkat:error=EPERM", "link:error=EPERM", "renameat2:error=EINVAL")


@needs_strace
@pytest.mark.parametrize("fault", ["signal=KILL", "error=EIO"])
def test_a_fault_in_mid_write_leaves_the_old_file(batch, fault):
    for name in ("old.png", "new.png"):
        write(batch / name, noise())
    (batch / "out/old.png").write_text("precious")
    command = under_strace(batch, f"fsync:{fault}")
    batch.execute(*command, *ONE_JOB, "--overwrite", "old.png", "new.png", status=1)
    assert batch.files("out") == ["old.png"]
    assert (batch / "out/old.png").read_text() == "precious"


@needs_strace
def test_a_file_system_without_links(batch):
    pixels = write(batch / "old.png", noise())
    write(batch / "new.png", pixels)
    (batch / "out/old.png").write_text("replace me")
    batch.execute(*under_strace(batch, *NO_LINKS), *ONE_JOB, "--overwrite", "old.png", "new.png")
    assert batch.files("out") == ["new.png", "old.png"]
    for name in batch.files("out"):
        assert np.array_equal(read(batch / f"out/{name}"), 255 - pixels)

    # The second fsync is that of the file with a temporary name.
    command = under_strace(batch, *NO_LINKS, "fsync:signal=KILL:when=2")
    batch.execute(*command, "-r", SAME, "-o", "killed", "new.png", status=1)
    assert batch.files("killed") == []


@needs_standin
@each_route
def test_it_ends_a_worker_that_is_slow_to_leave(batch, via):
    write(batch / "a.png", noise())
    batch.use_standin(fail_call="cudaFree", fail_with="hang")
    batch.run(*ONE_JOB, "--via", via, "a.png", env={"GIMP_CUDA_BACKEND": "cuda"})
    assert batch.files("out") == ["a.png"] and not batch.processes()


def test_gimp_behind_a_wrapper(batch):
    write(batch / "a.png", noise())
    wrapper = batch / "wrapper"
    wrapper.write_text('#!/bin/sh\ngimp-console "$@"\necho ended\n')
    wrapper.chmod(0o755)
    batch.run(*IN_GIMP, "--gimp", wrapper, "a.png")
    assert batch.files("out") == ["a.png"] and not batch.processes()


def test_an_output_that_appears_meanwhile_is_not_replaced(batch):
    write(batch / "b.png", noise())
    (batch / "a.faulty").write_text("stall")
    process = batch.start(*IN_GIMP, "--overwrite", "a.faulty", "b.png")
    wait_for((batch / "a.faulty.reached").exists)
    (batch / "out/b.png").write_text("precious")
    (loader,) = [pid for pid, name in batch.processes().items() if name == "faulty"]
    os.kill(loader, signal.SIGKILL)
    assert b'b.png": File exists' in process.communicate(timeout=PATIENCE)[1]
    assert (batch / "out/b.png").read_text() == "precious"


@needs("unshare")
def test_a_full_or_read_only_disk(batch):
    mount = "mount -t tmpfs -o size=64k none out"
    (batch / "out").mkdir()
    if subprocess.run(["unshare", "-rm", "sh", "-c", mount], cwd=batch.work).returncode:
        pytest.skip("a file system may not be mounted here")
    big = [f"big.{kind}" for kind in ("png", "jpg", "tif", "bmp")]
    for name in big:
        write(batch / name, noise(400, 400))
    pixels = write(batch / "small.png", noise())
    script = f"""
        {mount} && echo precious > out/big.png
        "$@"; echo "status $?"
        cp -a out copy && mount -o remount,ro,bind out
        "$@"; echo "status $?"
    """
    args = (COMMAND, *ONE_JOB, "--overwrite", *big, "small.png")
    result = batch.execute("unshare", "-rm", "sh", "-c", script, "sh", *args)
    assert result.stdout == "status 1\nstatus 1\n"
    assert result.stderr.count("No space left on device") == len(big)
    assert result.stderr.count("Read-only file system") == len(big) + 1
    assert batch.files("copy") == ["big.png", "small.png"]
    assert (batch / "copy/big.png").read_text() == "precious\n"
    assert np.array_equal(read(batch / "copy/small.png"), 255 - pixels)


def test_a_limit_on_file_sizes(batch):
    write(batch / "big.bmp", noise(800, 800))
    write(batch / "small.bmp", noise())
    script = 'trap "" XFSZ; ulimit -f 1024; exec "$@"'
    batch.execute("bash", "-c", script, "sh", COMMAND, *ONE_JOB, "big.bmp", "small.bmp", status=1)
    assert batch.files("out") == ["small.bmp"]


def test_an_output_folder_that_cannot_be_made(batch):
    write(batch / "a.png", noise())
    (batch / "out").write_text("a file")
    assert "a.png: Cannot write in the folder" in batch.run(*ONE_JOB, "a.png", status=1).stderr


def resident_kb(pid):
    try:
        with open(f"/proc/{pid}/statm") as statm:
            return int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 1024
    except OSError:
        return 0


@pytest.mark.slow
def test_memory_stays_flat(batch):
    """Most files are XCF, which GIMP reads without starting a plug-in, to keep the test short."""
    write(batch / "seed.png", noise(128, 128))
    batch.run("-r", SAME, "--format", "xcf", "-o", ".", "seed.png")
    for i in range(1000):
        kind = "xcf" if i % 20 else "png"
        os.link(batch / f"seed.{kind}", batch / f"in/{i:04}.{kind}")

    batch.env["BABL_LUT"] = "0"  # or GIMP 3 makes a table of 64 MB at some point
    lasting = ("gimp-cuda-batch", "gimp-console")
    sizes = []
    with batch.start(*IN_GIMP, "--json", "in", stdout=subprocess.PIPE, stderr=None) as process:
        for count, _ in enumerate(process.stdout):
            if count % 25 == 0:
                ours = [p for p, name in batch.processes().items() if name.startswith(lasting)]
                ours += [p for p, name in batch.processes().items() if name == "gimp-cuda"]
                sizes.append(sum(map(resident_kb, ours)))
    assert process.returncode == 0 and len(batch.files("out")) == 1000
    # One GIMP lasts for ten samples. Keeping its pictures would take 48 kB for each, 7 MB in all.
    assert np.median(sizes[7:10]) - np.median(sizes[1:4]) < 4096
    assert np.median(sizes[-20:]) - np.median(sizes[:20]) < 4096
