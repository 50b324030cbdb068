#include "cuda/jpeg/library.h"

#include "cuda/jpeg/video-library.h"
#include "engine/base/error.h"
#include "engine/cpu/cpu.h"

#include <dlfcn.h>
#include <glib/gi18n-lib.h>

#define LIBRARY "libnvjpeg.so." G_STRINGIFY(NVJPEG_VER_MAJOR)

/* nvJPEG's buffers grow in such steps, because freeing one waits for every job's kernels. */
#define PADDING_BYTES ((size_t)8 << 20)

/* More cores than this read Huffman codes faster than the hardware decoder does. The two round
 * differently, so sharing files out between them would make a result vary from run to run. */
#define MOST_CORES_FOR_HARDWARE 6

GcNvjpeg gc_nvjpeg;

gboolean gc_nvjpeg_check(nvjpegStatus_t status, const char *call, GError **error) {
  return status == NVJPEG_STATUS_SUCCESS ||
         gc_fail(error, GC_ERROR_DECLINED, "%s: status %d", call, (int)status);
}

static void *open_library(void) {
  const char *named = g_getenv("GIMP_CUDA_NVJPEG");
  void *library = named && *named ? NULL : dlopen(GC_NVJPEG_LIBDIR "/" LIBRARY, RTLD_NOW);

  return library ? library : dlopen(named && *named ? named : LIBRARY, RTLD_NOW);
}

static gboolean find_calls(void *library) {
  gboolean found = TRUE;

#define FIND(name) found = found && (gc_nvjpeg.name = dlsym(library, "nvjpeg" #name));
  GC_EACH_NVJPEG_CALL(FIND)
#undef FIND
  return found;
}

gboolean gc_nvjpeg_wants_hardware(void) {
  const char *choice = g_getenv("GIMP_CUDA_HARDWARE_JPEG");

  return choice && *choice ? !g_str_equal(choice, "0")
                           : gc_cpu_count_threads() <= MOST_CORES_FOR_HARDWARE;
}

static gboolean start(GError **error) {
  void *library = open_library();

  if (!library || !find_calls(library))
    return gc_fail(error, GC_ERROR_DECLINED, _("nvJPEG cannot be loaded: %s"), dlerror());
  gc_nvjpeg.hardware =
      gc_nvjpeg_wants_hardware() && GC_NVJPEG(NULL, CreateEx, NVJPEG_BACKEND_HARDWARE, NULL, NULL,
                                              NVJPEG_FLAGS_DEFAULT, &gc_nvjpeg.handle);
  if (!gc_nvjpeg.hardware) {
    gc_video_library_hide();
    if (!GC_NVJPEG(error, CreateEx, NVJPEG_BACKEND_DEFAULT, NULL, NULL, NVJPEG_FLAGS_DEFAULT,
                   &gc_nvjpeg.handle))
      return FALSE;
  }
  return GC_NVJPEG(error, SetDeviceMemoryPadding, PADDING_BYTES, gc_nvjpeg.handle) &&
         GC_NVJPEG(error, SetPinnedMemoryPadding, PADDING_BYTES, gc_nvjpeg.handle);
}

static gpointer start_once(G_GNUC_UNUSED gpointer unused) {
  GError *failure = NULL;

  start(&failure);
  return failure;
}

gboolean gc_nvjpeg_load(GError **error) {
  static GOnce once = G_ONCE_INIT;
  const GError *failure = g_once(&once, start_once, NULL);

  if (failure)
    g_propagate_error(error, g_error_copy(failure));
  return !failure;
}

nvjpegChromaSubsampling_t gc_nvjpeg_subsampling(const GcJpegShape *shape) {
  static const nvjpegChromaSubsampling_t table[2][2] = {{NVJPEG_CSS_444, NVJPEG_CSS_422},
                                                        {NVJPEG_CSS_440, NVJPEG_CSS_420}};

  return shape->channels == 1 ? NVJPEG_CSS_GRAY
                              : table[shape->v_subsampling - 1][shape->h_subsampling - 1];
}

nvjpegImage_t gc_nvjpeg_image(const GcJpegPlanes *planes) {
  nvjpegImage_t image = {0};

  for (int c = 0; c < planes->shape.channels; c++) {
    image.channel[c] = planes->data[c];
    image.pitch[c] = planes->pitch;
  }
  return image;
}
