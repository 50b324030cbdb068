#include "engine/filters/denoise.h"

#include "engine/filters/common.h"

enum { STRENGTH, PATCH, SEARCH };
enum { TILE_W = 256, TILE_H = 64, MAX_SEARCH = 101 };

/* The width of the weights' bell, in standard deviations of the noise. */
#define BELL 0.75
/* The middle's share of a distance. Both were tuned on photographs with noise of 0.03 and 0.08. */
#define MIDDLE_SHARE 0.4
/* A normal distribution's median size, in standard deviations. */
#define MEDIAN_SIZE 0.6745
/* Less noise than this is float's own. */
#define LEAST_NOISE 1e-4

static const GcParam params[] = {
    [STRENGTH] = {.name = "strength",
                  .label = N_("Strength"),
                  .help = N_("The noise's standard deviation, where white is 1. Automatic: "
                             "estimated from the layer."),
                  .type = GC_PARAM_NUMBER,
                  .min = 0,
                  .max = 1,
                  .slider_min = 0,
                  .slider_max = 0.2,
                  .digits = 4,
                  .suggestion = 0.03},
    [PATCH] = {.name = "patch",
               .label = N_("Patch"),
               .help = N_("The width of the patches that are compared, in pixels. It must be odd."),
               .type = GC_PARAM_INT,
               .unit = GC_UNIT_PIXELS,
               .default_text = "7",
               .min = 1,
               .max = GC_DENOISE_MAX_PATCH,
               .slider_min = 3,
               .slider_max = GC_DENOISE_MAX_PATCH},
    [SEARCH] =
        {.name = "search",
         .label = N_("Search"),
         .help =
             N_("The width of the area to search for similar patches, in pixels. It must be odd."),
         .type = GC_PARAM_INT,
         .unit = GC_UNIT_PIXELS,
         .default_text = "21",
         .min = 3,
         .max = MAX_SEARCH,
         .slider_min = 3,
         .slider_max = 51},
    GC_BORDER_PARAM,
    GC_SPACE_PARAM("perceptual"),
};

static gboolean check(const GcStep *step, GError **error) {
  for (int i = PATCH; i <= SEARCH; i++)
    if ((int)step->values[i].number % 2 == 0)
      return gc_fail(error, GC_ERROR_INPUT, _("%s is %d; allowed: an odd number"), params[i].name,
                     (int)step->values[i].number);
  return TRUE;
}

static void set_noise(GcDenoise *d, double sigma) {
  double variance = pow(MAX(sigma, LEAST_NOISE), 2);

  d->expected = (float)(2 * variance);
  d->falloff = (float)(M_LOG2E / (BELL * BELL * variance));
}

static void prepare(GcStage *stage) {
  GcDenoise *d = gc_stage_new_state(stage, GcDenoise);
  const GcValue *strength = gc_stage_value(stage, STRENGTH);

  gc_stage_use_common_params(stage);
  *d = (GcDenoise){{stage->border, stage->linear, true},
                   gc_stage_int(stage, PATCH) / 2,
                   .search = gc_stage_int(stage, SEARCH) / 2};
  d->whole = (float)((1 - MIDDLE_SHARE) / 3 / pow(2 * d->patch + 1, 2));
  d->middle = (float)(MIDDLE_SHARE / 3 / (d->patch ? 9 : 1));
  set_noise(d, strength->number);
  stage->idle = strength->set && strength->number == 0;
  stage->margin_x = stage->margin_y = d->patch + d->search;
  stage->n_counters = strength->set ? 0 : GC_NOISE_BINS;
  stage->measure_margin = 1;
  stage->band_pixels = GC_COSTLY_BAND_PIXELS;
}

/* The median is moved little by the picture's own edges. */
static void conclude(GcStage *stage, const guint64 *counters) {
  double left = 0;
  int bin = 0;

  for (int i = 0; i < GC_NOISE_BINS; i++)
    left += (double)counters[i] / 2;
  for (; bin < GC_NOISE_BINS - 1 && left > (double)counters[bin]; bin++)
    left -= (double)counters[bin];
  double median = counters[bin] ? bin - 0.5 + left / (double)counters[bin] : 0;
  set_noise(stage->state,
            gc_stage_choose(stage, STRENGTH, median / GC_NOISE_BINS_PER_UNIT / MEDIAN_SIZE));
}

/* A clipped colour is not counted at all. */
static gboolean saturates(const GcStage *stage, const guint64 *counters) {
  double counted = 0;

  for (int i = 0; i < GC_NOISE_BINS; i++)
    counted += (double)counters[i];
  return counted < 3.0 * stage->width * stage->height / 2;
}

typedef struct {
  const GcDenoise *denoise;
  const GcView *in, *out;
  uint64_t *counters;
} Task;

