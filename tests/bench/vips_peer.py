"""One process of the batch benchmark's peer: libvips on one core, over its share of the files.

    vips_peer.py OUTPUT_FOLDER SUFFIX SIDE PROFILE 'WEIGHT...' INPUT...

SUFFIX is the outputs' extension with libvips's options. A SIDE other than 0 first shrinks each
picture to fit such a square, and converts it to PROFILE unless that is empty. It calls libvips as
pyvips would, and imports nothing that would slow its start. GC_BENCH_LIBVIPS may name a newer
library than the system's.
"""

import ctypes
import math
import os
import sys

SEQUENTIAL, INTEGER_PRECISION = 1, 0


def main(folder, suffix, fit, profile, weights, *inputs):
    # Its modules are not needed, and the product does not load them either.
    os.environ.update(VIPS_CONCURRENCY="1", VIPSHOME="/nonexistent")
    vips = ctypes.CDLL(os.environ.get("GC_BENCH_LIBVIPS", "libvips.so.42"))
    vips.vips_error_buffer.restype = ctypes.c_char_p
    vips.vips_image_new_matrix_from_array.restype = ctypes.c_void_p
    vips.vips_image_new_from_file.restype = ctypes.c_void_p

    def call(name, *args):
        if getattr(vips, name)(*args, None):
            sys.exit(vips.vips_error_buffer().decode())

    call("vips_init", b"peer")
    vips.vips_cache_set_max(0)
    numbers = [float(weight) for weight in weights.split()]
    side, array = math.isqrt(len(numbers)), (ctypes.c_double * len(numbers))(*numbers)
    mask = ctypes.c_void_p(vips.vips_image_new_matrix_from_array(side, side, array, len(numbers)))
    vips.vips_image_set_double(mask, b"scale", ctypes.c_double(sum(numbers)))
    colours = (b"export_profile", profile.encode()) if profile else ()
    for path in map(os.fsencode, inputs):
        image, result = ctypes.c_void_p(), ctypes.c_void_p()
        stem = os.path.splitext(os.path.basename(path))[0]
        if int(fit):
            call("vips_thumbnail", path, ctypes.byref(image), int(fit), *colours)
        else:
            image.value = vips.vips_image_new_from_file(path, b"access", SEQUENTIAL, None)
        call("vips_conv", image, ctypes.byref(result), mask, b"precision", INTEGER_PRECISION)
        output = os.path.join(os.fsencode(folder), stem + suffix.encode())
        call("vips_image_write_to_file", result, output)
        vips.g_object_unref(result)
        vips.g_object_unref(image)


if __name__ == "__main__":
    main(*sys.argv[1:])
