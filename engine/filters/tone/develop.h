/* Develop: the maths of one pixel, in linear light.
 *
 * What depends on a pixel's surroundings comes from two bilateral grids. Such a grid has a node for
 * each of a few places and each half stop of brightness, and a pixel reads it at its own place and
 * its own brightness. So the two sides of an edge read different nodes, and get no halo. */
#pragma once

#include "engine/parts/loop.h"
#include "engine/parts/map.h"

G_BEGIN_DECLS

/* Cells along the longer side, and the bins at each node, which start at the darkest level. */
#define GC_DEVELOP_CELLS 32
#define GC_DEVELOP_BINS 29
#define GC_DEVELOP_DARKEST (-9)
#define GC_DEVELOP_BINS_A_STOP 2

typedef struct {
  GcVec gains, airlight;
  GcColorSpace space;
  int width, height;
  int columns, rows; /* of nodes */
  /* Each is in stops, and NULL where no slider needs it. */
  const float *veil;   /* how much darker the haze is than the pixel's darkest colour */
  const float *detail; /* how much brighter the pixel is than the like pixels round it */
  float dehaze, highlights, shadows, clarity, vibrance, vignette, grain;
  bool clips; /* the result cannot hold more than white */
} GcDevelop;

/* Fills in what @d's sliders need from @overview, which has @width x @height straight, linear
 * pixels. With @balances, the gains also make the light neutral. */
void gc_develop_study(GcStage *stage, GcDevelop *d, const GcVec *overview, int width, int height,
                      bool balances);

static inline size_t gc_develop_grid_size(const GcDevelop *d) {
  return (size_t)d->columns * (size_t)d->rows * GC_DEVELOP_BINS;
}

/* In stops from white. */
GC_INLINE float gc_develop_level(float light) {
  return gc_log2((light > 0 ? light : 0) + 1.f / (1 << -GC_DEVELOP_DARKEST));
}

/* The first of the eight nodes round a point, and how far the point lies towards the others. */
typedef struct {
  int first;
  float x, y, z;
} GcGridPoint;

/* @x and @y are in the picture's pixels. */
GC_INLINE GcGridPoint gc_develop_locate(const GcDevelop *d, float x, float y, float level) {
  const float scale = GC_DEVELOP_CELLS / (float)MAX(d->width, d->height);
  const float z =
      gc_saturate((level - GC_DEVELOP_DARKEST) * GC_DEVELOP_BINS_A_STOP / (GC_DEVELOP_BINS - 1)) *
      (GC_DEVELOP_BINS - 1);
  const int column = MIN((int)(x * scale), d->columns - 2);
  const int row = MIN((int)(y * scale), d->rows - 2), bin = MIN((int)z, GC_DEVELOP_BINS - 2);
  const GcGridPoint point = {(row * d->columns + column) * GC_DEVELOP_BINS + bin,
                             x * scale - (float)column, y * scale - (float)row, z - (float)bin};

  return point;
}

/* For each of the four places round the point. */
GC_INLINE int gc_develop_node(const GcDevelop *d, GcGridPoint at, int corner) {
  return at.first + (corner / 2 * d->columns + corner % 2) * GC_DEVELOP_BINS;
}

GC_INLINE float gc_develop_share(GcGridPoint at, int corner) {
  return (corner % 2 ? at.x : 1 - at.x) * (corner / 2 ? at.y : 1 - at.y);
}

GC_INLINE float gc_develop_read(const GcDevelop *d, const float *grid, float x, float y,
                                float level) {
  const GcGridPoint at = gc_develop_locate(d, x, y, level);
  float sum = 0;

  for (int corner = 0; corner < 4; corner++) {
    const float *node = grid + gc_develop_node(d, at, corner);

    sum += (node[0] + (node[1] - node[0]) * at.z) * gc_develop_share(at, corner);
  }
  return sum;
}

/* The dark channel of He, Sun and Tang (2009): a clear picture has some dark colour everywhere. */
GC_INLINE float gc_develop_darkness(const GcDevelop *d, GcVec p) {
  return gc_least_colour(p / d->airlight);
}

GC_INLINE GcVec gc_develop_dehaze(const GcDevelop *d, GcVec p, float x, float y) {
  const float dark = gc_develop_darkness(d, p);
  const float veil =
      gc_saturate(dark * gc_exp2(-gc_develop_read(d, d->veil, x, y, gc_develop_level(dark))));

  const float amount = 0.96f * d->dehaze * (2 - d->dehaze);

  if (d->dehaze < 0)
    return p + (p - d->airlight) * (d->dehaze * (0.15f + 0.45f * veil));
  return d->airlight + (p - d->airlight) * (1 / (1 - amount * veil * (1 - 0.2f * veil * veil)));
}

