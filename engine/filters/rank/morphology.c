#include "engine/filters/rank/morphology.h"

#include "engine/filters/common.h"

enum { OPERATION, RADIUS, SHAPE };
enum { ERODE, DILATE, OPEN, CLOSE, TOP_HAT, BLACK_HAT, GRADIENT };

static const GcChoice operations[] = {{"erode", N_("Erode")},      {"dilate", N_("Dilate")},
                                      {"open", N_("Opening")},     {"close", N_("Closing")},
                                      {"top-hat", N_("Top-hat")},  {"black-hat", N_("Black-hat")},
                                      {"gradient", N_("Outline")}, {NULL, NULL}};

static const GcParam params[] = {
    [OPERATION] =
        {.name = "operation",
         .label = N_("Operation"),
         .help =
             N_("Erode shrinks bright shapes and Dilate grows them. Opening removes small bright "
                "ones and Closing small dark ones, while Top-hat and Black-hat keep only those."),
         .type = GC_PARAM_CHOICE,
         .default_text = "erode",
         .choices = operations},
    [RADIUS] = GC_WINDOW_RADIUS_PARAM,
    [SHAPE] = GC_WINDOW_SHAPE_PARAM,
    GC_BORDER_PARAM,
    GC_SPACE_PARAM("stored"),
    GC_OPACITY_PARAM,
};

static int count_passes(int operation) {
  return operation <= DILATE || operation == GRADIENT ? 1 : 2;
}

static void prepare(GcStage *stage) {
  const int operation = gc_stage_int(stage, OPERATION), radius = gc_stage_int(stage, RADIUS);
  const bool square = gc_stage_int(stage, SHAPE) == 1 || radius == 1;
  int *extent = gc_stage_alloc(stage, (size_t)(radius + 1) * sizeof(int));

  for (int dx = 0; dx <= radius; dx++)
    extent[dx] = square ? radius : (int)sqrt((radius + 0.5) * (radius + 0.5) - dx * dx);
  gc_stage_use_common_params(stage);
  *gc_stage_new_state(stage, GcErosion) = (GcErosion){.radius = radius,
                                                      .square = square,
                                                      .extent = extent,
                                                      .border = stage->border,
                                                      .linear = stage->linear};
  /* A tone curve keeps the order of the values, so only a difference has a space. */
  if (operation < TOP_HAT)
    stage->linear = stage->input.linear;
  stage->idle = radius == 0 && operation < TOP_HAT;
  stage->exact = true;
  stage->margin_x = stage->margin_y = radius * count_passes(operation);
  stage->band_pixels = radius > 10 ? GC_COSTLY_BAND_PIXELS : 0;
}

static void pass(GcRun *run, GcErode erode, GcErosion e, bool dilate, const GcView *in,
                 const GcView *out, GcRect rect) {
  size_t used = run->used;

  e.dilate = dilate;
  e.in = *in;
  e.out = *out;
  e.rect = rect;
  erode(run, &e);
  run->used = used;
}

void gc_morphology_apply(GcRun *run, GcErode erode, const GcStage *stage, const GcView *in,
                         const GcView *out, GcRect rect) {
  const int operation = gc_stage_int(stage, OPERATION);
  const bool dilates_first = operation == DILATE || operation == CLOSE || operation == BLACK_HAT;
  GcErosion e = *(const GcErosion *)stage->state;

  if (operation <= DILATE) {
    pass(run, erode, e, dilates_first, in, out, rect);
    return;
  }

  const int margin = stage->margin_x - e.radius;
  GcView first = gc_view_make(NULL, &in->format, gc_stage_grow(stage, rect, margin, margin),
                              in->width, in->height);
  GcRect piece;

  first.data = gc_run_scratch(run, gc_view_bytes(&first));
  GC_FOR_EACH_PIECE (piece, first.region, in->width, in->height)
    pass(run, erode, e, dilates_first, in, &first, piece);
  e.difference = operation < TOP_HAT    ? GC_PLAIN
                 : operation == TOP_HAT ? GC_OTHER_MINUS
                                        : GC_MINUS_OTHER;
  e.other = operation == GRADIENT ? first : *in;
  pass(run, erode, e, !dilates_first, operation == GRADIENT ? in : &first, out, rect);
}

static void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                  GcRect rect) {
  gc_morphology_apply(run, gc_cpu_erode, stage, in, out, rect);
}

const GcFilter gc_morphology_filter = {
    .name = "morphology",
    .label = N_("Morpholog_y..."),
    .category = GC_CATEGORY_TECHNICAL,
    .blurb = N_("Shrink, grow, remove or pick out shapes by their size"),
    .help = "Use it to clean a mask of specks and holes, or to pick out what is smaller than some "
            "size.\n\n"

            "`erode` takes the least value in the window and `dilate` the greatest, in each colour "
            "and exactly at the layer's own depth. `open` is an erosion and then a dilation, and "
            "`close` the reverse. `top-hat` is the picture less its opening, `black-hat` its "
            "closing less the picture, and `gradient` the dilation less the erosion; only these "
            "three depend on `space`. The window is that of `median`. Transparent pixels and NaN "
            "take no part, and alpha stays as it is.",
    .example = "morphology operation=open radius=3",
    GC_PARAMS(params),
    .n_positional = 6,
    .prepare = prepare,
    .apply = apply,
};
