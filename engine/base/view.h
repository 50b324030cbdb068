/* A view is a region of a layer in memory, addressed in layer coordinates. For C and CUDA. */
#pragma once

#include "engine/base/pixel.h"

typedef enum {
  GC_BORDER_EXTEND,
  GC_BORDER_MIRROR,
  GC_BORDER_WRAP,
  GC_BORDER_TRANSPARENT,
} GcBorder;

typedef struct {
  char *data; /* on the card aligned to GC_ROW_ALIGN, as the pitch is */
  size_t pitch;
  GcRect region;     /* may wrap round the layer's edges: see geometry.h */
  int width, height; /* of the layer */
  GcFormat format;
} GcView;

/* The row alignment that texture objects need. It also suits 16-byte loads. */
#define GC_ROW_ALIGN 32

/* How a filter wants its input. */
typedef struct {
  GcBorder border;
  bool linear, premultiply;
} GcReading;

/* The coordinate in 0..n-1 that stands for @i, or -1 for a transparent pixel. */
GC_INLINE int gc_border_index(GcBorder border, int i, int n) {
  if ((unsigned)i < (unsigned)n)
    return i;
  if (border == GC_BORDER_EXTEND)
    return i < 0 ? 0 : n - 1;
  if (border == GC_BORDER_TRANSPARENT)
    return -1;
  int period = border == GC_BORDER_WRAP ? n : 2 * n;
  i %= period;
  i += i < 0 ? period : 0;
  return i < n ? i : period - 1 - i;
}

/* The view's own column or row for a coordinate inside the layer. */
GC_INLINE int gc_view_column(const GcView *view, int x) {
  return x - view->region.x + (x < view->region.x ? view->width : 0);
}

GC_INLINE int gc_view_line(const GcView *view, int y) {
  return y - view->region.y + (y < view->region.y ? view->height : 0);
}

GC_INLINE char *gc_view_row(const GcView *view, int y) {
  return view->data + (size_t)gc_view_line(view, y) * view->pitch;
}

GC_INLINE char *gc_view_at(const GcView *view, int x, int y) {
  return gc_view_row(view, y) + (size_t)gc_view_column(view, x) * gc_pixel_bytes(&view->format);
}

/* A plane is a view of GcVecs. */
GC_INLINE GcVec *gc_plane_at(const GcView *plane, int x, int y) {
  return (GcVec *)gc_view_row(plane, y) + gc_view_column(plane, x);
}

/* The pixel that stands for any coordinates, or NULL for a transparent one. */
GC_INLINE const char *gc_view_find(const GcView *view, GcBorder border, int x, int y) {
  x = gc_border_index(border, x, view->width);
  y = gc_border_index(border, y, view->height);
  return (x | y) < 0 ? NULL : gc_view_at(view, x, y);
}

/* Without alpha, "transparent" is black. */
GC_INLINE GcVec gc_outside(const GcFormat *format) {
  return gc_vec(0, 0, 0, format->alpha ? 0 : 1);
}

/* Turns stored values into what a filter asked for. */
GC_INLINE GcVec gc_prepare(const GcFormat *format, GcReading reading, GcVec p) {
  p = gc_to_space(&format->space, p, format->linear, reading.linear);
  return reading.premultiply ? gc_premultiply(p) : p;
}

GC_INLINE GcVec gc_read(const GcView *view, GcReading reading, int x, int y) {
  const char *pixel = gc_view_find(view, reading.border, x, y);

  if (!pixel)
    return gc_outside(&view->format);
  return gc_prepare(&view->format, reading, gc_load(&view->format, pixel));
}

/* Straight colours in one space, from inside the layer. */
GC_INLINE GcReading gc_plain_reading(bool linear) {
  GcReading reading = {GC_BORDER_EXTEND, linear, false};

  return reading;
}

/* Float cannot carry every value of a deep layer. So @result gets the bits of @source in the
 * channels of the mask @kept, and with @unchanged wherever float sees no change. */
GC_INLINE void gc_restore(const GcView *source, const GcView *result, int x, int y, unsigned kept,
                          bool unchanged) {
  const GcFormat *format = &source->format;
  const char *from = gc_view_at(source, x, y);
  char *to = gc_view_at(result, x, y);

  for (size_t c = 0; c < (size_t)format->channels; c++) {
    bool is_color = !format->alpha || c + 1 < (size_t)format->channels;

    if ((kept & (is_color ? 1u << c : GC_ALPHA_TOO)) ||
        (unchanged && gc_load_sample(format->type, from, c) == gc_load_sample(format->type, to, c)))
      gc_store_bits(format->type, to, c, gc_load_bits(format->type, from, c));
  }
}
