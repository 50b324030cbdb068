"""JPEG on the card, beside libjpeg-turbo as Pillow has it and beside --codec cpu."""

import itertools
import os
import re

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps, JpegImagePlugin

from backends import hold_to
from batching import INVERT, SAME, distance, quarters, read, wide_profile
from harness import STANDIN
from jpegs import camera_exif, encoded, jpeg_segments, with_segments
from marks import needs, needs_nvjpeg
from pictures import photo

pytestmark = needs_nvjpeg

GPU, CPU = ("--codec", "gpu"), ("--codec", "cpu")


def play_card(batch, **controls):
    batch.env |= hold_to("standin")["env"]
    batch.env["GIMP_CUDA_NVJPEG"] = str(STANDIN.with_name("nvjpeg.so"))
    batch.env["GIMP_CUDA_HARDWARE_JPEG"] = "1"
    batch.use_standin(log=batch.temp / "log", **controls)
    return batch


def logged(batch, word):
    log = batch.temp / "log"
    return re.findall(f"^{word}.*", log.read_text() if log.exists() else "", re.M)


@pytest.fixture(params=["standin", "cuda", "cuda without the hardware decoder"])
def card(request, direct):
    if request.param == "standin":
        play_card(direct)
    else:
        direct.env |= hold_to("cuda")["env"]
        direct.env["GIMP_CUDA_HARDWARE_JPEG"] = str(int(request.param == "cuda"))
    yield direct
    assert not logged(direct, "violation")


def put(batch, name, pixels, **options):
    (batch / f"in/{name}.jpg").write_bytes(encoded(pixels, "JPEG", **{"quality": 90} | options))


def put_large(batch, count=1):
    """Of a size that "auto" gives to the card."""
    for i in range(count):
        put(batch, i, np.roll(photo(1000, 1008), 99 * i, axis=1))


def convert(batch, out, *options, status=0):
    """Each input's decoder and encoder, by its stem."""
    report = batch.report(*options, "-o", out, "in", status=status)
    return {name[3:-4]: (line["decoder"], line["encoder"]) for name, line in report.items()}


def upright(path):
    with Image.open(path) as image:
        return np.asarray(ImageOps.exif_transpose(image))


def psnr(a, b):
    return 10 * np.log10(255**2 / np.mean((a.astype(float) - b) ** 2))


def assert_decoded_on_card(batch, *options):
    used = convert(batch, "out", *GPU, *options, "--format", "png")
    assert used and set(used.values()) == {("gpu", None)}, used
    for name in used:
        result, wanted = read(batch / f"out/{name}.png"), upright(batch / f"in/{name}.jpg")
        assert distance(result, wanted) <= 0.5, name
        # Chroma that is repeated and not interpolated is wrong by tens of levels at an edge.
        assert np.abs(result.astype(int) - wanted).max() <= 5, name


def test_decoding_matches_libjpeg(card):
    sizes = [(64, 96), (131, 257), (250, 99)]
    for (height, width), sampling in itertools.product(sizes, range(3)):
        put(card, f"{width}-{sampling}", photo(height, width, "coffee"), subsampling=sampling)
    put(card, "edges", quarters(66, 98), subsampling=2, quality=100)
    put(card, "grey", photo(131, 97)[..., 1])
    put(card, "tables", photo(120, 200), optimize=True, quality=30)
    put(card, "flat", np.full((400, 600, 3), 77, "u1"))
    for interval in (1, 7):
        options = [cv2.IMWRITE_JPEG_RST_INTERVAL, interval]
        cv2.imwrite(str(card / f"in/restart{interval}.jpg"), photo(201, 300), options)
    assert_decoded_on_card(card)


def test_one_decoder_takes_short_and_long_files_by_turns(card):
    """Noise at the best quality has the longest codes, and outgrows the decoder's memory."""
    noise = np.random.default_rng(3).integers(64, 192, (900, 1100, 3), "u1")
    put(card, "a", photo(64, 96))
    put(card, "b", noise, quality=100, subsampling=0)
    put(card, "c", photo(90, 70))
    assert (card / "in/b.jpg").stat().st_size > 2 << 20
    assert_decoded_on_card(card, "-j", "1")


