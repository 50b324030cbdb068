#include "engine/filters/tone/develop.h"

#include "engine/filters/common.h"

enum {
  EXPOSURE,
  TEMPERATURE,
  TINT,
  HIGHLIGHTS,
  SHADOWS,
  CLARITY,
  DEHAZE,
  VIBRANCE,
  VIGNETTE,
  GRAIN,
  WHITE_BALANCE
};
enum { KEEP, AUTO };
enum { OVERVIEW_SIDE = 256 };

#define SLIDER(key, title, text, least, most, end)                                                 \
  {                                                                                                \
    .name = (key), .label = (title), .help = (text), .type = GC_PARAM_NUMBER, .default_text = "0", \
    .min = (least), .max = (most), .slider_min = MAX(least, -(end)), .slider_max = (end),          \
    .digits = 2                                                                                    \
  }

static const GcChoice balances[] = {
    {"keep", N_("As it is")}, {"auto", N_("Automatic")}, {NULL, NULL}};

static const GcParam params[] = {
    [EXPOSURE] =
        SLIDER("exposure", N_("Exposure"), N_("In stops: 1 doubles the light"), -10, 10, 4),
    [TEMPERATURE] = SLIDER("temperature", N_("Temperature"),
                           N_("Positive is warmer, and negative cooler"), -1, 1, 1),
    [TINT] =
        SLIDER("tint", N_("Tint"), N_("Positive is more magenta, and negative greener"), -1, 1, 1),
    [HIGHLIGHTS] =
        SLIDER("highlights", N_("Highlights"),
               N_("Brightens or darkens the bright parts, and keeps their detail"), -1, 1, 1),
    [SHADOWS] = SLIDER("shadows", N_("Shadows"),
                       N_("Brightens or darkens the dark parts, and keeps their detail"), -1, 1, 1),
    [CLARITY] =
        SLIDER("clarity", N_("Clarity"),
               N_("Positive brings out texture, and negative softens it. Edges stay as they are."),
               -1, 1, 1),
    [DEHAZE] =
        SLIDER("dehaze", N_("Dehaze"), N_("Positive clears haze, and negative adds it"), -1, 1, 1),
    [VIBRANCE] = SLIDER("vibrance", N_("Vibrance"),
                        N_("Strengthens or weakens pale colours, and spares skin"), -1, 1, 1),
    [VIGNETTE] = SLIDER("vignette", N_("Vignette"),
                        N_("Positive darkens the corners, and negative brightens them"), -1, 1, 1),
    [GRAIN] = SLIDER("grain", N_("Grain"), N_("Adds the grain of a film"), 0, 1, 1),
    [WHITE_BALANCE] =
        {.name = "white-balance",
         .label = N_("White balance"),
         .help = N_(
             "Automatic takes out the colour of the light. Temperature and tint then add to that."),
         .type = GC_PARAM_CHOICE,
         .default_text = "keep",
         .choices = balances},
    GC_OPACITY_PARAM,
};

static float value_of(const GcStage *stage, int index) {
  const bool is_of_colour =
      index == TEMPERATURE || index == TINT || index == VIBRANCE || index == WHITE_BALANCE;

  return is_of_colour && gc_is_grey(&stage->input) ? 0 : (float)gc_stage_number(stage, index);
}

static GcVec find_gains(const GcStage *stage) {
  const float warmth = 0.8f * value_of(stage, TEMPERATURE);
  const GcVec gains =
      gc_vec(exp2f(warmth), exp2f(-0.5f * value_of(stage, TINT)), exp2f(-warmth), 1);

  return gains * (exp2f(value_of(stage, EXPOSURE)) / gc_luma(&stage->input.space, gains));
}

/* Of a side of the picture, where its longer one becomes @longer. */
static int scale_side(const GcStage *stage, int side, int longer) {
  const gint64 own = MAX(stage->width, stage->height);

  return (int)(((gint64)side * longer + own - 1) / own);
}