/* In stops, for a pixel whose surroundings are at @base. No slope is steep enough to reverse an
 * edge. */
GC_INLINE float gc_develop_tone(const GcDevelop *d, float base) {
  const float root = gc_exp2(MIN(base, 0) / 2), dark = gc_saturate(1 - root * (1 / 0.75f));

  return d->shadows * 2.3f * dark * dark +
         d->highlights * 0.5f * (root * root * root + MAX(base, 0));
}

GC_INLINE float gc_develop_vignette(const GcDevelop *d, float x, float y) {
  const float u = 2 * x / (float)d->width - 1, v = 2 * y / (float)d->height - 1;
  const float far = (u * u + v * v) / 2;

  return -1.5f * d->vignette * far * far * (3 - 2 * far);
}

/* From -1 to 1. A grain has the same share of any large picture. */
GC_INLINE float gc_develop_grain(const GcDevelop *d, int x, int y) {
  const int side = MAX((MAX(d->width, d->height) + 750) / 1500, 1);
  const GcGridPoint at = {0, (float)(x % side) / (float)side, (float)(y % side) / (float)side, 0};
  float sum = 0, squares = 0;

  for (int corner = 0; corner < 4; corner++) {
    const uint32_t bits = gc_hash(1, x / side + corner % 2, y / side + corner / 2);
    const float share = gc_develop_share(at, corner);

    sum += share * ((float)((bits >> 16) + (bits & 0xffff)) * (1.f / 0xffff) - 1);
    squares += share * share;
  }
  return sum / sqrtf(squares);
}

/* Pale colours gain the most, and skin's oranges little. */
GC_INLINE float gc_develop_vibrance(const GcDevelop *d, GcVec p) {
  const float most = gc_most_colour(p), span = most - gc_least_colour(p);
  const float saturation = gc_saturate(span / (most + 1e-6f));
  const float skin = gc_saturate(4 * MIN(p[0] - p[1], p[1] - p[2]) / (span + 1e-6f));

  return 1 + d->vibrance *
                 (d->vibrance < 0 ? 1 - 0.25f * saturation : (1 - saturation) * (1 - 0.75f * skin));
}

GC_INLINE GcVec gc_develop(const GcDevelop *d, GcMapInput in) {
  const float x = (float)in.x + 0.5f, y = (float)in.y + 0.5f;
  GcVec p = d->veil ? gc_develop_dehaze(d, in.a * d->gains, x, y) : in.a * d->gains;
  const float level = gc_develop_level(gc_luma(&d->space, p));
  float stops = gc_develop_vignette(d, x, y);

  if (d->detail) {
    const float detail = gc_develop_read(d, d->detail, x, y, level);

    stops += gc_develop_tone(d, level - detail) + 0.7f * d->clarity * detail;
  }
  if (d->grain > 0)
    stops += d->grain * gc_develop_grain(d, in.x, in.y) * (0.3f - 0.12f * CLAMP(level, -6, 0));
  p = p * gc_exp2(stops);

  /* A colour that is too bright keeps its hue and its luminance, and fades towards white. */
  const float luma = gc_luma(&d->space, p), most = gc_most_colour(p);
  float chroma = gc_develop_vibrance(d, p);

  if (d->clips && luma + (most - luma) * chroma > 1)
    chroma = luma < 1 ? (1 - luma) / (most - luma) : 0;
  p = gc_splat(luma) + (p - gc_splat(luma)) * chroma;
  p[3] = in.a[3];
  return p;
}
GC_MAP(gc_develop, GcDevelop);

typedef struct {
  GcView from;
  GcVec *to;
} GcDevelopLooking;

/* For each pixel of the overview. One that is not a number counts for nothing. */
GC_INLINE void gc_develop_look(const GcDevelopLooking *s, int x, int y) {
  const GcVec p = gc_read(&s->from, gc_plain_reading(true), x, y);
  const bool counts = p[3] > 0 && gc_is_finite(p[0] + p[1] + p[2] + p[3]);

  s->to[gc_rect_index(s->from.region, x, y)] = counts ? p : gc_splat(0);
}
GC_LOOP(gc_develop_look, GcDevelopLooking);

G_END_DECLS
