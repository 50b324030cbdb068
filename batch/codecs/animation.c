#include "batch/codecs/animation.h"

GcRect gc_frames_changed_rect(const GcPage *a, const GcPage *b) {
  const size_t bytes = gc_page_row_bytes(a) / (size_t)a->width;
  int left = a->width, right = 0, top = a->height, bottom = 0;

  for (int y = 0; y < a->height; y++) {
    const guint8 *first = gc_page_row(a, y), *second = gc_page_row(b, y);

    for (int x = 0; x < a->width; x++, first += bytes, second += bytes)
      if (memcmp(first, second, bytes) != 0) {
        left = MIN(left, x);
        right = MAX(right, x + 1);
        top = MIN(top, y);
        bottom = y + 1;
      }
  }
  return bottom > 0 ? (GcRect){left, top, right - left, bottom - top} : (GcRect){0, 0, 1, 1};
}

GcPage *gc_frame_copy(const GcPage *frame) {
  GcPage *copy = gc_page_copy(frame);

  copy->pixels = g_memdup2(frame->pixels, gc_page_row_bytes(frame) * (size_t)frame->height);
  return copy;
}