static void ask_for_overview(GcStage *stage) {
  const int longer = MIN(MAX(stage->width, stage->height), OVERVIEW_SIDE);
  GcRect *all = gc_stage_alloc(stage, sizeof *all);

  *all = (GcRect){0, 0, scale_side(stage, stage->width, longer),
                  scale_side(stage, stage->height, longer)};
  gc_stage_ask_overview(stage, (GcOverview){all->w, all->h, all, .n_parts = 1},
                        gc_rect_area(*all) * sizeof(GcVec));
}

static void prepare(GcStage *stage) {
  GcDevelop *d = gc_stage_new_state(stage, GcDevelop);

  *d = (GcDevelop){.gains = find_gains(stage),
                   .space = stage->input.space,
                   .width = stage->width,
                   .height = stage->height,
                   .columns = scale_side(stage, stage->width, GC_DEVELOP_CELLS) + 1,
                   .rows = scale_side(stage, stage->height, GC_DEVELOP_CELLS) + 1,
                   .dehaze = value_of(stage, DEHAZE),
                   .highlights = value_of(stage, HIGHLIGHTS),
                   .shadows = value_of(stage, SHADOWS),
                   .clarity = value_of(stage, CLARITY),
                   .vibrance = value_of(stage, VIBRANCE),
                   .vignette = value_of(stage, VIGNETTE),
                   .grain = value_of(stage, GRAIN),
                   .clips = stage->stored.type < GC_HALF};
  stage->linear = true;
  stage->idle = true;
  for (int i = EXPOSURE; i <= WHITE_BALANCE; i++)
    stage->idle &= value_of(stage, i) == 0;
  if (d->dehaze != 0 || d->highlights != 0 || d->shadows != 0 || d->clarity != 0 ||
      value_of(stage, WHITE_BALANCE) == AUTO)
    ask_for_overview(stage);
}

/* The overview itself is kept, so that no slider has the picture read again. */
static void measure(GcRun *run, const GcStage *stage, G_GNUC_UNUSED const GcView *in,
                    G_GNUC_UNUSED const GcView *mask, G_GNUC_UNUSED GcRect rect,
                    uint64_t *counters) {
  const GcView overview = gc_stage_overview(stage, 0);

  gc_loop_run(
      run, &gc_develop_look_loop, overview.region, 100,
      &(GcDevelopLooking){run->ops->fetch(run, &overview, overview.region), (GcVec *)counters});
}

static void conclude(GcStage *stage, const guint64 *counters) {
  gc_develop_study(stage, stage->state, (const GcVec *)counters, stage->overview.width,
                   stage->overview.height, value_of(stage, WHITE_BALANCE) == AUTO);
}

static void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                  GcRect rect) {
  GcDevelop d = *(const GcDevelop *)stage->state;
  const size_t bytes = gc_develop_grid_size(&d) * sizeof(float);

  d.veil = d.veil ? run->ops->table(run, d.veil, bytes) : NULL;
  d.detail = d.detail ? run->ops->table(run, d.detail, bytes) : NULL;
  gc_map_run(run, &gc_develop_map, gc_map(in, NULL, NULL, out, rect, true), &d);
}

static gboolean works_in_linear(G_GNUC_UNUSED const GcStep *step) {
  return TRUE;
}

const GcFilter gc_develop_filter = {
    .name = "develop",
    .label = N_("De_velop..."),
    .category = GC_CATEGORY_BASICS,
    .blurb = N_("Mend a photograph's light and colour"),
    .help =
        "Use it to mend a photograph's exposure, white balance, shadows and haze in one place.\n\n"

        "With nothing set it changes nothing. It works in linear light, and sizes are shares of "
        "the picture, so a small copy looks like the large one. Shadows, highlights and clarity "
        "multiply all three colours alike, so they keep hue and saturation. "
        "[Developing](developing.md) describes each slider.",
    .example = "develop temperature=0.1 highlights=-0.6 shadows=0.6 clarity=0.4 dehaze=0.2 "
               "vibrance=0.4 vignette=0.3",
    GC_PARAMS(params),
    .n_positional = 12,
    .works_in_linear = works_in_linear,
    .prepare = prepare,
    .conclude = conclude,
    .apply = apply,
    .measure = measure,
};
