#include "engine/filters/blur/motion-blur.h"

#include "engine/cpu/weighting.h"
#include "engine/filters/common.h"

enum { KIND, LENGTH, ANGLE, CENTER_X, CENTER_Y };
enum { TILE_W = 128, TILE_H = 16 };

static const GcChoice kinds[] = {
    {"linear", N_("Linear")}, {"zoom", N_("Zoom")}, {"spin", N_("Spin")}, {NULL, NULL}};

#define CENTER(key, title, text, fraction)                                                         \
  {                                                                                                \
    .name = (key), .label = (title), .help = (text), .type = GC_PARAM_NUMBER, .unit = (fraction),  \
    .default_text = "0.5", .min = -10, .max = 10, .slider_min = 0, .slider_max = 1, .digits = 3,   \
    .only_if = "kind=zoom|spin"                                                                    \
  }

static const GcParam params[] = {
    [KIND] = {.name = "kind",
              .label = N_("Kind"),
              .help = N_("How the camera moves"),
              .type = GC_PARAM_CHOICE,
              .default_text = "linear",
              .choices = kinds},
    [LENGTH] = {.name = "length",
                .label = N_("Length"),
                .help = N_(
                    "Linear: the length of the streaks, in pixels. Zoom: 256 reaches the centre."),
                .type = GC_PARAM_NUMBER,
                .unit = GC_UNIT_PIXELS,
                .default_text = "10",
                .min = 0,
                .max = 1000,
                .slider_min = 0,
                .slider_max = 256,
                .digits = 1,
                .only_if = "kind=linear|zoom"},
    [ANGLE] = {.name = "angle",
               .label = N_("Angle"),
               .help = N_("The direction of a linear blur, or how far a spin turns, in degrees "
                          "clockwise. Automatic: 0 for linear, 5 for spin."),
               .type = GC_PARAM_NUMBER,
               .unit = GC_UNIT_DEGREES,
               .min = -360,
               .max = 360,
               .slider_min = -180,
               .slider_max = 180,
               .digits = 1,
               .suggestion = 5,
               .only_if = "kind=linear|spin"},
    [CENTER_X] = CENTER("center-x", N_("Centre X"),
                        N_("The centre, as a fraction of the layer's width"), GC_UNIT_OF_WIDTH),
    [CENTER_Y] = CENTER("center-y", N_("Centre Y"),
                        N_("The centre, as a fraction of the layer's height"), GC_UNIT_OF_HEIGHT),
    GC_BORDER_PARAM,
    GC_SPACE_PARAM("linear"),
    GC_OPACITY_PARAM,
};

static void prepare(GcStage *stage) {
  GcMotionBlur *m = gc_stage_new_state(stage, GcMotionBlur);
  double length = gc_stage_number(stage, LENGTH), angle = gc_stage_number(stage, ANGLE);

  gc_stage_use_common_params(stage);
  *m = (GcMotionBlur){.kind = gc_stage_int(stage, KIND),
                      .centre_x = gc_stage_number(stage, CENTER_X) * stage->width,
                      .centre_y = gc_stage_number(stage, CENTER_Y) * stage->height,
                      .weighting = gc_weighting_mean(&stage->input, stage->border, stage->linear)};
  if (!gc_stage_value(stage, ANGLE)->set)
    angle = gc_stage_choose(stage, ANGLE, m->kind == GC_MOTION_SPIN ? 5 : 0);
  angle *= G_PI / 180;

  /* How far a sample can lie from its pixel, along each axis. */
  double far_x = MAX(fabs(m->centre_x), fabs(stage->width - m->centre_x));
  double far_y = MAX(fabs(m->centre_y), fabs(stage->height - m->centre_y));
  double reach_x = length * cos(angle) / 2, reach_y = length * sin(angle) / 2;
  m->amount = length;
  if (m->kind == GC_MOTION_LINEAR) {
    /* cos(90 degrees) is not quite 0, and would mix in the next column. */
    reach_x = fabs(reach_x) < 1e-9 ? 0 : reach_x;
    reach_y = fabs(reach_y) < 1e-9 ? 0 : reach_y;
    int steps = MAX((int)ceil(length), 1);
    m->line = (GcPath){steps + 1, (float)-reach_x, (float)-reach_y, (float)(2 * reach_x / steps),
                       .step_y = (float)(2 * reach_y / steps)};
    m->kernel = gc_motion_kernel(stage, m->line);
  } else if (m->kind == GC_MOTION_ZOOM) {
    m->amount = MIN(length / 256, 1);
    reach_x = far_x * m->amount;
    reach_y = far_y * m->amount;
  } else {
    /* For a spin, `line` holds the rotation from a pixel to its path's start. */
    m->amount = fabs(angle);
    m->line =
        (GcPath){.shrink = (float)(cos(m->amount / 2) - 1), .turn = (float)sin(m->amount / 2)};
    double tangential = sin(MIN(m->amount / 2, G_PI / 2)), radial = -m->line.shrink;
    reach_x = 1.001 * (far_y * tangential + far_x * radial);
    reach_y = 1.001 * (far_x * tangential + far_y * radial);
  }
  m->centre_column = (int)lround(m->centre_x);
  m->centre_row = (int)lround(m->centre_y);
  m->centre_fx = (float)(m->centre_x - m->centre_column);
  m->centre_fy = (float)(m->centre_y - m->centre_row);
  m->float_amount = (float)m->amount;
  stage->idle = m->amount == 0;
  stage->band_pixels = m->kind != GC_MOTION_LINEAR || length > 100 ? GC_COSTLY_BAND_PIXELS : 0;
  stage->margin_x = (int)MIN(fabs(reach_x) + 3, stage->width);
  stage->margin_y = (int)MIN(fabs(reach_y) + 3, stage->height);
}

