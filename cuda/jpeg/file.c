#include "cuda/jpeg/file.h"

#include "cuda/runtime/device.h"
#include "engine/base/error.h"
#include "engine/base/geometry.h"

#include <glib/gi18n-lib.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE_BYTES ((size_t)2 << 20)

void gc_jpeg_file_clear(GcJpegFile *file) {
  if (file->pinned)
    GC_CUDA(NULL, cudaHostUnregister, file->data);
  if (file->data)
    munmap(file->data, file->capacity);
  *file = (GcJpegFile){0};
}

/* Adds a quarter, as the next file is often a little larger. */
static gboolean grow(GcJpegFile *file, size_t length, GError **error) {
  size_t capacity = gc_align(length + length / 4, HUGE_PAGE_BYTES);

  gc_jpeg_file_clear(file);
  void *data = mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED)
    return gc_fail(error, GC_ERROR_DECLINED, _("out of memory"));
  /* Pinning holds up other threads too, and is quickest for huge pages that are there already. */
  madvise(data, capacity, MADV_HUGEPAGE);
  memset(data, 0, capacity);
  *file = (GcJpegFile){data, 0, capacity,
                       GC_CUDA(NULL, cudaHostRegister, data, capacity, cudaHostRegisterDefault)};
  return TRUE;
}

gboolean gc_jpeg_file_read(GcJpegFile *file, int fd, size_t length, GError **error) {
  if (length > file->capacity && !grow(file, length, error))
    return FALSE;
  file->length = length;
  if (pread(fd, file->data, length, 0) != (ssize_t)length)
    return gc_fail(error, GC_ERROR_DECLINED, _("The file is cut short"));
  return TRUE;
}
