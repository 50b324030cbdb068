"""The direct route under damage, crashes, limits and other programs' writes."""

import json
import os
import signal
import struct
import subprocess
import zlib

import numpy as np
import pytest
import tifffile

from awkward import make
from batching import COMMAND, INVERT, PATIENCE, SAME, noise, png_chunk, read, wait_for, write
from marks import HAVE_JXL, needs, needs_standin, needs_strace

WRITTEN = "jpg png tif webp gif heic avif fits ppm pfm hdr exr".split() + ["jxl"] * HAVE_JXL
IN_PLACE = ("-r", INVERT, "--overwrite", "-o", "in", "in")


def test_every_format_needs_no_gimp_and_fails_when_cut(direct):
    write(direct / "a.png", noise(64, 64))
    no_gimp = {"PATH": "/nonexistent"}
    for kind in WRITTEN:
        direct.run("-r", SAME, "--format", kind, "-o", "whole", "a.png", env=no_gimp)
        whole = (direct / f"whole/a.{kind}").read_bytes()
        for size in (20, len(whole) // 3, len(whole) * 2 // 3, len(whole) - 3):
            (direct / f"cut/{size}.{kind}").write_bytes(whole[:size])
    report = direct.report("-r", SAME, "-o", "out", "whole", "cut", env=no_gimp, status=1)
    done = {name: line["via"] for name, line in report.items() if line["status"] == "done"}
    assert done == {f"whole/a.{kind}": "direct" for kind in WRITTEN}
    assert [name for name, line in report.items() if "crashed" in (line["error"] or "")] == []
    assert all(line["output"] is None for name, line in report.items() if name not in done)


def test_an_exr_whose_table_of_chunks_is_empty_is_read_whole(direct):
    write(direct / "a.png", noise(64, 64))
    direct.run("-r", SAME, "--format", "exr", "-o", "in", "a.png")
    whole = (direct / "in/a.exr").read_bytes()
    # Four chunks of 16 rows. The table's first entry points just beyond the table.
    table = next(at for at in range(999) if struct.unpack_from("<Q", whole, at)[0] == at + 32)
    (direct / "in/b.exr").write_bytes(whole[:table] + bytes(32) + whole[table + 32 :])
    direct.run("-r", INVERT, "-o", "out", "in")
    assert (direct / "out/b.exr").read_bytes() == (direct / "out/a.exr").read_bytes()


def test_the_route_can_be_chosen(direct):
    write(direct / "a.ico", noise())
    args = ("-r", SAME, "-o", "out", "a.ico")
    assert "without GIMP" in direct.errors("--via", "direct", *args)["a.ico"]
    assert (
        "cannot write" in direct.run("--via", "direct", "--format", "xcf", *args, status=2).stderr
    )
    assert "auto, direct, gimp" in direct.run("--via", "vips", *args, status=2).stderr


def test_an_absurd_size_is_refused_with_the_limit(direct):
    header = struct.pack(">IIBBBBB", 2_000_000, 2_000_000, 16, 6, 0, 0, 0)
    chunks = (b"IHDR", header), (b"IDAT", zlib.compress(bytes(99))), (b"IEND", b"")
    png = b"\x89PNG\r\n\x1a\n" + b"".join(png_chunk(*chunk) for chunk in chunks)
    (direct / "in/a.png").write_bytes(png)
    (direct / "in/a.hdr").write_bytes(b"#?RADIANCE\n\n-Y 2000000 +X 2000000\n\2\2")
    tifffile.imwrite(direct / "in/a.tif", noise(channels=1), compression="zlib")
    with tifffile.TiffFile(direct / "in/a.tif", mode="r+") as file:
        for tag in ("ImageWidth", "ImageLength"):
            file.pages[0].tags[tag].overwrite(2_000_000)
    for error in direct.errors("-r", SAME, "-o", "out", "in").values():
        assert "2000000 x 2000000" in error and "MB are free" in error


@needs("unshare")
def test_a_picture_beyond_its_share_of_the_memory_is_done_alone(direct):
    (direct / "meminfo").write_text("MemAvailable: 20480 kB\n")
    mount = "mount --bind meminfo /proc/meminfo"
    if subprocess.run(["unshare", "-rm", "sh", "-c", mount], cwd=direct.work).returncode:
        pytest.skip("a file system may not be mounted here")
    for name, side in (("a-large", 2500), ("b-small", 9), ("c-small", 9), ("d-too-large", 3000)):
        write(direct / f"in/{name}.png", np.zeros((side, side), "u1"))
    held_whole = f"{INVERT} border=wrap"
    job = (COMMAND, "-r", held_whole, "-j", "2", "--json", "-o", "out", "in")
    result = direct.execute("unshare", "-rm", "sh", "-c", f'{mount}; "$@"', "sh", *job, status=1)
    assert "need 22 MB of memory, but only 20 MB are free" in result.stderr
    assert json.loads(result.stdout.splitlines()[-1])["input"] == "in/a-large.png"
    assert (read(direct / "out/a-large.png") == 255).all() and len(direct.files("out")) == 3


def servers(batch):
    return [pid for pid, name in batch.processes().items() if name.startswith("gimp-cuda-dire")]


def start_slow_job(batch, *args):
    """Returns the job, and its server once that is filtering in/a.png."""
    write(batch / "in/a.png", noise(300, 300))
    batch.env["GIMP_CUDA_BACKEND"] = "cpu"
    slow = ("-r", "deconvolve sigma=3 iterations=60", "-j", "1", "--json")
    process = batch.start(*slow, *args, "in", stdout=subprocess.PIPE, text=True)

    def is_reading(pid):
        with open(f"/proc/{pid}/maps") as maps:
            return "in/a.png" in maps.read()

    wait_for(lambda: process.poll() is not None or any(map(is_reading, servers(batch))))
    (server,) = servers(batch)
    os.kill(server, signal.SIGSTOP)
    return process, server


def outcome(process):
    lines = map(json.loads, process.communicate(timeout=PATIENCE)[0].splitlines())
    return {line["input"]: line["error"] or line["status"] for line in lines}


@pytest.mark.parametrize("fault", ["crashed", "stalled"])
def test_a_crash_or_a_stall_costs_one_file(direct, fault):
    write(direct / "in/b.png", noise())
    process, server = start_slow_job(direct, "--timeout", "3", "-o", "out")
    if fault == "crashed":
        os.kill(server, signal.SIGKILL)
    results = outcome(process)
    assert fault in results["in/a.png"] and results["in/b.png"] == "done"
    assert process.returncode == 1 and direct.files("out") == ["b.png"]


@pytest.mark.slow
def test_a_filter_may_outlast_the_timeout(direct):
    write(direct / "a.png", noise(128, 128))
    for iterations in (15, 30, 60, 120, 250, 500, 1000):
        slow = f"deconvolve sigma=10 iterations={iterations} " * 4
        args = ("-r", slow, "--timeout", "1", "--overwrite", "-o", "out", "a.png")
        if direct.report(*args, env={"GIMP_CUDA_BACKEND": "cpu"})["a.png"]["seconds"] > 2:
            return
    pytest.fail("no recipe was slow enough to show it")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_nothing(direct, number):
    process, server = start_slow_job(direct, "-o", "out")
    os.kill(server, signal.SIGCONT)
    process.send_signal(number)
    assert outcome(process) == {} and process.returncode == -number
    wait_for(lambda: not direct.processes())
    assert direct.files("out") == []


@pytest.mark.parametrize("saving", ["rewrite", "rename"])
def test_an_edit_in_the_meantime_is_kept(direct, saving):
    process, server = start_slow_job(direct, "--overwrite", "-o", "in")
    edit = write(direct / ("in/a.png" if saving == "rewrite" else "b.png"), noise(300, 300, seed=1))
    if saving == "rename":
        os.replace(direct / "b.png", direct / "in/a.png")
    os.kill(server, signal.SIGCONT)
    assert outcome(process)["in/a.png"] != "done" and process.returncode == 1
    assert np.array_equal(read(direct / "in/a.png"), edit) and direct.files("in") == ["a.png"]


@pytest.mark.parametrize(
    "option, result", [("--skip-existing", "skipped"), ("--overwrite", "File exists")]
)
def test_an_output_that_appears_meanwhile_is_not_replaced(direct, option, result):
    process, server = start_slow_job(direct, option, "-o", "out")
    (direct / "out/a.png").write_text("precious")
    os.kill(server, signal.SIGCONT)
    assert result in outcome(process)["in/a.png"]
    assert process.returncode == (result != "skipped")
    assert (direct / "out/a.png").read_text() == "precious"


def test_in_place_keeps_links_modes_and_attributes(direct):
    pixels = write(direct / "elsewhere/target.png", noise())
    for name, mode in (("private", 0o600), ("locked", 0o444), ("tagged", 0o664)):
        write(direct / f"in/{name}.png", pixels)
        (direct / f"in/{name}.png").chmod(mode)
    for name in ("link", "second-link"):
        (direct / f"in/{name}.png").symlink_to("../elsewhere/target.png")
    try:
        os.setxattr(direct / "in/tagged.png", "user.xdg.tags", b"holiday")
    except OSError:
        pytest.skip("needs a file system with extended attributes")

    assert "write-protected" in direct.errors(*IN_PLACE)["locked.png"]
    assert np.array_equal(read(direct / "in/locked.png"), pixels)
    assert (direct / "in/link.png").is_symlink()
    for name in ("elsewhere/target.png", "in/private.png", "in/tagged.png"):
        assert np.array_equal(read(direct / name), 255 - pixels), name
    assert os.getxattr(direct / "in/tagged.png", "user.xdg.tags") == b"holiday"
    direct.run("-r", SAME, "--histogram", "-o", "out", "in/private.png")
    for name in ("in/private.png", "out/private.png", "out/private.png.histogram.csv"):
        assert (direct / name).stat().st_mode & 0o777 == 0o600, name
    assert (direct / "in/tagged.png").stat().st_mode & 0o777 == 0o664


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_list_from_windows(direct, encoding):
    for name in ("a.png", "été.png"):
        write(direct / name, noise())
    (direct / "list").write_text("a.png\r\nété.png\r\n", encoding, newline="")
    direct.sh(f"gimp-cuda-batch -r '{SAME}' -o out < list")
    assert direct.files("out") == ["a.png", "été.png"]


@pytest.mark.parametrize("names", ["a.png\0b.png\0", "a.png\0", "a\0b\0", "ab.png\0cd.png\0"])
def test_a_list_with_nul_needs_its_option(direct, names):
    write(direct / "a.png", noise())
    assert "-0" in direct.run("-r", SAME, "-o", "out", stdin=names, status=2).stderr


def test_the_histogram_of_a_stack_has_every_page(direct):
    stack = np.stack([noise(channels=1, seed=page) // (page + 1) for page in range(4)])
    tifffile.imwrite(direct / "a.tif", stack, photometric="minisblack")
    direct.run("--histogram-format", "json", "-o", "out", "a.tif")
    value = json.loads((direct / "out/a.tif.histogram.json").read_text())["channels"]["value"]
    assert value["counts"] == np.bincount(stack.ravel(), minlength=256).tolist()
    assert value["mean"] == pytest.approx(stack.mean() / 255)


def test_the_histogram_of_a_stack_whose_pages_differ_in_scale(direct):
    ramp = np.arange(64, dtype="float32").reshape(8, 8)
    stack = np.stack([100 + 3 * ramp, 1000 + 50 * ramp, ramp / 64])
    tifffile.imwrite(direct / "a.tif", stack, photometric="minisblack")
    direct.run("--histogram-format", "json", "-o", "out", "a.tif")
    value = json.loads((direct / "out/a.tif.histogram.json").read_text())["channels"]["value"]
    assert value["counts"] == np.histogram(stack, 256)[0].tolist()


def test_a_limit_on_file_sizes_fails_every_writer(direct):
    write(direct / "a.png", noise(128, 128))
    limited = ("bash", "-c", 'ulimit -f 4; exec "$@"', "sh", COMMAND, "-r", SAME, "-o", "out")
    for kind in WRITTEN:
        result = direct.execute(*limited, "--format", kind, "a.png", status=1)
        assert "a.png: " in result.stderr and "crashed" not in result.stderr, kind
    assert direct.files("out") == []


@needs_standin
@needs_strace
def test_all_jobs_share_one_worker(direct):
    direct.use_standin()
    pictures = [write(direct / f"in/{i}.png", noise(seed=i)) for i in range(12)]
    traced = ("strace", "-f", "-o", direct.temp / "trace", "--trace=execve", COMMAND)
    direct.execute(*traced, *IN_PLACE, "-j", "4", env={"GIMP_CUDA_BACKEND": "cuda"})
    started = (direct.temp / "trace").read_text()
    assert [started.count(f'-{name}", ["') for name in ("direct", "worker")] == [4, 1]
    for i, pixels in enumerate(pictures):
        assert np.array_equal(read(direct / f"in/{i}.png"), 255 - pixels)


def resident_kb(pid, field="VmRSS"):
    with open(f"/proc/{pid}/status") as status:
        return int(status.read().split(f"{field}:")[1].split()[0])


@pytest.mark.slow
def test_memory_stays_flat(direct):
    write(direct / "seed.png", noise(64, 64))
    kinds = ("jpg", "png", "tif", "webp", "gif", "fits", "hdr", "exr", "ppm")
    for kind in kinds:
        direct.run("-r", SAME, "--format", kind, "-o", "seeds", "seed.png")
    for i in range(5000):
        kind = kinds[i % len(kinds)]
        os.link(direct / f"seeds/seed.{kind}", direct / f"in/{i:04}.{kind}")
    sizes = []
    job = ("-r", INVERT, "-j", "1", "--json", "-o", "out", "in")
    with direct.start(*job, stdout=subprocess.PIPE, stderr=None) as process:
        for count, _ in enumerate(process.stdout):
            # The pipe holds a few hundred lines, so the server is still there.
            if count in (300, 4300):
                sizes.append(sum(map(resident_kb, servers(direct))))
    assert process.returncode == 0 and len(direct.files("out")) == 5000
    assert 0 < sizes[1] < sizes[0] + 2048


@pytest.mark.slow
def test_a_stack_is_held_one_page_at_a_time(direct):
    tifffile.imwrite(direct / "in/a.tif", np.zeros((150, 1000, 1000), "u1"))
    for i in range(700):
        write(direct / f"in/b{i}.png", noise(2, 2))
    job = ("-r", INVERT, "-j", "1", "--json", "-o", "out", "in")
    with direct.start(*job, stdout=subprocess.PIPE, stderr=None) as process:
        process.stdout.readline()
        (peak,) = [resident_kb(pid, "VmHWM") for pid in servers(direct)]
        process.stdout.read()
    assert peak < 120_000 and (tifffile.imread(direct / "out/a.tif") == 255).all()


@pytest.mark.parametrize("tag", ["ImageWidth", "ImageLength", "TileWidth", "TileLength"])
def test_a_tiff_with_a_size_of_zero_is_refused(direct, tag):
    tile = (16, 16) if "Tile" in tag else None
    tifffile.imwrite(direct / "a.tif", noise(channels=1), tile=tile)
    with tifffile.TiffFile(direct / "a.tif", mode="r+") as file:
        file.pages[0].tags[tag].overwrite(0)
    assert "crashed" not in direct.errors("-r", SAME, "-o", "out", "a.tif")["a.tif"]


def test_a_tile_counts_towards_the_memory_limit(direct):
    tifffile.imwrite(direct / "a.tif", noise(16, 16), tile=(16, 16), compression="zlib")
    with tifffile.TiffFile(direct / "a.tif", mode="r+b") as file:
        for name in ("TileWidth", "TileLength"):
            file.pages[0].tags[name].overwrite(1 << 20)
    assert "crashed" not in direct.errors("-r", SAME, "-o", "out", "a.tif")["a.tif"]


@pytest.mark.parametrize("key", [b"ZTILE1  =", b"ZTILE2  =", b"ZNAXIS1 =", b"ZVAL1   ="])
def test_a_compressed_fits_with_a_size_of_zero(direct, key):
    data = bytearray(make("packed.fits", direct.work).read_bytes())
    value = data.index(key) + len(key)
    data[value : value + 21] = b"0".rjust(21)
    (direct / "packed.fits").write_bytes(data)
    assert "damaged" in direct.errors("-r", SAME, "-o", "out", "packed.fits")["packed.fits"]


@pytest.mark.parametrize("card", range(1, 8))
def test_a_fits_table_whose_first_cards_are_damaged(direct, card):
    data = bytearray(make("packed.fits", direct.work).read_bytes())
    at = data.index(b"XTENSION") + 80 * card
    data[at : at + 80] = b"\x01\xf1" * 40
    (direct / "packed.fits").write_bytes(data)
    assert "damaged" in direct.errors("-r", SAME, "-o", "out", "packed.fits")["packed.fits"]


def test_a_compressed_fits_that_states_a_huge_tile(direct):
    data = bytearray(make("packed.fits", direct.work).read_bytes())
    data[2 * 2880 : 2 * 2880 + 4] = b"\x7f\xff\xff\xff"
    (direct / "packed.fits").write_bytes(data)
    assert "damaged" in direct.errors("-r", SAME, "-o", "out", "packed.fits")["packed.fits"]


def test_a_side_at_the_limit_of_an_int(direct):
    tifffile.imwrite(direct / "a.tif", noise(1, 1, 1), compression="zlib", metadata=None)
    with tifffile.TiffFile(direct / "a.tif", mode="r+b") as file:
        file.pages[0].tags["ImageWidth"].overwrite(2**31 - 1)
    assert "impossible size" in direct.errors("-r", "crop x=1", "-o", "out", "a.tif")["a.tif"]


def test_a_fits_table_that_states_too_many_columns(direct):
    data = make("packed.fits", direct.work).read_bytes()
    at = data.index(b"TFIELDS =") + 10
    (direct / "packed.fits").write_bytes(data[:at] + b"%20d" % 10**7 + data[at + 20 :])
    assert "damaged" in direct.errors("-r", SAME, "-o", "out", "packed.fits")["packed.fits"]
