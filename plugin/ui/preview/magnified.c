#include "plugin/ui/preview/magnified.h"

#include <string.h>

static int nearest(int i, int size, int original_size) {
  return (int)((2 * (gint64)i + 1) * original_size / (2 * (gint64)size));
}

static gboolean read_pixels(GcSource *source, GcRect rect, void *pixels, size_t pitch,
                            GError **error) {
  GcSource *original = ((GcMagnified *)source)->original;
  const size_t bytes = gc_pixel_bytes(&source->format);
  const int left = nearest(rect.x, source->width, original->width);
  const int top = nearest(rect.y, source->height, original->height);
  const GcRect part = {left, top,
                       nearest(rect.x + rect.w - 1, source->width, original->width) - left + 1,
                       nearest(rect.y + rect.h - 1, source->height, original->height) - top + 1};
  g_autofree char *held = g_malloc_n((gsize)part.h, (size_t)part.w * bytes);

  if (!original->read(original, part, held, (size_t)part.w * bytes, error))
    return FALSE;
  for (int y = 0; y < rect.h; y++) {
    for (int x = 0; x < rect.w; x++) {
      const GcRect one = {nearest(rect.x + x, source->width, original->width),
                          nearest(rect.y + y, source->height, original->height), 1, 1};

      memcpy((char *)pixels + (size_t)y * pitch + (size_t)x * bytes,
             held + gc_rect_offset(one, part, (size_t)part.w * bytes, bytes), bytes);
    }
  }
  return TRUE;
}

GcMagnified gc_magnified(GcSource *original, int width, int height) {
  return (GcMagnified){
      {original->format, width, height, .selection = {0, 0, width, height}, .read = read_pixels},
      original};
}
