#include "engine/filters/common.h"
#include "engine/filters/geometry/resize.h"

enum { X, Y, WIDTH, HEIGHT, ASPECT, TURN };

#define START(key, title, text)                                                                    \
  {                                                                                                \
    .name = (key), .label = (title), .help = (text), .type = GC_PARAM_INT, .unit = GC_UNIT_PIXELS, \
    .default_text = "0", .min = 0, .max = GC_MAX_SIDE - 1, .slider_min = 0, .slider_max = 8000,    \
    .only_if = "aspect="                                                                           \
  }

#define SIDE(key, title, text)                                                                     \
  {                                                                                                \
    .name = (key), .label = (title), .help = (text), .type = GC_PARAM_INT, .unit = GC_UNIT_PIXELS, \
    .min = 1, .max = GC_MAX_SIDE, .slider_min = 1, .slider_max = 8000, .suggestion = 1000,         \
    .only_if = "aspect="                                                                           \
  }

static const GcParam params[] = {
    [X] = START("x", N_("Left"), N_("The first column to keep")),
    [Y] = START("y", N_("Top"), N_("The first row to keep")),
    [WIDTH] = SIDE("width", N_("Width"), N_("How many columns to keep. Automatic: the rest.")),
    [HEIGHT] = SIDE("height", N_("Height"), N_("How many rows to keep. Automatic: the rest.")),
    [ASPECT] = {.name = "aspect",
                .label = N_("Shape"),
                .help = N_(
                    "Keep the largest part of this shape in the middle: its width over its height"),
                .type = GC_PARAM_NUMBER,
                .min = 0.001,
                .max = 1000,
                .slider_min = 0.25,
                .slider_max = 4,
                .digits = 4,
                .suggestion = 1.5,
                .unit = GC_UNIT_RATIO},
    [TURN] = {.name = "turn",
              .label = N_("Turn to suit"),
              .help = N_(
                  "Stand the shape upright for an upright picture, and lay it down for a wide one"),
              .type = GC_PARAM_BOOL,
              .default_text = "false",
              .only_if = "aspect!="},
};

static gboolean check(const GcStep *step, GError **error) {
  const GcValue *values = step->values;

  if (values[ASPECT].set &&
      (values[X].number || values[Y].number || values[WIDTH].set || values[HEIGHT].set))
    return gc_fail(error, GC_ERROR_INPUT, _("give a rectangle or aspect, not both"));
  return TRUE;
}

static GcRect find_rect(const GcStage *stage, GcRect all) {
  const GcValue *values = stage->step->values;
  const double asked = values[ASPECT].number;
  const double aspect =
      values[TURN].number && all.w != all.h && (asked > 1) != (all.w > all.h) ? 1 / asked : asked;

  if (values[ASPECT].set)
    return gc_rect_centred((int)MAX(round(all.h * aspect), 1), (int)MAX(round(all.w / aspect), 1),
                           all);
  return gc_rect_intersect((GcRect){(int)values[X].number, (int)values[Y].number,
                                    values[WIDTH].set ? (int)values[WIDTH].number : all.w,
                                    values[HEIGHT].set ? (int)values[HEIGHT].number : all.h},
                           all);
}

static void prepare(GcStage *stage) {
  GcRect rect = find_rect(stage, (GcRect){0, 0, stage->width, stage->height});

  if (rect.w == 0)
    stage->refusal = g_strdup_printf(_("the rectangle lies outside the picture, which is %d x %d"),
                                     stage->width, stage->height);
  else
    gc_resize_prepare(stage, GC_NEAREST, (GcWindow){rect.x, rect.w}, (GcWindow){rect.y, rect.h},
                      rect.w, rect.h);
}

const GcFilter gc_crop_filter = {
    .name = "crop",
    .label = N_("Crop..."),
    .category = GC_CATEGORY_BASICS,
    .blurb = N_("Keep a part of the picture"),
    .help =
        "Use it to cut the same edge off every picture of a batch, or to give them one shape.\n\n"

        "It keeps the part of the rectangle that lies in the picture, bit for bit, and fails if "
        "there is none. Columns and rows count from 0 at the top left of the picture as it is "
        "shown, which is after the turn that its metadata asks for.",
    .example = "crop aspect=1:1",
    GC_PARAMS(params),
    .check = check,
    .prepare = prepare,
    .needs = gc_resize_needs,
    .picks_pixels = TRUE,
    .gimp_command = N_("the Crop tool"),
    .apply = gc_cpu_resize,
};
