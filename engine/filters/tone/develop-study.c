/* Develop: the light's colour, the haze and the local brightness, from a small overview.
 *
 * The detail is the unnormalised bilateral filter at two scales, which Aubry and others (2014) show
 * to be the local Laplacian filter's equal. It can be read at any size of picture. */
#include "engine/cpu/cpu.h"
#include "engine/filters/tone/develop.h"

enum { BINS = GC_DEVELOP_BINS };

/* A difference of about so many stops is detail, and one of three times that is an edge. */
#define DETAIL_STOPS 0.7f

typedef struct {
  GcDevelop *develop;
  int width, height, n;
  GcVec *pixels;
  float *levels;
} Study;

/* The palest things are taken to be white, unless they are blown out or have a colour that no light
 * has. A cast is in stops: from blue to red, and from green to magenta. */
static GcVec find_balance(const Study *s) {
  double warmth = 0, tint = 0, total = 1e-30;

  for (int i = 0; i < s->n; i++) {
    const GcVec p = s->pixels[i];
    const float red = gc_develop_level(p[0]), green = gc_develop_level(p[1]);
    const float blue = gc_develop_level(p[2]), least = gc_saturate(gc_least_colour(p));
    const float a = (red - blue) / 2, b = (red + blue) / 2 - green;
    const double weight = p[3] * least * least * least * least * gc_saturate((1 - least) * 10) *
                          gc_exp2(-(a * a + b * b / 0.09f) * (float)(M_LOG2E / 2));

    warmth += weight * a;
    tint += weight * b;
    total += weight;
  }

  const GcVec light = gc_vec((float)exp2(warmth / total), (float)exp2(-tint / total),
                             (float)exp2(-warmth / total), 1);

  return gc_splat(gc_luma(&s->develop->space, light)) / light;
}

/* The haze's own colour is a little brighter than the haziest places, and never a strong one. */
static GcVec find_airlight(const Study *s) {
  double sums[3] = {0}, total = 1e-30;
  float haziest = 1e-6f;

  for (int i = 0; i < s->n; i++)
    haziest = MAX(haziest, gc_least_colour(s->pixels[i]) * s->pixels[i][3]);
  for (int i = 0; i < s->n; i++) {
    const GcVec p = s->pixels[i];
    const double weight = p[3] * gc_exp2(16 * (gc_least_colour(p) * p[3] / haziest - 1));

    for (int c = 0; c < 3; c++)
      sums[c] += weight * p[c] * 1.1;
    total += weight;
  }

  const double least = MAX(0.6 * MAX(sums[0], MAX(sums[1], sums[2])) / total, 1e-3);

  return gc_vec((float)MAX(sums[0] / total, least), (float)MAX(sums[1] / total, least),
                (float)MAX(sums[2] / total, least), 1);
}

static float column_of(const Study *s, int i) {
  return ((float)(i % s->width) + 0.5f) * (float)s->develop->width / (float)s->width;
}

static float row_of(const Study *s, int i) {
  const int row = i / s->width;

  return ((float)row + 0.5f) * (float)s->develop->height / (float)s->height;
}

/* Adds the histograms of each node's neighbours along one axis, which are @step nodes apart. */
GC_VECTORISED static void blur_along(const float *from, float *to, int n_nodes, int step,
                                     int length, int sigma) {
  for (int offset = -3 * sigma; offset <= 3 * sigma; offset++) {
    const float weight = expf((float)(-offset * offset) / (float)(2 * sigma * sigma));

    for (ptrdiff_t node = 0; node < n_nodes; node++) {
      const ptrdiff_t place = node / step % length + offset;

      for (int bin = 0; bin < BINS && place >= 0 && place < length; bin++)
        to[node * BINS + bin] += weight * from[(node + (ptrdiff_t)offset * step) * BINS + bin];
    }
  }
}

