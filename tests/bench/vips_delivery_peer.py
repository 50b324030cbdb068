"""One process of the delivery benchmark's peer, over its share of the files.

    vips_delivery_peer.py OUTPUT_FOLDER SIZE,... MAX_KB TEXT INPUT...

It decodes each file once, straight to the largest size, and applies a tone curve and a watermark.
It shrinks each size from the one before, and bisects for the best quality that fits. libvips has
no local shadows and highlights, so this is less work than ours.
"""

import os
import sys
from ctypes import byref, c_double, c_size_t, c_void_p, string_at
from pathlib import Path

from vips_library import call, vips

QUALITY, MARGIN = 90, 80


class Images(list):
    """Makes images, and keeps them until release()."""

    def make(self, name, inputs, *arguments):
        self.append(c_void_p())
        call(name, *inputs, byref(self[-1]), *arguments)
        return self[-1]

    def in_memory(self, image):
        self.append(c_void_p(vips.vips_image_copy_memory(image)))
        return self[-1]

    def release(self):
        while self:
            vips.g_object_unref(self.pop())


def encode(image, quality):
    data, size = c_void_p(), c_size_t()
    call("vips_jpegsave_buffer", image, byref(data), byref(size), b"Q", quality)
    encoded = string_at(data, size.value)
    vips.g_free(data)
    return encoded


def within(image, limit):
    fits, too_large, quality = 0, QUALITY + 1, QUALITY
    while too_large - fits > 1:
        encoded = encode(image, quality)
        if len(encoded) > limit:
            too_large = quality
        else:
            fits, best = quality, encoded
        quality = (fits + too_large) // 2
    return best


def main(folder, sizes, max_kb, text, *inputs):
    sizes, kept, own = [int(size) for size in sizes.split(",")], Images(), Images()
    curve = kept.make("vips_gamma", [kept.make("vips_identity", [])], b"exponent", c_double(1.2))
    letters = kept.make("vips_text", [], text.encode(), b"dpi", 700)
    letters = kept.make("vips_linear1", [letters], c_double(0.7), c_double(0), b"uchar", 1)
    curve, letters = kept.in_memory(curve), kept.in_memory(letters)
    white = (c_double * 3)(255, 255, 255)
    for path in inputs:
        image = own.make("vips_thumbnail", [os.fsencode(path)], sizes[0])
        image = own.in_memory(own.make("vips_maplut", [image], curve))
        call("vips_draw_mask", image, white, 3, letters, MARGIN, MARGIN)
        for size in sizes:
            if size != sizes[0]:
                image = own.in_memory(own.make("vips_thumbnail_image", [image], size))
            result = Path(folder, f"{Path(path).stem}-{size}.jpg")
            result.write_bytes(within(image, 1000 * int(max_kb)))
        own.release()


if __name__ == "__main__":
    main(*sys.argv[1:])