GcView gc_motion_make_plane(GcRun *run, const GcStage *stage, const GcView *in, GcRect rect) {
  GcRect region = gc_stage_grow(stage, rect, stage->margin_x, stage->margin_y);
  GcView plane = gc_run_plane(run, in, region, stage->linear);

  gc_map_plane(run, &gc_motion_premultiply_map, stage->state, in, &plane);
  return plane;
}

typedef struct {
  const GcMotionBlur *blur;
  const GcView *in, *plane, *out;
} Task;

GC_INLINE GcVec blur_pixel(const GcMotionBlur *m, const GcView *plane, bool spin, int x, int y) {
  GcPath path = gc_motion_path(m, x, y);
  GcVec sum = gc_splat(0);

  for (int i = 0; i < path.n; i++)
    sum +=
        gc_motion_sample(plane, m->weighting.reading.border, gc_motion_next(&path, spin, i, x, y));
  return sum / (float)path.n;
}

/* In a linear blur all pixels of a row have the same fractions, so whole rows are mixed. */
GC_INLINE void blur_line(const GcMotionBlur *m, const GcView *plane, int x, int y, int n,
                         GcVec *row) {
  GcPath path = m->line;

  memset(row, 0, (size_t)n * sizeof *row);
  for (int i = 0; i < path.n; i++) {
    GcTap tap = gc_motion_next(&path, false, i, x, y), last = {tap.x + n - 1, tap.y, 0, 0};

    if (!gc_motion_is_inside(plane, tap) || !gc_motion_is_inside(plane, last)) {
      for (int k = 0; k < n; k++, tap.x++)
        row[k] += gc_motion_sample(plane, m->weighting.reading.border, tap);
      continue;
    }
    const GcVec *above = gc_plane_at(plane, tap.x, tap.y),
                *below = above + plane->pitch / sizeof *row;
    for (int k = 0; k < n; k++)
      row[k] += gc_motion_mix(tap, above[k], above[k + 1], below[k], below[k + 1]);
  }
  for (int k = 0; k < n; k++)
    row[k] /= (float)path.n;
}

GC_VECTORISED static void filter_tile(const void *data, GcRect tile, G_GNUC_UNUSED void *scratch) {
  const Task *task = data;
  const GcMotionBlur m = *task->blur;
  const GcView plane = *task->plane;
  GcVec row[TILE_W];

  for (int y = tile.y; y < tile.y + tile.h; y++) {
    if (m.kind == GC_MOTION_LINEAR)
      blur_line(&m, &plane, tile.x, y, tile.w, row);
    for (int x = 0; m.kind != GC_MOTION_LINEAR && x < tile.w; x++)
      row[x] = m.kind == GC_MOTION_SPIN ? blur_pixel(&m, &plane, true, tile.x + x, y)
                                        : blur_pixel(&m, &plane, false, tile.x + x, y);
    gc_cpu_finish_row(&m.weighting, task->in, task->out, tile.x, y, tile.w, row);
  }
}

static void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                  GcRect rect) {
  GcView plane = gc_motion_make_plane(run, stage, in, rect);

  gc_cpu_for_tiles(run, rect, TILE_W, TILE_H, 0, filter_tile,
                   &(Task){stage->state, in, &plane, out});
}

const GcFilter gc_motion_blur_filter = {
    .name = "motion-blur",
    .label = N_("M_otion Blur..."),
    .category = GC_CATEGORY_BLUR,
    .blurb = N_("Blur as if the camera moved, zoomed or turned"),
    .help =
        "Use it to suggest movement, with streaks that are straight, radial or circular.\n\n"

        "GEGL's three motion blurs: the mean of bilinear samples, weighted by alpha. "
        "`linear` takes ceil(`length`) + 1 samples on a line centred on the pixel. `zoom` goes "
        "`length` / 256 of the way to the centre, as `plug-in-mblur` does. `spin` follows an arc "
        "of `angle` degrees. Results are within 3e-3 of GEGL's, but the edges do not fade unless "
        "`border=transparent`.",
    .example = "motion-blur length=50",
    GC_PARAMS(params),
    .n_positional = 7,
    .prepare = prepare,
    .apply = apply,
};
