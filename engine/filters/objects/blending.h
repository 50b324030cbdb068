/* Filling a hole from its matches. Each pixel is copied, at full precision, from the source of its
 * best patch. The light is then blended in (Perez et al. 2003): the hole gets the values whose
 * slopes are nearest to those of the sources, and which meet the rim. Multigrid finds them. */
#pragma once

#include "engine/filters/objects/patches.h"

G_BEGIN_DECLS

/* At each pixel of a hole, the steps to its neighbours are to add up to its load. */
typedef struct {
  GcRect rect;
  GcVec *values, *loads;
  uint8_t *kinds;
  /* On a coarse grid the rim lies at the edge of a known cell, which is half as far as its centre.
   */
  float rim_weight;
} GcGrid;

typedef struct {
  GcFilling filling;
  GcPatchLevel level;
  GcGrid grid; /* the box and a pixel round it */
  GcMatch *offsets;
  GcVec *results; /* for all holes */
} GcBlending;

/* For each pixel of the grid. It is not at the edge of its patch if that can be helped, so that its
 * source has known neighbours. */
GC_INLINE void gc_blend_copy(const GcBlending *s, int x, int y) {
  const size_t i = gc_rect_index(s->grid.rect, x, y);
  const int kind = s->level.kinds[gc_rect_index(s->level.all, x, y)];
  GcMatch best = {0, 0, GC_NO_MATCH};

  if (kind == GC_HOLE && s->level.corners.w > 0) {
    const GcRect over = gc_patches_over(&s->level, x, y, 1);

    for (int row = over.y; row < over.y + over.h; row++) {
      for (int column = over.x; column < over.x + over.w; column++) {
        const GcMatch match = s->level.matches[gc_rect_index(s->level.corners, column, row)];

        if (match.cost < best.cost)
          best = match;
      }
    }
  }
  s->offsets[i] = best;
  s->grid.kinds[i] = (uint8_t)kind;
  s->grid.values[i] =
      kind == GC_KNOWN || best.cost != GC_NO_MATCH
          ? gc_fill_read(&s->filling.picture, s->filling.window, x + best.dx, y + best.dy)
          : gc_splat(0);
}
GC_LOOP(gc_blend_copy, GcBlending);

/* The slope from (@x, @y) to its neighbour in the source of the pixel (@u, @v), if that has both.
 */
GC_INLINE bool gc_blend_slope(const GcBlending *s, int x, int y, int column, int row, int u, int v,
                              GcVec *slope) {
  const GcMatch m = s->offsets[gc_rect_index(s->grid.rect, u, v)];

  if (!gc_is_kind(&s->level, x + m.dx, y + m.dy, GC_KNOWN) ||
      !gc_is_kind(&s->level, column + m.dx, row + m.dy, GC_KNOWN))
    return false;
  *slope = gc_fill_read(&s->filling.picture, s->filling.window, column + m.dx, row + m.dy) -
           gc_fill_read(&s->filling.picture, s->filling.window, x + m.dx, y + m.dy);
  return true;
}

/* For each pixel of the box. Between two pixels, the source of the upper or left one sets the slope
 * if it can. A mean of the two would blur the seams. */
GC_INLINE void gc_blend_load(const GcBlending *s, int x, int y) {
  GcVec load = gc_splat(0);

  for (int i = 0; i < 4 && gc_is_kind(&s->level, x, y, GC_HOLE); i++) {
    const int column = x + (i == 0) - (i == 1), row = y + (i == 2) - (i == 3);
    GcVec slope = gc_splat(0);

    if (!gc_rect_holds(s->grid.rect, column, row) || gc_is_kind(&s->level, column, row, GC_USELESS))
      continue;
    if (!gc_blend_slope(s, x, y, column, row, MIN(x, column), MIN(y, row), &slope))
      gc_blend_slope(s, x, y, column, row, MAX(x, column), MAX(y, row), &slope);
    load = load + slope;
  }
  s->grid.loads[gc_rect_index(s->grid.rect, x, y)] = load;
}
GC_LOOP(gc_blend_load, GcBlending);

/* What the steps from a pixel of a hole add up to beyond its load. @weight gets that of the steps.
 */
