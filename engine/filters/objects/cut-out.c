#include "engine/filters/objects/cut-out.h"

#include "engine/filters/common.h"
#include "engine/networks/published.h"

enum { BOX, POINTS, NOT_POINTS, READING, RESULT };
enum { OBJECT, MASK };

static const GcChoice results[] = {
    {"object", N_("The object")}, {"mask", N_("Its mask")}, {NULL, NULL}};

static const GcParam params[] = {
    [BOX] = {.name = "box",
             .label = N_("Box"),
             .help = N_("A loose box round the object"),
             .type = GC_PARAM_BOX},
    [POINTS] = {.name = "points",
                .label = N_("Points"),
                .help = N_("Places on the object"),
                .type = GC_PARAM_PLACES},
    [NOT_POINTS] = {.name = "not-points",
                    .label = N_("Not points"),
                    .help = N_("Places that do not belong to it"),
                    .type = GC_PARAM_PLACES},
    [READING] = {.name = "reading",
                 .label = N_("Reading"),
                 .help = N_("Which of the model's three guesses to take, such as a part or the "
                            "whole. 1 is its favourite."),
                 .type = GC_PARAM_INT,
                 .default_text = "1",
                 .min = 1,
                 .max = 3,
                 .slider_min = 1,
                 .slider_max = 3},
    [RESULT] = {.name = "result",
                .label = N_("Result"),
                .help = N_("The object with nothing round it, or a mask that is white on the "
                           "object and black elsewhere"),
                .type = GC_PARAM_CHOICE,
                .default_text = "object",
                .choices = results},
    GC_OPACITY_PARAM,
};

static int count_places(const GcStep *step, int index) {
  return step->values[index].set ? step->values[index].kernel->height : 0;
}

static gboolean check(const GcStep *step, GError **error) {
  if (!step->values[BOX].set && !step->values[POINTS].set)
    return gc_fail(error, GC_ERROR_INPUT, _("give box, points or both, to say which object"));
  if (count_places(step, POINTS) + count_places(step, NOT_POINTS) > GC_SAM_MAX_PROMPTS)
    return gc_fail(error, GC_ERROR_INPUT, _("give at most %d points"), GC_SAM_MAX_PROMPTS);
  return gc_published_check(&gc_sam_model, FALSE, error);
}

static gboolean adds_alpha(const GcStep *step) {
  return step->values[RESULT].number == OBJECT;
}

static void add_prompt(const GcStage *stage, double x, double y, GcSamKind kind) {
  GcSamPrompts *prompts = stage->state;

  prompts->each[prompts->n].x = (float)CLAMP(x / stage->width, 0, 1);
  prompts->each[prompts->n].y = (float)CLAMP(y / stage->height, 0, 1);
  prompts->each[prompts->n++].kind = kind;
}

static void refuse_place(GcStage *stage, int index) {
  if (!stage->refusal)
    stage->refusal = g_strdup_printf(_("%s lies outside the picture, which has %d x %d pixels"),
                                     params[index].name, stage->width, stage->height);
}

static void add_places(GcStage *stage, int index, GcSamKind kind) {
  for (ptrdiff_t i = 0; i < count_places(stage->step, index); i++) {
    const double *place = gc_stage_value(stage, index)->kernel->weights + 2 * i;

    if (place[0] < 0 || place[1] < 0 || place[0] > stage->width || place[1] > stage->height)
      refuse_place(stage, index);
    add_prompt(stage, place[0], place[1], kind);
  }
}

static void add_box(GcStage *stage, const double *box) {
  if (box[0] >= stage->width || box[1] >= stage->height || box[0] + box[2] <= 0 ||
      box[1] + box[3] <= 0)
    refuse_place(stage, BOX);
  add_prompt(stage, box[0], box[1], GC_SAM_CORNER);
  add_prompt(stage, box[0] + box[2], box[1] + box[3], GC_SAM_FAR_CORNER);
}

static void prepare(GcStage *stage) {
  static const GcRect square = {0, 0, GC_SAM_SIDE, GC_SAM_SIDE};

  gc_stage_new_state(stage, GcSamPrompts);
  add_places(stage, POINTS, GC_SAM_ON);
  add_places(stage, NOT_POINTS, GC_SAM_AWAY);
  if (gc_stage_value(stage, BOX)->set)
    add_box(stage, gc_stage_value(stage, BOX)->kernel->weights);
  add_prompt(stage, 0, 0, GC_SAM_PADDING);
  gc_stage_ask_overview(stage, (GcOverview){square.w, square.h, &square, .n_parts = 1},
                        sizeof(GcSamEmbedding));
  stage->seconds = 5;
}

static void measure(GcRun *run, const GcStage *stage, G_GNUC_UNUSED const GcView *in,
                    G_GNUC_UNUSED const GcView *mask, G_GNUC_UNUSED GcRect rect,
                    uint64_t *counters) {
  const GcView overview = gc_stage_overview(stage, 0);
  const GcView picture = run->ops->fetch(run, &overview, overview.region);

  gc_sam_encode(run, &picture, (GcSamEmbedding *)counters);
}

/* The first band makes the mask for all. */
static const GcCutMask *find_mask(GcRun *run, const GcStage *stage) {
  const GcRect cells = {0, 0, GC_SAM_MASK_SIDE, GC_SAM_MASK_SIDE};
  bool fresh = false;
  GcCutMask *mask = gc_run_cached(run, stage, sizeof *mask, &fresh);

  if (!fresh)
    return mask;

  const GcSamEmbedding *embedding =
      run->ops->table(run, g_bytes_get_data(stage->counters, NULL), sizeof *embedding);

  gc_sam_decode(run, embedding, stage->state, gc_stage_int(stage, READING) - 1, mask->logits);
  gc_loop_run(run, &gc_cut_sound_loop, cells, 1000, &(GcCutLearning){embedding, mask});
  gc_loop_run(run, &gc_cut_learn_loop, cells, 10000, &(GcCutLearning){embedding, mask});
  return mask;
}

static void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                  GcRect rect) {
  gc_loop_run(run, &gc_cut_loop, rect, 200,
              &(GcCutting){*in, *out, find_mask(run, stage), !adds_alpha(stage->step)});
}

const GcFilter gc_cut_out_filter = {
    .name = "cut-out",
    .label = N_("Cut Out..."),
    .category = GC_CATEGORY_BASICS,
    .has_own_window = TRUE,
    .blurb = N_("Keep one object, and make the rest transparent"),
    .help = "Use it to free a product, a person or an animal from its background.\n\n"

            "A [model](objects.md#the-model) finds the object that the box and the points mean, "
            "and its outline is then fitted to the picture's own edges. The object keeps its "
            "colours and its alpha, and the rest keeps nothing. A picture without alpha gains it. "
            "In the menu it is "
            "[Select Object](objects.md#select-object).",
    .example = "cut-out box='15 10 355 390'",
    GC_PARAMS(params),
    .n_positional = 6,
    .check = check,
    .prepare = prepare,
    .adds_alpha = adds_alpha,
    .needs_model = TRUE,
    .apply = apply,
    .measure = measure,
};
