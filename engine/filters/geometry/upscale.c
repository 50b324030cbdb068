#include "engine/filters/geometry/upscale.h"

#include "engine/filters/common.h"
#include "engine/filters/geometry/resize.h"
#include "engine/networks/models.h"

enum { SCALE };

extern const GcFilter gc_resize_filter;

static const GcParam params[] = {[SCALE] = {.name = "scale",
                                            .label = N_("Scale"),
                                            .help = N_("What to multiply both sides by"),
                                            .type = GC_PARAM_NUMBER,
                                            .default_text = "2",
                                            .min = 1,
                                            .max = 4,
                                            .slider_min = 1,
                                            .slider_max = 4,
                                            .digits = 2}};

/* One or two doublings, each a resize that the network corrects. If they overshoot, a last resize
 * shrinks their result. */
typedef struct {
  GcStage resizes[3];
  int n_doublings, n_resizes;
} Upscale;

static void add_resize(GcStage *stage, int width, int height) {
  Upscale *u = stage->state;
  GcStage *resize = &u->resizes[u->n_resizes++];

  *resize = *stage;
  resize->width = stage->out_width;
  resize->height = stage->out_height;
  gc_resize_prepare(resize, GC_LANCZOS3, (GcWindow){0, resize->width},
                    (GcWindow){0, resize->height}, width, height);
  stage->out_width = width;
  stage->out_height = height;
}

/* How far a doubling reads, in its input's pixels. A slope takes one more than its cell. */
static int find_margin(void) {
  return gc_network_reach(gc_upscaling_network()) / 2 + 1;
}

static void prepare(GcStage *stage) {
  Upscale *u = gc_stage_new_state(stage, Upscale);
  const double scale = gc_stage_number(stage, SCALE);
  const int width = (int)round(stage->width * scale), height = (int)round(stage->height * scale);

  stage->windows[0] = (GcWindow){0, stage->width};
  stage->windows[1] = (GcWindow){0, stage->height};
  stage->idle = width == stage->width && height == stage->height;
  if (MAX(width, height) > GC_MAX_SIDE)
    stage->refusal =
        g_strdup_printf(_("the result would be %.0f x %.0f, and a side may be %d at most"),
                        (double)width, (double)height, GC_MAX_SIDE);
  if (stage->idle || stage->refusal)
    return;
  stage->linear = false;
  for (; stage->out_width < width || stage->out_height < height; u->n_doublings++)
    add_resize(stage, 2 * stage->out_width, 2 * stage->out_height);
  if (stage->out_width > width || stage->out_height > height)
    add_resize(stage, width, height);
  stage->margin_x = stage->margin_y = find_margin();
  stage->band_rows = GC_NETWORK_ROWS;
}

/* What resize @index needs for @rect. Its size follows from that of @rect alone. */
static GcRect find_input(const Upscale *u, int index, GcRect rect) {
  const GcStage *resize = &u->resizes[index];
  const GcRect bounds = {0, 0, resize->width, resize->height};

  if (index < u->n_doublings)
    return gc_rect_push_in(
        gc_rect_pad((GcRect){rect.x / 2, rect.y / 2, rect.w / 2 + 1, rect.h / 2 + 1},
                    find_margin()),
        bounds);

  const GcResize *axes = resize->state;
  const GcRect reach = gc_resize_reach(axes, rect);
  return gc_rect_push_in(
      (GcRect){reach.x, reach.y, gc_axis_span(&axes->x, rect.w), gc_axis_span(&axes->y, rect.h)},
      bounds);
}

static GcRect needs(const GcStage *stage, GcRect rect) {
  const Upscale *u = stage->state;

  for (int i = u->n_resizes - 1; i >= 0; i--)
    rect = find_input(u, i, rect);
  /* A tile's sizes are rounded up apart from the band's, and may end this much further. */
  return gc_rect_pad(rect, 2);
}

/* Scratch for @region of a resize's result. */
static GcView plane_after(GcRun *run, const GcStage *resize, const GcView *in, GcRect region) {
  GcView plane = gc_run_plane(run, in, region, false);

  plane.width = resize->out_width;
  plane.height = resize->out_height;
  plane.format.alpha = in->format.alpha;
  return plane;
}

static void double_size(GcRun *run, const GcStage *resize, const GcView *in, const GcView *out,
                        GcRect rect) {
  const size_t used = run->used;
  const GcView correction = gc_run_plane(run, out, rect, false);
  const GcView plain = plane_after(run, resize, in, rect);

  gc_network_run(run, gc_upscaling_network(), &(GcFeed){GC_FEED_SLOPES, *in, GC_BORDER_EXTEND, {0}},
                 &correction);
  run->ops->entry(&gc_resize_filter).apply(run, resize, in, &plain, rect);
  gc_map_run(run, &gc_upscale_map, gc_map(&plain, &correction, NULL, out, rect, false),
             &(GcNoState){0});
  run->used = used;
}

static void apply_tile(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                       GcRect rect) {
  const Upscale *u = stage->state;
  GcRect rects[G_N_ELEMENTS(u->resizes)];
  GcView from = *in;

  for (int i = u->n_resizes - 1; i >= 0; rect = find_input(u, i--, rect))
    rects[i] = rect;
  for (int i = 0; i < u->n_resizes; i++) {
    const GcStage *resize = &u->resizes[i];
    const GcView to = i + 1 < u->n_resizes ? plane_after(run, resize, in, rects[i]) : *out;

    if (i < u->n_doublings)
      double_size(run, resize, &from, &to, rects[i]);
    else
      run->ops->entry(&gc_resize_filter).apply(run, resize, &from, &to, rects[i]);
    from = to;
  }
}

static void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                  GcRect rect) {
  gc_network_for_tiles(run, apply_tile, stage, in, out, rect);
}

const GcFilter gc_upscale_filter = {
    .name = "upscale",
    .label = N_("U_pscale..."),
    .category = GC_CATEGORY_BASICS,
    .blurb = N_("Enlarge a picture, with clean and sharp edges"),
    .help =
        "Use it to enlarge a photograph without blurred or jagged edges.\n\n"

        "It doubles the size with Lanczos's kernel, on perceptual values, and a [neural "
        "network](networks.md#upscaling) corrects the brightness of that. The network also takes "
        "out mild noise and the marks of JPEG. It invents no texture, and leaves an even "
        "colour as it is. Above a `scale` of 2 it doubles twice, and a result that is then too "
        "large is shrunk. A `scale` of 1 changes nothing. Colour is weighed by alpha.",
    .example = "upscale",
    GC_PARAMS(params),
    .n_positional = 1,
    .prepare = prepare,
    .needs = needs,
    .makes_image = TRUE,
    .has_network = TRUE,
    .gimp_command = N_("Filters > CUDA > Basics > Upscale"),
    .apply = apply,
};
