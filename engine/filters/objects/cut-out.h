/* Cut out: from the model's coarse mask to the picture's own edges.
 *
 * Near the mask's outline, each cell learns the colours on its two sides. A pixel's share of the
 * object is then its place on the line from one colour to the other, so the edge has the picture's
 * resolution, and is soft where the picture's is. Where the colours do not tell the sides apart,
 * the outline stays as the model drew it.
 *
 * The model draws a plain line round hair, with background inside it. So each cell also learns the
 * colours from further away, and uses those over a wider band where that band is fuzzy. */
#pragma once

#include "engine/filters/objects/sam.h"

#include <stdlib.h>

G_BEGIN_DECLS

/* How far the edge may lie from the model's outline, and how far colours are gathered, in cells. */
#define GC_CUT_REACH 1.5f
#define GC_CUT_RADIUS 3
#define GC_CUT_WIDE_RADIUS 8

typedef struct {
  GcVec line;  /* a pixel's share: the gains of its colours, and an offset */
  float slope; /* of the logits, for each cell; 0 far from the outline */
  float trust; /* in the colours, from 0 to 1 */
  GcVec wide_line;
  float fuzz; /* from 0 to 1 */
} GcCutCell;

typedef struct {
  float logits[GC_SAM_MASK_SIDE * GC_SAM_MASK_SIDE];
  float depths[GC_SAM_MASK_SIDE * GC_SAM_MASK_SIDE]; /* blurred signs: 1 deep inside, -1 far out */
  GcCutCell cells[GC_SAM_MASK_SIDE * GC_SAM_MASK_SIDE];
} GcCutMask;

/* Between the cells, whose centres are whole numbers. */
GC_INLINE float gc_cut_logit(const GcCutMask *mask, float u, float v) {
  const int left = (int)(u + 1) - 2, top = (int)(v + 1) - 2;
  float weights[4], sum = 0;

  for (int i = 0; i < 4; i++)
    weights[i] = gc_cubic(-0.5f, u - (float)(left + i));
  for (int y = top; y < top + 4; y++) {
    float row = 0;

    for (int i = 0; i < 4; i++)
      row += weights[i] * mask->logits[gc_sam_cell(left + i, y)];
    sum += row * gc_cubic(-0.5f, v - (float)y);
  }
  return sum;
}

/* The mean step between two neighbours of opposite signs near the cell, or 0 if there are none. */
GC_INLINE float gc_cut_slope(const GcCutMask *mask, int x, int y) {
  float sum = 0, weight = 0;

  for (int j = y - GC_CUT_RADIUS; j < y + GC_CUT_RADIUS; j++) {
    for (int i = x - GC_CUT_RADIUS; i < x + GC_CUT_RADIUS; i++) {
      const float a = mask->logits[gc_sam_cell(i, j)], b = mask->logits[gc_sam_cell(i + 1, j)];
      const float c = mask->logits[gc_sam_cell(i, j + 1)];
      const float d = mask->logits[gc_sam_cell(i + 1, j + 1)];
      const int inside = (a > 0) + (b > 0) + (c > 0) + (d > 0);

      if (inside % 4 == 0)
        continue;
      sum += sqrtf(((b - c) * (b - c) + (d - a) * (d - a)) / 2);
      weight++;
    }
  }
  return weight > 0 ? sum / weight : 0;
}

/* Weighted sums of colours, with the weight in the last lane, and of their products. */
typedef struct {
  GcVec sum, squares, crosses;
} GcCutMoments;

/* Each colour's next: green, blue and red. */
GC_INLINE GcVec gc_cut_turn(GcVec p) {
  return gc_vec(p[1], p[2], p[0], 0);
}

