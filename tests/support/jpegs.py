"""Taking JPEG files apart, and putting them together as cameras do."""

import io
import struct
import subprocess

from PIL import Image

# As cjpeg names them: grey, 4:4:4, 4:2:2, 4:4:0 and 4:2:0.
SAMPLINGS = ["-grayscale", "-sample 1x1", "-sample 2x1", "-sample 1x2", "-sample 2x2"]


def jpeg_segments(path):
    with Image.open(path) as image:
        return image.applist


def with_segments(jpeg, *segments):
    framed = (struct.pack(">BBH", 255, marker, len(data) + 2) + data for marker, data in segments)
    return jpeg[:2] + b"".join(framed) + jpeg[2:]


def encoded(pixels, *how, **options):
    Image.fromarray(pixels).save(memory := io.BytesIO(), *how, **options)
    return memory.getvalue()


def cjpeg(pixels, options):
    command = ["cjpeg", *options.split()]
    return subprocess.run(
        command, input=encoded(pixels, "PPM"), capture_output=True, check=True
    ).stdout


def scan_of(jpeg):
    """From the last scan's header to the end."""
    return jpeg[jpeg.rindex(b"\xff\xda") :]


def camera_exif(orientation):
    """With a maker note that points into itself, far from where a writer would put it."""

    def directory(*entries):
        packed = b"".join(struct.pack("<HHII", *entry) for entry in entries)
        return struct.pack("<H", len(entries)) + packed + bytes(4)

    exif = b"II*\0\x08\0\0\0"
    exif += directory((0x10F, 2, 6, 50), (0x112, 3, 1, orientation), (0x8769, 4, 1, 56))
    exif += b"SANYO\0" + directory((0x927C, 7, 38, 174)) + bytes(100)
    exif += b"SANYO\0\1\0" + directory((0x200, 4, 3, 200)) + struct.pack("<3I", 1, 2, 3)
    return b"Exif\0\0" + exif