def test_every_orientation(card):
    for turn in range(1, 9):
        put(card, turn, photo(75, 130, "coffee"), exif=camera_exif(turn))
    assert_decoded_on_card(card)


@needs("cjpeg")
def test_other_kinds_go_to_the_cpu(direct):
    batch = play_card(direct)
    Image.fromarray(photo(70, 90)).save(batch / "a.ppm")
    Image.fromarray(photo(70, 90)).convert("CMYK").save(batch / "in/cmyk.jpg")
    kinds = ["progressive", "arithmetic", "rgb", "sample 4x1", "sample 2x2,2x1,1x1", "sample 1x2"]
    for kind in kinds:
        batch.sh(f"cjpeg -{kind} a.ppm > 'in/{kind}.jpg'")
    used = convert(batch, "gpu", *GPU, "-r", INVERT, "--format", "png")
    convert(batch, "cpu", *CPU, "-r", INVERT, "--format", "png")
    assert [name for name, (decoder, _) in used.items() if decoder == "gpu"] == ["sample 1x2"]
    for name in used:
        assert np.array_equal(read(batch / f"gpu/{name}.png"), read(batch / f"cpu/{name}.png"))


@pytest.mark.parametrize("quality", [60, 90, 98])
def test_encoding_matches_libjpeg(card, quality):
    for sampling in range(3):
        put(card, sampling, photo(403, 517), subsampling=sampling, quality=100)
    put(card, "grey", photo(403, 517)[..., 1], quality=100)
    used = convert(card, "out", *GPU, "-r", INVERT, "--quality", str(quality))
    assert set(used.values()) == {("gpu", "gpu")}, used
    for name in used:
        with Image.open(card / f"in/{name}.jpg") as source:
            exact, sampling = 255 - np.asarray(source), JpegImagePlugin.get_sampling(source)
        ours, peer = card / f"out/{name}.jpg", card / "peer.jpg"
        peer.write_bytes(encoded(exact, "JPEG", quality=quality, subsampling=sampling))
        with Image.open(ours) as a, Image.open(peer) as b:
            assert (a.layer, a.quantization) == (b.layer, b.quantization)
        assert psnr(read(ours), exact) >= psnr(read(peer), exact) - 0.3, name
        assert ours.stat().st_size == pytest.approx(peer.stat().st_size, rel=0.05), name


@pytest.mark.parametrize(
    "work",
    [
        ["-r", INVERT],
        ["-r", "resize width=60 convolve kernel=sharpen", "--strip-gps"],
        ["-r", "equalize gaussian-blur sigma=2", "--srgb", "--histogram"],
        ["--quality", "85", "--strip"],
    ],
    ids=["same size", "shrinking", "srgb", "no recipe"],
)
def test_all_but_the_pixels_is_as_on_the_cpu(card, work):
    jpeg = encoded(photo(150, 200), "JPEG", exif=camera_exif(6), icc_profile=wide_profile())
    private = (0xEB, b"JP\0\1 credentials"), (0xFE, b"\xe9t\xe9")
    (card / "in/a.jpg").write_bytes(with_segments(jpeg, *private) + b"\0\0\0\x18ftypmp42 video")
    on_card, on_cpu = (
        card.report(*way, *work, "-o", way[1], "in")["in/a.jpg"] for way in (GPU, CPU)
    )
    assert [on_card["decoder"], on_card["encoder"]] == ["gpu", "gpu"]
    assert [on_cpu["decoder"], on_cpu["encoder"]] == ["cpu", "cpu"]
    assert on_card["notes"] == on_cpu["notes"]
    ours, wanted = card / "gpu/a.jpg", card / "cpu/a.jpg"
    assert jpeg_segments(ours) == jpeg_segments(wanted)
    assert ours.read_bytes().rsplit(b"\xff\xd9")[-1] == wanted.read_bytes().rsplit(b"\xff\xd9")[-1]
    assert distance(read(ours), read(wanted)) < 2