GC_INLINE float gc_cut_dot(GcVec a, GcVec b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

GC_INLINE void gc_cut_add(GcCutMoments *m, GcVec p, float weight) {
  m->sum = m->sum + p * weight;
  m->squares = m->squares + p * p * weight;
  m->crosses = m->crosses + p * gc_cut_turn(p) * weight;
}

/* To the mean and the covariances. No colour is known better than to a few levels. */
GC_INLINE GcCutMoments gc_cut_centre(GcCutMoments m) {
  const float share = 1 / (m.sum[3] + 1e-20f);

  m.sum = m.sum * share;
  m.squares = m.squares * share - m.sum * m.sum + gc_splat(1e-4f);
  m.crosses = m.crosses * share - m.sum * gc_cut_turn(m.sum);
  return m;
}

/* The standard deviation of one side's colours along @line. */
GC_INLINE float gc_cut_spread(GcCutMoments m, GcVec line) {
  return sqrtf(fabsf(gc_cut_dot(m.squares, line * line) +
                     2 * gc_cut_dot(m.crosses, line * gc_cut_turn(line))));
}

/* Fisher's discriminant, scaled so that the two means lie 1 apart. */
GC_INLINE GcVec gc_cut_discriminant(GcCutMoments object, GcCutMoments rest) {
  const GcVec s = object.squares + rest.squares, c = object.crosses + rest.crosses;
  const GcVec d = object.sum - rest.sum;
  const GcVec diagonal =
      gc_vec(s[1] * s[2] - c[1] * c[1], s[2] * s[0] - c[2] * c[2], s[0] * s[1] - c[0] * c[0], 0);
  const GcVec off =
      gc_vec(c[1] * c[2] - c[0] * s[2], c[2] * c[0] - c[1] * s[0], c[0] * c[1] - c[2] * s[1], 0);
  const GcVec line = diagonal * d + off * gc_cut_turn(d) + gc_cut_turn(gc_cut_turn(off * d));

  return line * (1 / (gc_cut_dot(line, d) + 1e-20f));
}

typedef struct {
  const GcSamEmbedding *embedding;
  GcCutMask *mask;
} GcCutLearning;

/* For each cell. */
GC_INLINE void gc_cut_sound(const GcCutLearning *s, int x, int y) {
  const int radius = GC_CUT_WIDE_RADIUS - 2, total = (radius + 1) * (radius + 1);
  int sum = 0;

  for (int j = -radius; j <= radius; j++)
    for (int i = -radius; i <= radius; i++)
      sum += (radius + 1 - abs(i)) * (radius + 1 - abs(j)) *
             (s->mask->logits[gc_sam_cell(x + i, y + j)] > 0 ? 1 : -1);
  s->mask->depths[gc_sam_cell(x, y)] = (float)sum / (float)(total * total);
}
GC_LOOP(gc_cut_sound, GcCutLearning);

/* A pixel near a cell. */
typedef struct {
  GcVec colour;
  int cell;
  float weight; /* by its distance */
} GcCutSample;

/* The pixel @i across and @j down from the middle of the cell (@x, @y), among those within @reach.
 */
GC_INLINE GcCutSample gc_cut_sample(const GcCutLearning *s, int x, int y, int i, int j, int reach) {
  const int column = CLAMP(4 * x + 2 + i, 0, GC_SAM_SIDE - 1);
  const int row = CLAMP(4 * y + 2 + j, 0, GC_SAM_SIDE - 1);
  const uint8_t *seen = s->embedding->picture[row * GC_SAM_SIDE + column];
  const float near = MAX(1 - (float)(i * i + j * j) / (float)(reach * reach), 0);
  const GcCutSample sample = {gc_vec(seen[0], seen[1], seen[2], 255) * (1.f / 255),
                              row / 4 * GC_SAM_MASK_SIDE + column / 4, near * near};

  return sample;
}

typedef struct {
  GcVec line;
  float below, above; /* the spread of the background's shares, and of the object's */
} GcCutFit;

/* What lies within a side's own spread, up to @most, is wholly on that side. */
GC_INLINE GcCutFit gc_cut_fit(GcCutMoments object, GcCutMoments rest, float most) {
  GcCutFit fit = {gc_splat(0), 1, 1};

  if (!(object.sum[3] > 0 && rest.sum[3] > 0))
    return fit;
  object = gc_cut_centre(object);
  rest = gc_cut_centre(rest);

  /* Both sides may be pure black, or blown out. */
  if (gc_cut_dot(object.sum - rest.sum, object.sum - rest.sum) < 1e-6f)
    return fit;

  const GcVec line = gc_cut_discriminant(object, rest);

  fit.below = gc_cut_spread(rest, line);
  fit.above = gc_cut_spread(object, line);

  const float low = MIN(1.5f * fit.below, most), high = 1 - MIN(1.5f * fit.above, most);

  fit.line = line * (1 / (high - low));
  fit.line[3] = -(gc_cut_dot(line, rest.sum) + low) / (high - low);
  return fit;
}

/* A pixel counts more the surer the model is of its side. */
GC_INLINE void gc_cut_learn_near(const GcCutLearning *s, int x, int y, GcCutCell *cell) {
  const int reach = 4 * GC_CUT_RADIUS + 4;
  GcCutMoments object = {gc_splat(0), gc_splat(0), gc_splat(0)}, rest = object;

  for (int j = 1 - reach; j < reach; j += 2) {
    for (int i = 1 - reach + (j >> 1 & 1); i < reach; i += 2) {
      const GcCutSample sample = gc_cut_sample(s, x, y, i, j, reach);
      const float logit = s->mask->logits[sample.cell];
      const float sure = gc_saturate(fabsf(logit) / cell->slope);

      if (logit > 0)
        gc_cut_add(&object, sample.colour, sure * sure * sure * sample.weight);
      else
        gc_cut_add(&rest, sample.colour, sure * sure * sure * sample.weight);
    }
  }

  const GcCutFit fit = gc_cut_fit(object, rest, 0.4f);

  cell->line = fit.line;
  cell->trust = gc_saturate((1 / (fit.below + fit.above + 1e-9f) - 1.2f) / 1.3f);
}

/* From 0 to 1: how much the band inside the outline looks like strands of @object over @rest. Its
 * shares then jump between neighbours, and its colours are mixtures of the two. */
GC_INLINE float gc_cut_fuzz(const GcCutLearning *s, int x, int y, GcVec object, GcVec rest) {
  const int reach = 4 * GC_CUT_WIDE_RADIUS;
  const GcVec span = object - rest;
  const float length = gc_cut_dot(span, span) + 1e-9f;
  float jumps = 0, strays = 0, total = 1e-9f;

  for (int j = 2 - reach; j < reach; j += 3) {
    for (int i = 2 - reach; i < reach; i += 3) {
      const GcCutSample sample = gc_cut_sample(s, x, y, i, j, reach);
      const float depth = s->mask->depths[sample.cell];

      if (depth < 0.25f || depth > 0.8f)
        continue;

      const GcVec next = gc_cut_sample(s, x, y, i + 1, j + 1, reach).colour - rest;
      const GcVec own = sample.colour - rest;
      const float share = gc_cut_dot(own, span) / length;
      const GcVec stray = own - span * share;
      const float jump = fabsf(gc_saturate(share) - gc_saturate(gc_cut_dot(next, span) / length));

      jumps += sample.weight * MIN(jump, 0.15f);
      strays += sample.weight * gc_cut_dot(stray, stray) / length;
      total += sample.weight;
    }
  }
  return gc_saturate((jumps / total - 0.028f) * 50) * gc_saturate(2 - sqrtf(strays / total) * 20) *
         gc_saturate((sqrtf(length) - 0.3f) * 8);
}

GC_INLINE void gc_cut_learn_wide(const GcCutLearning *s, int x, int y, GcCutCell *cell) {
  const int reach = 6 * GC_CUT_WIDE_RADIUS;
  GcCutMoments object = {gc_splat(0), gc_splat(0), gc_splat(0)}, rest = object;

  for (int j = 3 - reach; j < reach; j += 5) {
    for (int i = 3 - reach; i < reach; i += 5) {
      const GcCutSample sample = gc_cut_sample(s, x, y, i, j, reach);
      const float depth = s->mask->depths[sample.cell];

      if (depth > 0.9f)
        gc_cut_add(&object, sample.colour, sample.weight);
      else if (depth < -0.7f)
        gc_cut_add(&rest, sample.colour, sample.weight);
    }
  }

  const GcCutFit fit = gc_cut_fit(object, rest, 0.25f);
  /* A thin part has too little inside it to learn from. */
  const float trust =
      gc_saturate((0.55f - fit.below - fit.above) * 8) * gc_saturate(object.sum[3] / 4 - 1);

  cell->wide_line = fit.line;
  if (trust > 0)
    cell->fuzz = trust * gc_cut_fuzz(s, x, y, gc_cut_centre(object).sum, gc_cut_centre(rest).sum);
}

/* For each cell. */
GC_INLINE void gc_cut_learn(const GcCutLearning *s, int x, int y) {
  GcCutCell cell = {gc_splat(0), gc_cut_slope(s->mask, x, y), 0, gc_splat(0), 0};

  if (cell.slope > 0)
    gc_cut_learn_near(s, x, y, &cell);
  if (fabsf(s->mask->depths[gc_sam_cell(x, y)]) < 1)
    gc_cut_learn_wide(s, x, y, &cell);
  s->mask->cells[gc_sam_cell(x, y)] = cell;
}
GC_LOOP(gc_cut_learn, GcCutLearning);

/* The four cells round a pixel, mixed. The shares are times the trust and the fuzz. */
typedef struct {
  float slope, near, trust, share, depth, fuzz, wide_share;
} GcCutMix;

GC_INLINE GcCutMix gc_cut_mix(const GcCutMask *mask, GcVec colour, float u, float v) {
  GcCutMix mix = {0, 0, 0, 0, 0, 0, 0};

  for (int i = 0; i < 4; i++) {
    const int x = (int)(u + 1) - 1 + i % 2, y = (int)(v + 1) - 1 + i / 2;
    const GcCutCell *cell = &mask->cells[gc_sam_cell(x, y)];
    const float weight = (1 - fabsf(u - (float)x)) * (1 - fabsf(v - (float)y));

    mix.slope += weight * cell->slope;
    mix.near += cell->slope > 0 ? weight : 0;
    mix.trust += weight * cell->trust;
    mix.share += weight * cell->trust * (gc_cut_dot(cell->line, colour) + cell->line[3]);
    mix.depth += weight * mask->depths[gc_sam_cell(x, y)];
    mix.fuzz += weight * cell->fuzz;
    mix.wide_share +=
        weight * cell->fuzz * (gc_cut_dot(cell->wide_line, colour) + cell->wide_line[3]);
  }
  return mix;
}

/* The share of the object in a pixel of @colour at (@u, @v). A cell is so many @pixels wide. */
GC_INLINE float gc_cut_share(const GcCutMask *mask, GcVec colour, float u, float v, float pixels) {
  const GcCutMix mix = gc_cut_mix(mask, colour, u, v);
  /* In cells from the outline. Beyond the cells that are near it, all is sure. */
  const float distance = gc_cut_logit(mask, u, v) / (mix.slope * mix.near * mix.near + 1e-9f);
  const float drawn = gc_saturate(0.5f + distance * MIN(pixels * 0.7f, 6.f));
  const float within = gc_saturate(2 - 2 * fabsf(distance) / (GC_CUT_REACH * mix.trust + 1e-9f));
  const float found = gc_saturate(mix.share / (mix.trust + 1e-9f));
  const float sharp = drawn + (found - drawn) * gc_saturate(2 * mix.trust) * within;
  const float soft = gc_saturate(mix.wide_share / (mix.fuzz + 1e-9f));

  return sharp + (soft - sharp) * mix.fuzz * gc_saturate((0.98f - fabsf(mix.depth)) * 5);
}

typedef struct {
  GcView in, out;
  const GcCutMask *mask;
  bool gives_mask;
} GcCutting;

/* For each pixel. */
GC_INLINE void gc_cut(const GcCutting *s, int x, int y) {
  const GcFormat *format = &s->in.format;
  const float across = GC_SAM_MASK_SIDE / (float)s->in.width;
  const float down = GC_SAM_MASK_SIDE / (float)s->in.height;
  GcVec p = gc_load(format, gc_view_at(&s->in, x, y));
  const float u = ((float)x + 0.5f) * across - 0.5f, v = ((float)y + 0.5f) * down - 0.5f;
  const float depth = s->mask->depths[gc_sam_cell((int)(u + 0.5f), (int)(v + 0.5f))];

  if (fabsf(depth) < 1) {
    const GcVec seen = gc_to_space(&format->space, p, format->linear, false);

    p[3] *= gc_cut_share(
        s->mask, gc_vec(gc_saturate(seen[0]), gc_saturate(seen[1]), gc_saturate(seen[2]), 1), u, v,
        2 / (across + down));
  } else if (depth < 0) {
    p[3] = 0;
  }
  /* Hidden colours would give the background away to whoever gets the file. */
  if (p[3] == 0)
    p = gc_vec(1, 1, 1, 0);
  gc_write(&s->out, format->linear && !s->gives_mask, x, y,
           s->gives_mask ? gc_vec(p[3], p[3], p[3], 1) : p);
}
GC_LOOP(gc_cut, GcCutting);

G_END_DECLS