static void measure_tile(const void *data, GcRect tile, void *scratch) {
  const Task *task = data;
  GcRect padded = gc_rect_pad(tile, 1);
  uint32_t counts[GC_NOISE_BINS + 1] = {0};
  int bins[3];

  gc_cpu_read_rect(task->in, gc_plain_reading(task->denoise->reading.linear), padded, scratch);
  for (size_t y = 0; y < (size_t)tile.h; y++) {
    for (size_t x = 0; x < (size_t)tile.w; x++) {
      gc_noise_bins((GcVec *)scratch + y * (size_t)padded.w + x, (size_t)padded.w, bins);
      for (int c = 0; c < 3; c++)
        counts[bins[c] + 1]++;
    }
  }
  gc_cpu_add_counts(task->counters, counts + 1, GC_NOISE_BINS);
}

static void measure(GcRun *run, const GcStage *stage, const GcView *in,
                    G_GNUC_UNUSED const GcView *mask, GcRect rect, uint64_t *counters) {
  gc_cpu_for_tiles(run, rect, TILE_W, TILE_H, sizeof(GcVec) * (TILE_W + 2) * (TILE_H + 2),
                   measure_tile, &(Task){stage->state, in, NULL, counters});
}

/* Everything below is in planes of floats, one for each channel, so that it vectorises. Loops run
 * on to a multiple of LANES, and nothing uses what they find there. */
enum { LANES = 8, SPAN = TILE_W + MAX_SEARCH / 2 + GC_DENOISE_MAX_PATCH + 2 * LANES - 1 };

typedef struct {
  float sums[TILE_H][4][TILE_W];
  float squares[2 * GC_DENOISE_MAX_PATCH][SPAN]; /* the last rows, stored twice over */
  float planes[];                                /* then a row of GcVecs */
} Scratch;

/* A tile with its margin, in a scratch's planes. */
typedef struct {
  int w, h;
  ptrdiff_t pitch, plane;
  const float *corner; /* the red of the tile's first pixel */
} Planes;

GC_INLINE int whole_vectors(int n) {
  return gc_div_up(n, LANES) * LANES;
}

GC_INLINE void square_row(float *restrict squares, float *restrict copy, const float *a,
                          const float *b, ptrdiff_t plane, int n) {
  for (ptrdiff_t x = 0; x < whole_vectors(n); x++) {
    float red = a[x] - b[x], green = a[plane + x] - b[plane + x],
          blue = a[2 * plane + x] - b[2 * plane + x];

    squares[x] = copy[x] = red * red + green * green + blue * blue;
  }
}

/* Sums over a patch are not running sums, which would carry a NaN or a large value's rounding
 * along. */
GC_INLINE void weigh_row(float *restrict weights, const float (*squares)[SPAN], GcDenoise d,
                         int patch, int n) {
  float wholes[SPAN], middles[SPAN];

  for (int x = 0; x < whole_vectors(n) + whole_vectors(2 * patch); x++) {
    float sum = squares[patch][x];

    if (patch > 0)
      sum += squares[patch - 1][x] + squares[patch + 1][x];
    middles[x] = sum;
#pragma GCC unroll 8
    for (int i = 2; i <= patch; i++)
      sum += squares[patch - i][x] + squares[patch + i][x];
    wholes[x] = sum;
  }
  for (int x = 0; x < whole_vectors(n); x++) {
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): the loop above has set more
    float whole = wholes[x + patch], middle = middles[x + patch];

    if (patch > 0)
      middle += middles[x + patch - 1] + middles[x + patch + 1];
#pragma GCC unroll 8
    for (int i = 1; i <= patch; i++)
      whole += wholes[x + patch - i] + wholes[x + patch + i];
    weights[x] = whole * d.whole + middle * d.middle;
  }
  for (int x = 0; x < whole_vectors(n); x++)
    weights[x] = gc_denoise_weight(&d, weights[x]);
}

GC_INLINE void add_row(float (*restrict sums)[TILE_W], const float *restrict pixels,
                       const float *restrict weights, ptrdiff_t plane, int n) {
  for (ptrdiff_t x = 0; x < whole_vectors(n); x++) {
#pragma GCC unroll 4
    for (ptrdiff_t c = 0; c < 4; c++)
      sums[c][x] += pixels[c * plane + x] * weights[x];
  }
}

/* Two pixels weigh the same for each other. So one weight serves each pair that lies (@dx, @dy)
 * apart, of which either is in the tile. @dy is not negative. */