GC_INLINE GcVec gc_grid_excess(const GcGrid *grid, int x, int y, float *weight) {
  const GcVec own = grid->values[gc_rect_index(grid->rect, x, y)];
  GcVec sum = gc_splat(0) - grid->loads[gc_rect_index(grid->rect, x, y)];

  *weight = 0;
  for (int i = 0; i < 4; i++) {
    const int column = x + (i == 0) - (i == 1), row = y + (i == 2) - (i == 3);

    if (!gc_rect_holds(grid->rect, column, row))
      continue;

    const size_t next = gc_rect_index(grid->rect, column, row);
    const float share =
        grid->kinds[next] == GC_KNOWN ? grid->rim_weight : grid->kinds[next] == GC_HOLE;

    sum = sum + (grid->values[next] - own) * share;
    *weight += share;
  }
  return sum;
}

typedef struct {
  GcGrid grid;
  int parity;
} GcRelaxing;

/* For each pair of pixels in a row, of which one is due, as on a chessboard. */
GC_INLINE void gc_grid_relax(const GcRelaxing *s, int pair, int y) {
  const int x = s->grid.rect.x + 2 * pair + (y + s->parity) % 2;
  const size_t i = gc_rect_index(s->grid.rect, x, y);
  float weight;

  if (!gc_rect_holds(s->grid.rect, x, y) || s->grid.kinds[i] != GC_HOLE)
    return;

  const GcVec excess = gc_grid_excess(&s->grid, x, y, &weight);

  s->grid.values[i] = s->grid.values[i] + excess * (1 / MAX(weight, 1));
}
GC_LOOP(gc_grid_relax, GcRelaxing);

typedef struct {
  GcGrid fine, coarse;
} GcGridPair;

/* For each coarse pixel, which is to correct its four fine ones. It is known if any of them is. */
GC_INLINE void gc_grid_restrict(const GcGridPair *s, int x, int y) {
  const size_t at = gc_rect_index(s->coarse.rect, x, y);
  GcVec load = gc_splat(0);
  int kind = GC_USELESS;
  float weight;

  for (int i = 0; i < 4; i++) {
    const int column = 2 * x + i % 2, row = 2 * y + i / 2;
    const int fine = gc_rect_holds(s->fine.rect, column, row)
                         ? s->fine.kinds[gc_rect_index(s->fine.rect, column, row)]
                         : (int)GC_USELESS;

    kind = MIN(kind, fine);
    if (fine == GC_HOLE)
      load = load - gc_grid_excess(&s->fine, column, row, &weight);
  }
  s->coarse.kinds[at] = (uint8_t)kind;
  s->coarse.loads[at] = load;
  s->coarse.values[at] = gc_splat(0);
}
GC_LOOP(gc_grid_restrict, GcGridPair);

/* For each fine pixel. */
GC_INLINE void gc_grid_correct(const GcGridPair *s, int x, int y) {
  const size_t at = gc_rect_index(s->fine.rect, x, y);
  GcVec sum = gc_splat(0);
  float total = 0;

  if (s->fine.kinds[at] != GC_HOLE)
    return;
  for (int i = 0; i < 4; i++) {
    const int column = x / 2 + i % 2 * (x % 2 * 2 - 1), row = y / 2 + i / 2 * (y % 2 * 2 - 1);
    const size_t coarse = gc_rect_index(s->coarse.rect, column, row);
    const float weight = i == 0 ? 9 : i == 3 ? 1 : 3;

    if (gc_rect_holds(s->coarse.rect, column, row) && s->coarse.kinds[coarse] != GC_USELESS) {
      sum = sum + s->coarse.values[coarse] * weight;
      total += weight;
    }
  }
  s->fine.values[at] = s->fine.values[at] + sum * (1 / total);
}
GC_LOOP(gc_grid_correct, GcGridPair);

/* For each pixel of the box. Results have perceptual colours and straight alpha. */
GC_INLINE void gc_blend_store(const GcBlending *s, int x, int y) {
  if (!gc_is_kind(&s->level, x, y, GC_HOLE))
    return;

  GcVec p = s->grid.values[gc_rect_index(s->grid.rect, x, y)];
  const float alpha = s->filling.picture.format.alpha ? gc_saturate(p[3]) : 1;

  p = p * (alpha > 1e-3f ? 1 / alpha : 0);
  p[3] = alpha > 1e-3f ? alpha : 0;
  s->results[gc_hole_index(s->filling.holes, s->filling.window.x + x, s->filling.window.y + y)] = p;
}
GC_LOOP(gc_blend_store, GcBlending);

/* Writes the group's pixels among @results. */
void gc_blend_in(GcRun *run, const GcFilling *filling, const GcPatchLevel *level, GcVec *results);

G_END_DECLS
