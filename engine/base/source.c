#include "engine/base/source.h"

#include <string.h>

void gc_copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t bytes,
                  int rows) {
  for (size_t y = 0; y < (size_t)rows; y++)
    memcpy((char *)to + y * to_pitch, (const char *)from + y * from_pitch, bytes);
}

guint64 gc_generation_new(void) {
  static guint64 last;

  return __atomic_add_fetch(&last, 1, __ATOMIC_RELAXED);
}

void gc_source_changed(GcSource *source) {
  source->generation = gc_generation_new();
}

static gboolean read_memory(GcSource *source, GcRect rect, void *pixels, size_t pitch,
                            G_GNUC_UNUSED GError **error) {
  size_t bytes = gc_pixel_bytes(&source->format), row = bytes * (size_t)source->area.w;
  const guint8 *from = source->packed;

  gc_copy_rows(pixels, pitch, from + gc_rect_offset(rect, source->area, row, bytes), row,
               (size_t)rect.w * bytes, rect.h);
  return TRUE;
}

void gc_memory_source_init(GcSource *source, const GcFormat *format, int width, int height,
                           const void *pixels) {
  *source = (GcSource){.format = *format,
                       .width = width,
                       .height = height,
                       .selection = {0, 0, width, height},
                       .generation = gc_generation_new(),
                       .read = read_memory,
                       .packed = pixels,
                       .area = {0, 0, width, height}};
}

static gboolean write_memory(GcSink *sink, GcRect rect, const void *pixels, size_t pitch,
                             G_GNUC_UNUSED GError **error) {
  size_t bytes = ((GcMemorySink *)sink)->pixel_bytes, row = bytes * (size_t)sink->area.w;

  gc_copy_rows((char *)sink->packed + gc_rect_offset(rect, sink->area, row, bytes), row, pixels,
               pitch, (size_t)rect.w * bytes, rect.h);
  return TRUE;
}

void gc_memory_sink_init(GcMemorySink *sink, const GcFormat *format, GcRect area, void *pixels) {
  *sink = (GcMemorySink){{write_memory, pixels, area}, gc_pixel_bytes(format)};
}
