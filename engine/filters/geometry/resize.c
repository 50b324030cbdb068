#include "engine/filters/geometry/resize.h"

#include "engine/filters/common.h"

enum { WIDTH, HEIGHT, SCALE, FIT, ENLARGE, METHOD };
enum { INSIDE, COVER, EXACT };

static const GcChoice fits[] = {{"inside", N_("Inside")},
                                {"cover", N_("Cover, and crop")},
                                {"exact", N_("Exact")},
                                {NULL, NULL}};
/* In the order of GcResizeMethod. */
static const GcChoice methods[] = {{"lanczos3", N_("Lanczos")},
                                   {"mitchell", N_("Mitchell")},
                                   {"box", N_("Box")},
                                   {"nearest", N_("Nearest pixel")},
                                   {NULL, NULL}};

#define SIDE(key, title, text)                                                                     \
  {                                                                                                \
    .name = (key), .label = (title), .help = (text), .type = GC_PARAM_INT, .unit = GC_UNIT_PIXELS, \
    .min = 1, .max = GC_MAX_SIDE, .slider_min = 1, .slider_max = 8000, .suggestion = 2048,         \
    .only_if = "scale="                                                                            \
  }

static const GcParam params[] = {
    [WIDTH] = SIDE("width", N_("Width"),
                   N_("The width to reach. Automatic: it follows from the height.")),
    [HEIGHT] = SIDE("height", N_("Height"),
                    N_("The height to reach. Automatic: it follows from the width.")),
    [SCALE] = {.name = "scale",
               .label = N_("Scale"),
               .help = N_("What to multiply both sides by, in place of a width and a height"),
               .type = GC_PARAM_NUMBER,
               .min = 0.0001,
               .max = 100,
               .slider_min = 0.01,
               .slider_max = 4,
               .digits = 3,
               .suggestion = 0.5},
    [FIT] = {.name = "fit",
             .label = N_("Fit"),
             .help = N_("With a width and a height: fit inside that size, cover it and crop the "
                        "rest, or stretch to it"),
             .type = GC_PARAM_CHOICE,
             .default_text = "inside",
             .choices = fits,
             .only_if = "width!= height!="},
    [ENLARGE] = {.name = "enlarge",
                 .label = N_("Enlarge small pictures"),
                 .help = N_("Whether a width or a height may make a picture larger"),
                 .type = GC_PARAM_BOOL,
                 .default_text = "false",
                 .only_if = "scale="},
    [METHOD] = {.name = "method",
                .label = N_("Method"),
                .help = N_("Lanczos is the sharpest, Mitchell rings less, Box averages, and "
                           "Nearest copies pixels"),
                .type = GC_PARAM_CHOICE,
                .default_text = "lanczos3",
                .choices = methods},
    GC_SPACE_PARAM("linear"),
};

static gboolean check(const GcStep *step, GError **error) {
  if ((step->values[WIDTH].set || step->values[HEIGHT].set) == step->values[SCALE].set)
    return gc_fail(error, GC_ERROR_INPUT, _("give width, height or both, or else scale"));
  return TRUE;
}

/* What the sides are multiplied by, and the most that each may then have; 0 for any length. */
static void find_scales(const GcStage *stage, double scales[2], double limits[2]) {
  const GcValue *width = gc_stage_value(stage, WIDTH), *height = gc_stage_value(stage, HEIGHT);
  const double x = width->number / stage->width, y = height->number / stage->height;
  const int fit = width->set && height->set ? gc_stage_int(stage, FIT) : COVER;
  /* A picture that may not grow to cover the frame covers a smaller one of the same shape. */
  const double shrink = fit == COVER && !gc_stage_int(stage, ENLARGE) ? MAX(MAX(x, y), 1) : 1;

  limits[0] = width->set ? MAX(round(width->number / shrink), 1) : 0;
  limits[1] = height->set ? MAX(round(height->number / shrink), 1) : 0;
  scales[0] = fit == EXACT ? x : fit == COVER ? MAX(x, y) : MIN(x, y);
  scales[1] = fit == EXACT ? y : scales[0];
  for (int i = 0; i < 2; i++) {
    if (gc_stage_value(stage, SCALE)->set)
      scales[i] = gc_stage_number(stage, SCALE);
    else if (!gc_stage_int(stage, ENLARGE))
      scales[i] = MIN(scales[i], 1);
  }
}

static void prepare(GcStage *stage) {
  const int sides[] = {stage->width, stage->height};
  double scales[2], limits[2], sizes[2];
  GcWindow windows[2];

  gc_stage_use_common_params(stage);
  find_scales(stage, scales, limits);
  for (int i = 0; i < 2; i++) {
    sizes[i] = MAX(round(sides[i] * scales[i]), 1);
    windows[i] = (GcWindow){0, sides[i]};
    if (limits[i] > 0 && sizes[i] > limits[i]) {
      double length = limits[i] / scales[i], start = (sides[i] - length) / 2;

      sizes[i] = limits[i];
      /* A picture that is only cropped is not resampled. */
      windows[i] = (GcWindow){scales[i] == 1 ? floor(start) : start, length};
    }
  }
  if (MAX(sizes[0], sizes[1]) > GC_MAX_SIDE)
    stage->refusal =
        g_strdup_printf(_("the result would be %.0f x %.0f, and a side may be %d at most"),
                        sizes[0], sizes[1], GC_MAX_SIDE);
  else
    gc_resize_prepare(stage, gc_stage_int(stage, METHOD), windows[0], windows[1], (int)sizes[0],
                      (int)sizes[1]);
}

const GcFilter gc_resize_filter = {
    .name = "resize",
    .label = N_("Resize..."),
    .category = GC_CATEGORY_BASICS,
    .blurb = N_("Make a picture smaller or larger"),
    .help =
        "Use it to bring the pictures of a batch to one size, as for the web.\n\n"

        "One side alone keeps the shape. `cover` keeps the middle of the picture, and always gives "
        "the shape that was asked for. Without `enlarge` no side grows; `scale` may always "
        "enlarge. Pixel centres line up, as in Pillow. The kernel widens when it shrinks, is "
        "cut off at the picture's edge, and weighs colour by alpha.\n\n"

        "`lanczos3` and `mitchell` dip beside an edge, which in linear light would draw a black "
        "line. So with `space=linear` a result lies at most a tenth below the darkest pixel "
        "under the kernel's middle lobe. [Measured data](batch.md#measured-data) are averaged by "
        "area instead, which keeps the mean of every region. `perceptual` and `stored` have the "
        "plain "
        "kernels.",
    .example = "resize scale=0.34",
    GC_PARAMS(params),
    .check = check,
    .prepare = prepare,
    .needs = gc_resize_needs,
    .picks_pixels = TRUE,
    .gimp_command = N_("Image > Scale Image"),
    .apply = gc_cpu_resize,
};
