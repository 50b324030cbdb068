#include "engine/filters/tone/desaturate.h"

#include "engine/filters/common.h"

enum { MODE, RED, GREEN, BLUE };
enum { LUMINANCE, LUMA, LIGHTNESS, AVERAGE, VALUE, CUSTOM };

static const GcChoice modes[] = {{"luminance", N_("Luminance")},
                                 {"luma", N_("Luma")},
                                 {"lightness", N_("Lightness (HSL)")},
                                 {"average", N_("Average (HSI intensity)")},
                                 {"value", N_("Value (HSV)")},
                                 {"custom", N_("Custom weights")},
                                 {NULL, NULL}};

#define WEIGHT(key, title, start)                                                                  \
  {                                                                                                \
    .name = (key), .label = (title),                                                               \
    .help = N_("This colour's share of the grey. The three are scaled to sum to 1."),              \
    .type = GC_PARAM_NUMBER, .default_text = (start), .min = -100, .max = 100, .slider_min = 0,    \
    .slider_max = 1, .digits = 3, .only_if = "mode=custom"                                         \
  }

static const GcParam params[] = {
    [MODE] = {.name = "mode",
              .label = N_("Mode"),
              .help = N_("How the grey is made from the colours"),
              .type = GC_PARAM_CHOICE,
              .default_text = "luminance",
              .choices = modes},
    [RED] = WEIGHT("red", N_("Red"), "0.21"),
    [GREEN] = WEIGHT("green", N_("Green"), "0.71"),
    [BLUE] = WEIGHT("blue", N_("Blue"), "0.07"),
    GC_OPACITY_PARAM,
};

static double sum_weights(const GcStep *step) {
  return step->values[RED].number + step->values[GREEN].number + step->values[BLUE].number;
}

static gboolean check(const GcStep *step, GError **error) {
  if (step->values[MODE].number == CUSTOM && fabs(sum_weights(step)) <= 1e-9)
    return gc_fail(error, GC_ERROR_INPUT, _("red, green and blue must not sum to 0"));
  return TRUE;
}

static gboolean works_in_linear(const GcStep *step) {
  return step->values[MODE].number == LUMINANCE;
}

static void prepare(GcStage *stage) {
  GcDesaturate *d = gc_stage_new_state(stage, GcDesaturate);
  const GcColorSpace *space = &stage->input.space;
  int mode = gc_stage_int(stage, MODE);

  stage->idle = gc_is_grey(&stage->input);
  *d = (GcDesaturate){*space,
                      mode == LIGHTNESS ? GC_GREY_LIGHTNESS
                      : mode == VALUE   ? GC_GREY_VALUE
                                        : GC_GREY_WEIGHTED,
                      (float)((double)space->luma[0] / GC_LUMA_UNIT),
                      (float)((double)space->luma[2] / GC_LUMA_UNIT),
                      stage->input.linear,
                      works_in_linear(stage->step)};
  if (mode == AVERAGE)
    d->red = d->blue = 1.f / 3;
  if (mode == CUSTOM) {
    d->red = (float)(gc_stage_number(stage, RED) / sum_weights(stage->step));
    d->blue = (float)(gc_stage_number(stage, BLUE) / sum_weights(stage->step));
  }
}

/* In planes, not as its GC_POINT, so that the tone curve is vectorised across pixels. */
GC_VECTORISED static void desaturate_row(const void *state, G_GNUC_UNUSED int x,
                                         G_GNUC_UNUSED int y, int n, GcVec *row,
                                         G_GNUC_UNUSED const GcVec *b, G_GNUC_UNUSED const GcVec *c,
                                         G_GNUC_UNUSED const float *table) {
  const GcDesaturate d = *(const GcDesaturate *)state;
  const size_t count = (size_t)n;
  const float *samples = (const float *)row;
  float planes[2][3 * GC_CPU_CHUNK] = {0};
  float *from = planes[0], *to = planes[d.stored_linear != d.rule_linear];

  for (size_t i = 0; i < count; i++)
    for (size_t color = 0; color < 3; color++)
      from[color * count + i] = samples[4 * i + color];
  if (from != to)
    gc_cpu_apply_curve(&d.space, d.rule_linear, from, to, 3 * count);
  for (size_t i = 0; i < count; i++)
    to[i] = gc_desaturate(&d, to[i], to[count + i], to[2 * count + i]);
  if (from != to)
    gc_cpu_apply_curve(&d.space, d.stored_linear, to, from, count);
  for (size_t i = 0; i < count; i++)
    row[i] = gc_desaturate_finish(row[i], from[i]);
}

static void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                  GcRect rect) {
  GcMap map = gc_map(in, NULL, NULL, out, rect, stage->linear);

  gc_cpu_map(run, &(GcMapper){desaturate_row}, &map, stage->state);
}

const GcFilter gc_desaturate_filter = {
    .name = "desaturate",
    .label = N_("_Desaturate..."),
    .category = GC_CATEGORY_COLORS,
    .blurb = N_("Turn colours into shades of grey"),
    .help = "Use it to turn a colour picture into a black-and-white one.\n\n"
            "GIMP's five modes, within 1 level of `gimp-drawable-desaturate`. `luminance` weighs "
            "linear light by 0.2225, 0.7169 and 0.0606; `luma` gives perceptual values the same "
            "weights. `custom` weighs perceptual values by `red`, `green` and `blue`. Greys and "
            "alpha stay as they are, and so does a grey layer.",
    .example = "desaturate",
    GC_PARAMS(params),
    .n_positional = 4,
    .check = check,
    .works_in_linear = works_in_linear,
    .prepare = prepare,
    .apply = apply,
    .point = &gc_make_grey_map,
};