@pytest.mark.parametrize("megabytes", [0, 6])
def test_steps_work_on_the_decoded_picture_where_it_lies(card, megabytes):
    """In one band, and under a budget in several."""
    put(card, "a", photo(300, 420, "coffee"), quality=100, subsampling=0)
    assert convert(card, "decoded", *GPU, "--format", "png") == {"a": ("gpu", None)}
    card.env["GIMP_CUDA_MEMORY_MB"] = str(megabytes)
    for recipe in (
        "crop x=5 y=9 morphology radius=2 border=wrap",
        "resize scale=0.7 clahe unsharp-mask sigma=3 border=wrap",
        "motion-blur length=20 angle=30 median radius=3 opacity=0.5",
    ):
        options = "-r", recipe, "--quality", "100", "--overwrite"
        assert convert(card, "gpu", *GPU, *options) == {"a": ("gpu", "gpu")}
        card.run("-r", recipe, "--overwrite", "-o", "sent", "decoded")
        # JPEG at its best quality is still off by a few levels.
        error = np.abs(read(card / "gpu/a.jpg").astype(int) - read(card / "sent/a.png"))
        assert error.mean() < 1 and error.max() <= 6, recipe


def test_damaged_files_are_refused_as_on_the_cpu(direct):
    batch, rng = play_card(direct), np.random.default_rng(5)
    plain = encoded(photo(120, 160), "JPEG", quality=90)
    restarting = cv2.imencode(".jpg", photo(120, 160), [cv2.IMWRITE_JPEG_RST_INTERVAL, 3])[1]
    for i, whole in enumerate([plain, restarting.tobytes()] * 30):
        at = int(rng.integers(len(whole) // 4, len(whole) - 300))
        harm = [
            whole[:at] + bytes([whole[at] ^ 1 << i % 8]) + whole[at + 1 :],
            whole[:at] + bytes(200) + whole[at + 200 :],
            whole[:at] + whole[at + 200 :],
            whole[:at] + b"\xff\xd9",
            whole[:-2] + rng.bytes(40).replace(b"\xff", b"") + b"\xff\xd9",
        ]
        (batch / f"in/{i}.jpg").write_bytes(harm[i % 5])
    on_card, on_cpu = (
        batch.errors(*way, "--format", "png", "-o", way[1], "in") for way in (GPU, CPU)
    )
    assert on_card == on_cpu
    passed = [name[:-4] for name, error in on_cpu.items() if not error]
    assert 0 < len(logged(batch, "decoding")) <= len(passed) < 30
    for name in passed:
        assert np.array_equal(read(batch / f"gpu/{name}.png"), read(batch / f"cpu/{name}.png"))


@pytest.mark.parametrize(
    "controls, wanted",
    [
        ({}, ("gpu", "gpu")),
        ({"jpeg_hardware": 0}, ("gpu", "gpu")),
        ({"pinning": 0}, ("gpu", "gpu")),
        ({"jpeg_off_by": 1}, ("cpu", "gpu")),
        ({"jpeg_own_tables": 1}, ("gpu", "cpu")),
    ],
)
def test_auto_takes_from_the_card_what_is_right_and_pays(direct, controls, wanted):
    batch = play_card(direct, **controls)
    put_large(batch)
    put(batch, "small", photo(64, 64))
    assert convert(batch, "out", "-r", INVERT) == {"0": wanted, "small": ("cpu", "cpu")}
    assert psnr(read(batch / "out/0.jpg"), 255 - read(batch / "in/0.jpg")) > 38


@pytest.mark.parametrize("fault", [{}, {"fail_call": "nvjpegDecodeBatched", "fail_at": 2}])
def test_files_share_the_hardware_decoder_and_not_its_faults(direct, fault):
    batch = play_card(direct, jpeg_group_ms=500, fail_with="once", **fault)
    for i in range(12):
        put(batch, i, photo(40 + i, 90 - i))
    assert_decoded_on_card(batch, "-j", "6")
    assert len(logged(batch, "group")) < 10 and len(logged(batch, "failed")) == bool(fault)


@pytest.mark.parametrize("choice, groups", [("", 1), ("0", 0), ("1", 1)])
def test_the_hardware_decoder_is_for_few_cores(direct, choice, groups):
    batch = play_card(direct)
    batch.env["GIMP_CUDA_HARDWARE_JPEG"] = choice
    put(batch, "a", photo(40, 90))
    core = min(os.sched_getaffinity(0))
    batch.sh(f"taskset -c {core} gimp-cuda-batch --codec gpu --format png -o out in")
    assert (len(logged(batch, "decoding")), len(logged(batch, "group"))) == (1, groups)
    assert logged(batch, "queues") == ["queues: 8" if groups else "queues: 4"]


@pytest.mark.parametrize("choice, present, asked", [("0", 1, 0), ("1", 1, 1), ("1", 0, 1)])
def test_nvjpeg_asks_the_video_library_only_for_the_hardware_decoder(
    direct, choice, present, asked
):
    batch = play_card(direct, jpeg_hardware=present)
    (batch.temp / "libnvcuvid.so.1").symlink_to(batch.env["GIMP_CUDA_NVJPEG"])
    batch.env["LD_LIBRARY_PATH"] = f"{batch.temp}:{batch.env.get('LD_LIBRARY_PATH', '')}"
    batch.env["GIMP_CUDA_HARDWARE_JPEG"] = choice
    put(batch, "a", photo(40, 90))
    assert_decoded_on_card(batch)
    assert len(logged(batch, "video library")) == asked


def test_without_the_library(direct):
    batch = play_card(direct)
    batch.env["GIMP_CUDA_NVJPEG"] = "libnone.so"
    put_large(batch)
    assert convert(batch, "out", "-r", INVERT) == {"0": ("cpu", "cpu")}
    said = batch.run(*GPU, "-r", SAME, "-o", "again", "in", status=1).stderr
    assert "--codec gpu cannot be used: nvJPEG cannot be loaded: libnone.so" in said


@pytest.mark.parametrize(
    "call, fault",
    [
        ("nvjpegJpegStreamParse", "once"),
        ("nvjpegDecodeBatched", "sticky"),
        ("nvjpegDecodeBatched", "kill"),
        ("nvjpegEncodeYUV", "once"),
        ("nvjpegEncodeYUV", "kill"),
        ("nvjpegEncodeRetrieveBitstream", "sticky"),
    ],
)
def test_a_fault_costs_one_file_its_time_on_the_card(direct, call, fault):
    batch = play_card(direct, fail_call=call, fail_at=2, fail_with=fault, fail_workers=1)
    del batch.env["GIMP_CUDA_BACKEND"]
    put_large(batch, 4)
    used = convert(batch, "out", "-r", INVERT, "-j", "1")
    assert len(logged(batch, "failed")) >= 1
    assert list(used.values()).count(("gpu", "gpu")) >= 3, used
    for name in used:
        assert psnr(read(batch / f"out/{name}.jpg"), 255 - read(batch / f"in/{name}.jpg")) > 38
    assert not logged(batch, "violation")


@pytest.mark.parametrize(
    "controls, words", [({}, "its hardware decoder"), ({"jpeg_hardware": 0}, "help from the CPU")]
)
def test_the_doctor_tells(batch, controls, words):
    play_card(batch, **controls)
    assert words in batch.sh("gimp-cuda-batch --doctor || true")


@pytest.mark.parametrize("name", ["astronaut", "coffee", "rocket"])
@pytest.mark.parametrize("width", [30, 60, 120])
def test_a_reduced_decode_keeps_the_bound(direct, name, width):
    put(direct, "a", photo(640, 960, name), exif=camera_exif(3))
    Image.fromarray(upright(direct / "in/a.jpg")).save(direct / "in/whole.png")
    recipe = f"resize width={width} space=perceptual"
    convert(direct, "out", *CPU, "-r", recipe, "--format", "png")
    assert 0 < distance(read(direct / "out/a.png"), read(direct / "out/whole.png")) <= 0.5
