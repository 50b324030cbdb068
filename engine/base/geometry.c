#include "engine/base/geometry.h"

typedef struct {
  int start, length;
} Span;

GcRect gc_rect_intersect(GcRect a, GcRect b) {
  int x = MAX(a.x, b.x), y = MAX(a.y, b.y);
  int w = MIN(a.x + a.w, b.x + b.w) - x, h = MIN(a.y + a.h, b.y + b.h) - y;

  return w > 0 && h > 0 ? (GcRect){x, y, w, h} : (GcRect){x, y, 0, 0};
}

GcRect gc_rect_push_in(GcRect rect, GcRect bounds) {
  const int w = MIN(rect.w, bounds.w), h = MIN(rect.h, bounds.h);

  return (GcRect){CLAMP(rect.x, bounds.x, bounds.x + bounds.w - w),
                  CLAMP(rect.y, bounds.y, bounds.y + bounds.h - h), w, h};
}

GcRect gc_rect_union(GcRect a, GcRect b) {
  const int x = MIN(a.x, b.x), y = MIN(a.y, b.y);

  if (a.w == 0 || b.w == 0)
    return a.w == 0 ? b : a;
  return (GcRect){x, y, MAX(a.x + a.w, b.x + b.w) - x, MAX(a.y + a.h, b.y + b.h) - y};
}

GcRect gc_rect_centred(int w, int h, GcRect bounds) {
  w = MIN(w, bounds.w);
  h = MIN(h, bounds.h);
  return (GcRect){bounds.x + (bounds.w - w) / 2, bounds.y + (bounds.h - h) / 2, w, h};
}

static Span grow_span(Span span, int margin, gboolean wrap, int size) {
  int start = span.start - margin, end = span.start + span.length + margin;

  /* Borders other than wrap repeat pixels within the margin of the edge. A span that already runs
   * over the edge needs the pixels of both ends. */
  if (!wrap && span.start + span.length <= size)
    return (Span){MAX(start, 0), MIN(end, size) - MAX(start, 0)};
  if (end - start >= size)
    return (Span){0, size};
  return (Span){start < 0 ? start + size : start, end - start};
}

GcRect gc_region_grow(GcRect region, int margin_x, int margin_y, gboolean wrap, int width,
                      int height) {
  Span x = grow_span((Span){region.x, region.w}, margin_x, wrap, width);
  Span y = grow_span((Span){region.y, region.h}, margin_y, wrap, height);

  return (GcRect){x.start, y.start, x.length, y.length};
}

GcRect gc_region_bounds(GcRect region, int width, int height) {
  Span x = region.x + region.w > width ? (Span){0, width} : (Span){region.x, region.w};
  Span y = region.y + region.h > height ? (Span){0, height} : (Span){region.y, region.h};

  return (GcRect){x.start, y.start, x.length, y.length};
}

GcPieces gc_region_pieces(GcRect region, int width, int height) {
  int w = MIN(region.w, width - region.x), h = MIN(region.h, height - region.y);
  Span columns[] = {{region.x, w}, {0, region.w - w}}, rows[] = {{region.y, h}, {0, region.h - h}};
  GcPieces pieces = {0};

  for (int i = 0; i < 4; i++) {
    Span x = columns[i % 2], y = rows[i / 2];

    if (x.length > 0 && y.length > 0)
      pieces.rects[pieces.n++] = (GcRect){x.start, y.start, x.length, y.length};
  }
  return pieces;
}
