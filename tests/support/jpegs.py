"""Taking JPEG files apart, and putting them together as cameras do."""

import io
import struct

from PIL import Image


def jpeg_segments(path):
    with Image.open(path) as image:
        return image.applist


def with_segments(jpeg, *segments):
    framed = (struct.pack(">BBH", 255, marker, len(data) + 2) + data for marker, data in segments)
    return jpeg[:2] + b"".join(framed) + jpeg[2:]


def encoded(pixels, *how, **options):
    Image.fromarray(pixels).save(memory := io.BytesIO(), *how, **options)
    return memory.getvalue()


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
