/* Rectangles in layer coordinates, and regions that may wrap round the layer's edges. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* The side of GIMP's wire tiles. Bands are cut on this grid, so each tile is written once. */
#define GC_TILE 128

/* The longest side of a picture, as in GIMP. */
#define GC_MAX_SIDE 524288

typedef struct {
  int x, y, w, h;
} GcRect;

/* The interval of a picture that a crop or a resize keeps, along one axis. */
typedef struct {
  double start, length;
} GcWindow;

/* The sides are 0 if there is no overlap. */
GcRect gc_rect_intersect(GcRect a, GcRect b);

/* The smallest rectangle that holds both. An empty one counts for nothing. */
GcRect gc_rect_union(GcRect a, GcRect b);

/* A rectangle of @w x @h, or as much of that as fits, in the middle of @bounds. */
GcRect gc_rect_centred(int w, int h, GcRect bounds);

/* @rect, moved just far enough to lie in @bounds, and cut only where it is larger than they are. */
GcRect gc_rect_push_in(GcRect rect, GcRect bounds);

static inline gboolean gc_rect_equal(GcRect a, GcRect b) {
  return a.x == b.x && a.y == b.y && a.w == b.w && a.h == b.h;
}

/* Whether @rect is non-empty and inside @bounds. @rect may be any four numbers. */
static inline gboolean gc_rect_lies_in(GcRect rect, GcRect bounds) {
  return rect.x >= bounds.x && rect.y >= bounds.y && rect.w > 0 && rect.h > 0 &&
         (gint64)rect.x + rect.w <= bounds.x + bounds.w &&
         (gint64)rect.y + rect.h <= bounds.y + bounds.h;
}

static inline int gc_rect_bottom(GcRect rect) {
  return rect.y + rect.h;
}

static inline GcRect gc_rect_pad(GcRect rect, int margin) {
  GcRect padded = {rect.x - margin, rect.y - margin, rect.w + 2 * margin, rect.h + 2 * margin};

  return padded;
}

/* The cells that hold @rect, on a grid of half the size. */
static inline GcRect gc_rect_halve(GcRect rect) {
  const int x = rect.x >> 1, y = rect.y >> 1;
  GcRect half = {x, y, ((rect.x + rect.w + 1) >> 1) - x, ((rect.y + rect.h + 1) >> 1) - y};

  return half;
}

/* The byte offset of @part in the pixels of @whole, whose rows lie @pitch apart. */
static inline size_t gc_rect_offset(GcRect part, GcRect whole, size_t pitch, size_t pixel_bytes) {
  return (size_t)(part.y - whole.y) * pitch + (size_t)(part.x - whole.x) * pixel_bytes;
}

/* A region is a GcRect that starts inside the layer and may run over its right or bottom edge,
 * to continue at the opposite one. That is what a band needs under `border=wrap`.
 *
 * Returns @region with margins added, for a @width x @height layer. */
GcRect gc_region_grow(GcRect region, int margin_x, int margin_y, gboolean wrap, int width,
                      int height);

/* The smallest plain rectangle that holds @region. */
GcRect gc_region_bounds(GcRect region, int width, int height);

typedef struct {
  GcRect rects[4];
  int n, i;
} GcPieces;

GcPieces gc_region_pieces(GcRect region, int width, int height);

/* Sets the GcRect variable @piece to each plain rectangle of @region in turn. */
#define GC_FOR_EACH_PIECE(piece, region, width, height)                                            \
  for (GcPieces each = gc_region_pieces(region, width, height);                                    \
       each.i < each.n && ((piece) = each.rects[each.i], 1); each.i++)

static inline int gc_div_up(int n, int unit) {
  return (n + unit - 1) / unit;
}

static inline size_t gc_align(size_t n, size_t unit) {
  return (n + unit - 1) / unit * unit;
}

G_END_DECLS
