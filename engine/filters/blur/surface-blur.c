#include "engine/filters/blur/surface-blur.h"

#include "engine/filters/common.h"

enum { RADIUS, MAX_DELTA };
enum { TILE_W = 128, TILE_H = 32 };

static const GcParam params[] = {
    [RADIUS] = {.name = "radius",
                .label = N_("Radius"),
                .help = N_("How far the blur reaches, in pixels"),
                .type = GC_PARAM_NUMBER,
                .unit = GC_UNIT_PIXELS,
                .default_text = "5",
                .min = 1,
                .max = 1000,
                .slider_min = 1,
                .slider_max = 100,
                .digits = 1},
    [MAX_DELTA] = {.name = "max-delta",
                   .label = N_("Max. delta"),
                   .help = N_("Neighbours that differ by more than this do not count"),
                   .type = GC_PARAM_NUMBER,
                   .default_text = "0.2",
                   .min = 0,
                   .max = 1,
                   .slider_min = 0,
                   .slider_max = 1,
                   .digits = 3},
    GC_BORDER_PARAM,
    GC_SPACE_PARAM("perceptual"),
    GC_OPACITY_PARAM,
};

static void prepare(GcStage *stage) {
  GcSurfaceBlur *s = gc_stage_new_state(stage, GcSurfaceBlur);
  double size = gc_stage_number(stage, RADIUS);
  /* Sigma is sqrt(radius), and beyond 7 sigma a weight is lost to rounding. */
  int radius = (int)MIN(size, ceil(7 * sqrt(size)));
  g_assert(radius <= GC_SURFACE_BLUR_MAX_RADIUS);
  float *weights = gc_stage_alloc(stage, (size_t)(2 * radius + 1) * sizeof(float));

  gc_stage_use_common_params(stage);
  for (int i = -radius; i <= radius; i++)
    weights[i + radius] = (float)exp(-0.5 * i * i / size);
  /* With the slack, two levels that are exactly max-delta apart count whatever their rounding. */
  *s = (GcSurfaceBlur){{stage->border, stage->linear, false},
                       radius,
                       (float)(gc_stage_number(stage, MAX_DELTA) + 1e-6),
                       weights};
  stage->margin_x = stage->margin_y = radius;
  stage->band_pixels = radius > 4 ? GC_COSTLY_BAND_PIXELS : 0;
}

typedef struct {
  const GcSurfaceBlur *blur;
  const GcView *in, *out;
} Task;

/* @corner is the window's top left pixel, in rows of @stride. */
GC_INLINE GcVec blur_pixel(const GcSurfaceBlur *s, bool has_alpha, const GcVec *corner,
                           size_t stride) {
  const int side = 2 * s->radius + 1;
  GcVec centre = corner[(size_t)s->radius * (stride + 1)], sum = gc_splat(0), total = gc_splat(0);

  for (int y = 0; y < side; y++, corner += stride) {
    GcVec row_sum = gc_splat(0), row_total = gc_splat(0);

    for (int x = 0; x < side; x++) {
      GcVec p = corner[x], d = p - centre;
      float weight = has_alpha ? s->weights[x] * p[3] : s->weights[x];

      row_sum = row_sum + gc_where_near(d, s->max_delta, d) * weight;
      row_total = row_total + gc_where_near(d, s->max_delta, gc_splat(weight));
    }
    sum = sum + row_sum * s->weights[y];
    total = total + row_total * s->weights[y];
  }
  return gc_surface_blur_finish(centre, sum, total);
}

GC_VECTORISED static void filter_tile(const void *data, GcRect tile, void *scratch) {
  const Task *task = data;
  const GcSurfaceBlur s = *task->blur;
  GcRect padded = gc_rect_pad(tile, s.radius);
  GcVec row[TILE_W];

  gc_cpu_read_rect(task->in, s.reading, padded, scratch);
  for (int y = 0; y < tile.h; y++) {
    const GcVec *pixels = (GcVec *)scratch + (size_t)y * (size_t)padded.w;

    for (int x = 0; x < tile.w; x++)
      row[x] = task->in->format.alpha ? blur_pixel(&s, true, pixels + x, (size_t)padded.w)
                                      : blur_pixel(&s, false, pixels + x, (size_t)padded.w);
    gc_cpu_write_row(task->out, s.reading.linear, tile.x, tile.y + y, tile.w, row);
  }
}

static void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                  GcRect rect) {
  const GcSurfaceBlur *s = stage->state;
  /* A cancel is noticed between tiles, so costly tiles are thin. */
  int h = s->radius > 40 ? 2 : TILE_H;
  GcRect padded = gc_rect_pad((GcRect){0, 0, TILE_W, h}, s->radius);

  gc_cpu_for_tiles(run, rect, TILE_W, h, (size_t)padded.w * (size_t)padded.h * sizeof(GcVec),
                   filter_tile, &(Task){s, in, out});
}

const GcFilter gc_surface_blur_filter = {
    .name = "surface-blur",
    .label = N_("Sur_face Blur..."),
    .category = GC_CATEGORY_BLUR,
    .blurb = N_("Blur smooth areas and keep the edges between them"),
    .help =
        "Use it to smooth skin, skies or JPEG blocks without blurring their outlines.\n\n"

        "GEGL's selective Gaussian. In a square window of `radius`, a neighbour at distance d "
        "weighs alpha * exp(-d^2 / (2 * `radius`)), and counts in a colour only if it is within "
        "`max-delta` of the centre there. Alpha stays as it is. Like GEGL's, it works on "
        "perceptual values unless `space` says otherwise.",
    .example = "surface-blur radius=10",
    GC_PARAMS(params),
    .n_positional = 4,
    .prepare = prepare,
    .apply = apply,
};