/* For each node, how the levels round it are distributed: the mean of a narrow and a wide view. */
static float *count_levels(const Study *s) {
  const GcDevelop *d = s->develop;
  const size_t size = gc_develop_grid_size(d);
  g_autofree float *counts = g_new0(float, size);
  float *shares = g_new0(float, size);

  for (int i = 0; i < s->n; i++) {
    const GcGridPoint at = gc_develop_locate(d, column_of(s, i), row_of(s, i), s->levels[i]);

    for (int corner = 0; corner < 4; corner++) {
      const float weight = s->pixels[i][3] * gc_develop_share(at, corner);

      counts[gc_develop_node(d, at, corner)] += weight * (1 - at.z);
      counts[gc_develop_node(d, at, corner) + 1] += weight * at.z;
    }
  }
  for (int sigma = 1; sigma <= 3; sigma += 2) {
    g_autofree float *across = g_new0(float, size), *both = g_new0(float, size);

    blur_along(counts, across, d->columns * d->rows, 1, d->columns, sigma);
    blur_along(across, both, d->columns * d->rows, d->columns, d->rows, sigma);
    for (size_t node = 0; node < size; node += BINS) {
      float total = 1e-9f;

      for (size_t i = node; i < node + BINS; i++)
        total += both[i];
      for (size_t i = node; i < node + BINS; i++)
        shares[i] += both[i] / (2 * total);
    }
  }
  return shares;
}

/* A weight for neighbours that are so many @stops darker than a pixel. */
typedef float (*Likeness)(float stops);

static float is_like(float stops) {
  return expf(-stops * stops / (2 * DETAIL_STOPS * DETAIL_STOPS));
}

/* Much darker things count a little, for a pixel that has no like round it. */
static float is_as_hazy(float stops) {
  return stops < 0 ? 0 : is_like(stops - 0.5f) + 0.001f;
}

/* How much darker the like neighbours are, for each node and level. With @is_mean that does not
 * depend on how many they are, and the next bin counts as no darker, since a flat sky fills two. */
GC_VECTORISED static const float *make_grid(GcStage *stage, const Study *s, Likeness likeness,
                                            bool is_mean) {
  const size_t size = gc_develop_grid_size(s->develop);
  g_autofree float *shares = count_levels(s);
  float *grid = gc_stage_alloc(stage, size * sizeof(float)), weights[2 * BINS], pulls[2 * BINS];

  for (int i = 0; i < 2 * BINS; i++) {
    weights[i] = likeness((float)(i - BINS) / GC_DEVELOP_BINS_A_STOP);
    pulls[i] =
        weights[i] * (float)(is_mean ? MAX(i - BINS - 1, 0) : i - BINS) / GC_DEVELOP_BINS_A_STOP;
  }
  for (size_t node = 0; node < size; node += BINS) {
    float sums[BINS] = {0}, totals[BINS] = {0};

    for (int other = 0; other < BINS; other++) {
      for (int own = 0; own < BINS; own++) {
        sums[own] += shares[node + (size_t)other] * pulls[BINS + own - other];
        totals[own] += shares[node + (size_t)other] * weights[BINS + own - other];
      }
    }
    for (size_t own = 0; own < BINS; own++)
      grid[node + own] = is_mean ? sums[own] / (totals[own] + 1e-4f) : sums[own];
  }
  return grid;
}

void gc_develop_study(GcStage *stage, GcDevelop *d, const GcVec *overview, int width, int height,
                      bool balances) {
  const int n = width * height;
  g_autofree GcVec *pixels = g_memdup2(overview, (size_t)n * sizeof *pixels);
  g_autofree float *levels = g_new(float, n);
  const Study s = {d, width, height, n, pixels, levels};

  if (balances)
    d->gains *= find_balance(&s);
  d->gains[3] = 1;
  for (int i = 0; i < n; i++)
    pixels[i] *= d->gains;
  if (d->dehaze != 0) {
    d->airlight = find_airlight(&s);
    for (int i = 0; i < n; i++)
      levels[i] = gc_develop_level(gc_develop_darkness(d, pixels[i]));
    d->veil = make_grid(stage, &s, is_as_hazy, true);
  }
  if (d->highlights == 0 && d->shadows == 0 && d->clarity == 0)
    return;
  for (int i = 0; i < n; i++)
    levels[i] = gc_develop_level(gc_luma(
        &d->space,
        d->veil ? gc_develop_dehaze(d, pixels[i], column_of(&s, i), row_of(&s, i)) : pixels[i]));
  d->detail = make_grid(stage, &s, is_like, false);
}
