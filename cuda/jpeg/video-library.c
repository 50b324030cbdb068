#include "cuda/jpeg/video-library.h"

#include <dlfcn.h>
#include <glib.h>

static int hidden;

void gc_video_library_hide(void) {
  g_atomic_int_set(&hidden, TRUE);
}

/* Overrides the C library's dlopen() for nvJPEG. */
__attribute__((visibility("default"))) void *dlopen(const char *file, int mode) {
  __typeof__(dlopen) *next = dlsym(RTLD_NEXT, "dlopen");

  if (g_atomic_int_get(&hidden) && file && g_str_has_prefix(file, "libnvcuvid.so"))
    file = "/dev/null/libnvcuvid.so";
  return next(file, mode);
}
