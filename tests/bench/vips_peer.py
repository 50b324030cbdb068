"""One process of the batch benchmark's peer: libvips on one core, over its share of the files.

    vips_peer.py OUTPUT_FOLDER SUFFIX SIDE PROFILE 'WEIGHT...' INPUT...

SUFFIX is the outputs' extension with libvips's options. A SIDE other than 0 first shrinks each
picture to fit such a square, and converts it to PROFILE unless that is empty.
"""

import ctypes
import math
import os
import sys

from vips_library import call, vips

SEQUENTIAL, INTEGER_PRECISION = 1, 0


def main(folder, suffix, fit, profile, weights, *inputs):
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
