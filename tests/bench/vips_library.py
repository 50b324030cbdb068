"""libvips on one core, called as pyvips would, with no import that would slow a peer's start.
GC_BENCH_LIBVIPS may name a newer library than the system's."""

import ctypes
import os
import sys

# Its modules are not needed, and the product does not load them either.
os.environ.update(VIPS_CONCURRENCY="1", VIPSHOME="/nonexistent")
vips = ctypes.CDLL(os.environ.get("GC_BENCH_LIBVIPS", "libvips.so.42"))
vips.vips_error_buffer.restype = ctypes.c_char_p
vips.vips_image_new_matrix_from_array.restype = ctypes.c_void_p
vips.vips_image_new_from_file.restype = ctypes.c_void_p
vips.vips_image_copy_memory.restype = ctypes.c_void_p


def call(name, *args):
    if getattr(vips, name)(*args, None):
        sys.exit(vips.vips_error_buffer().decode())


call("vips_init", b"peer")
vips.vips_cache_set_max(0)