GC_VECTORISED static void add_pairs(const GcDenoise *shared, Scratch *s, Planes p, int dx, int dy) {
  const GcDenoise d = *shared;
  int side = 2 * d.patch + 1, left = MIN(0, -dx), n = p.w + abs(dx);
  ptrdiff_t shift = dy * p.pitch + dx;
  float weights[SPAN] = {0};

  for (int row = 0; row < dy + p.h + side - 1; row++) {
    int y = row - (side - 1) - dy;
    const float *last = p.corner + (y + d.patch) * p.pitch + left - d.patch;
    const float(*squares)[SPAN] = s->squares + (row + 1) % side;

    square_row(s->squares[row % side], s->squares[row % side + side], last, last + shift, p.plane,
               n + side - 1);
    if (row < side - 1)
      continue;
    switch (d.patch) {
#define CASE(patch)                                                                                \
  case patch:                                                                                      \
    weigh_row(weights, squares, d, patch, n);                                                      \
    break
      CASE(0);
      CASE(1);
      CASE(2);
      CASE(3);
      CASE(4);
      CASE(5);
      CASE(6);
    default:
      weigh_row(weights, squares, d, GC_DENOISE_MAX_PATCH / 2, n);
    }
    if (y >= 0)
      add_row(s->sums[y], p.corner + y * p.pitch + shift, weights - left, p.plane, p.w);
    if (y + dy < p.h)
      add_row(s->sums[y + dy], p.corner + y * p.pitch - dx, weights - (dx + left), p.plane, p.w);
  }
}

static size_t plane_size(const GcDenoise *d, int w, int h) {
  GcRect padded = gc_rect_pad((GcRect){0, 0, w, h}, d->patch + d->search);

  return (size_t)padded.w * (size_t)padded.h;
}

static void filter_tile(const void *data, GcRect tile, void *scratch) {
  const Task *task = data;
  const GcDenoise *d = task->denoise;
  GcRect padded = gc_rect_pad(tile, d->patch + d->search);
  size_t pitch = (size_t)padded.w, plane = plane_size(d, tile.w, tile.h);
  Scratch *s = scratch;
  GcVec *row = (GcVec *)(s->planes + 4 * plane);

  for (size_t y = 0; y < (size_t)padded.h; y++) {
    gc_cpu_read_row(task->in, d->reading, padded.x, padded.y + (int)y, padded.w, row);
    for (size_t i = 0; i < 4 * pitch; i++)
      s->planes[i % 4 * plane + y * pitch + i / 4] = row[i / 4][i % 4];
  }
  Planes planes = {tile.w, tile.h, padded.w, (ptrdiff_t)plane,
                   s->planes + (size_t)(d->patch + d->search) * (pitch + 1)};

  /* A pixel weighs 1 for itself. */
  for (size_t y = 0; y < (size_t)tile.h; y++)
    for (size_t c = 0; c < 4; c++)
      memcpy(s->sums[y][c], planes.corner + c * plane + y * pitch, sizeof(float) * (size_t)tile.w);
  for (int dy = 0; dy <= d->search; dy++)
    for (int dx = dy ? -d->search : 1; dx <= d->search; dx++)
      add_pairs(d, s, planes, dx, dy);
  for (int y = 0; y < tile.h; y++) {
    gc_cpu_read_row(task->in, gc_plain_reading(d->reading.linear), tile.x, tile.y + y, tile.w, row);
    for (int x = 0; x < tile.w; x++)
      row[x] = gc_denoise_finish(
          gc_vec(s->sums[y][0][x], s->sums[y][1][x], s->sums[y][2][x], s->sums[y][3][x]), row[x]);
    gc_cpu_write_row(task->out, d->reading.linear, tile.x, tile.y + y, tile.w, row);
  }
}

static void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                  GcRect rect) {
  const GcDenoise *d = stage->state;

  gc_cpu_for_tiles(run, rect, TILE_W, TILE_H,
                   sizeof(Scratch) + sizeof(GcVec) * plane_size(d, TILE_W, TILE_H + 1), filter_tile,
                   &(Task){d, in, out, NULL});
}

const GcFilter gc_denoise_filter = {
    .name = "denoise",
    .label = N_("De_noise..."),
    .category = GC_CATEGORY_ENHANCE,
    .blurb = N_("Remove noise by averaging patches that look alike"),
    .help =
        "Use it to remove the grain of a photograph taken in poor light, and keep its texture.\n\n"

        "Non-local means in colour. Each pixel becomes the mean of those in the search area, each "
        "weighing alpha * exp(-max(D - 2 s^2, 0) / (0.75 s)^2), where s is `strength`. D is the "
        "mean squared difference of the patches round the two: 0.6 of that over the whole patch, "
        "plus 0.4 of that over its middle 3x3. Without `strength`, s is estimated from the median "
        "second difference over the whole layer. Alpha stays as it is. Noise is even on perceptual "
        "values, so that is the default `space`.",
    .example = "denoise strength=0.05",
    GC_PARAMS(params),
    .n_positional = 5,
    .check = check,
    .prepare = prepare,
    .conclude = conclude,
    .saturates = saturates,
    .keeps_range = TRUE,
    .apply = apply,
    .measure = measure,
};
