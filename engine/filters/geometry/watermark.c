#include "engine/filters/geometry/watermark.h"

#include "engine/filters/common.h"
#include "engine/tables/mark.h"

enum { PATH, TEXT, POSITION, SIZE, MARGIN };

/* In reading order. */
static const GcChoice positions[] = {{"top-left", N_("Top left")},
                                     {"top", N_("Top middle")},
                                     {"top-right", N_("Top right")},
                                     {"left", N_("Middle left")},
                                     {"center", N_("Centre")},
                                     {"right", N_("Middle right")},
                                     {"bottom-left", N_("Bottom left")},
                                     {"bottom", N_("Bottom middle")},
                                     {"bottom-right", N_("Bottom right")},
                                     {NULL, NULL}};

static const GcParam params[] = {
    [PATH] = {.name = "file",
              .label = N_("Logo"),
              .help = N_("A picture, such as a PNG with transparency"),
              .type = GC_PARAM_TABLE,
              .reader = &gc_mark_reader},
    [TEXT] = {.name = "text",
              .label = N_("Text"),
              .help = N_("Written in white, with a soft shadow"),
              .type = GC_PARAM_TABLE,
              .reader = &gc_lettering_reader},
    [POSITION] = {.name = "position",
                  .label = N_("Position"),
                  .help = N_("Where the mark goes"),
                  .type = GC_PARAM_CHOICE,
                  .default_text = "bottom-right",
                  .choices = positions},
    [SIZE] = {.name = "size",
              .label = N_("Size"),
              .help = N_("The mark's longer side, as a share of the picture's shorter side"),
              .type = GC_PARAM_NUMBER,
              .default_text = "0.3",
              .min = 0.01,
              .max = 10,
              .slider_min = 0.01,
              .slider_max = 1,
              .digits = 2},
    [MARGIN] = {.name = "margin",
                .label = N_("Margin"),
                .help = N_("Its distance from the edge, as a share of the picture's shorter side"),
                .type = GC_PARAM_NUMBER,
                .default_text = "0.03",
                .min = 0,
                .max = 0.45,
                .slider_min = 0,
                .slider_max = 0.2,
                .digits = 3},
    GC_OPACITY_PARAM,
};

static gboolean check(const GcStep *step, GError **error) {
  return step->values[PATH].set != step->values[TEXT].set ||
         gc_fail(error, GC_ERROR_INPUT, _("give either file or text"));
}

static gboolean works_in_linear(const GcStep *step) {
  return step->values[PATH].set;
}

static GcRect find_place(const GcStage *stage, GcShape mark) {
  const int shorter = MIN(stage->width, stage->height), position = gc_stage_int(stage, POSITION);
  const int margin = (int)(gc_stage_number(stage, MARGIN) * shorter + 0.5);
  const int room_x = stage->width - 2 * margin, room_y = stage->height - 2 * margin;
  const double scale = MIN(gc_stage_number(stage, SIZE) * shorter / MAX(mark.width, mark.height),
                           MIN((double)room_x / mark.width, (double)room_y / mark.height));
  const int w = MAX((int)(mark.width * scale + 0.5), 1),
            h = MAX((int)(mark.height * scale + 0.5), 1);

  return (GcRect){margin + (room_x - w) * (position % 3) / 2,
                  margin + (room_y - h) * (position / 3) / 2, w, h};
}

static void prepare(GcStage *stage) {
  const GcAsset *mark =
      gc_stage_value(stage, gc_stage_value(stage, PATH)->set ? PATH : TEXT)->asset;

  stage->changes = find_place(stage, mark->shape);
  *gc_stage_new_state(stage, GcWatermark) =
      (GcWatermark){g_bytes_get_data(mark->bytes, NULL),
                    mark->shape.width,
                    mark->shape.height,
                    stage->changes,
                    stage->input,
                    gc_is_measured(&stage->input) ? stage->input.space : GC_SRGB};
}

static void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out,
                  GcRect rect) {
  GcWatermark mark = *(const GcWatermark *)stage->state;

  mark.pixels = run->ops->table(run, mark.pixels, (size_t)mark.width * (size_t)mark.height * 4);
  gc_map_run(run, &gc_watermark_map, gc_map(in, NULL, NULL, out, rect, stage->linear), &mark);
}

const GcFilter gc_watermark_filter = {
    .name = "watermark",
    .label = N_("Watermark..."),
    .category = GC_CATEGORY_BASICS,
    .repeats_gimp = TRUE,
    .blurb = N_("Put a logo or a line of text on the picture"),
    .help =
        "Use it to sign every picture of a batch.\n\n"

        "The mark keeps its shape, and is made smaller if it does not fit between the margins. "
        "It is scaled by a tent filter, and laid over perceptual values. A logo keeps its "
        "colours, as far as sRGB holds them, whatever its profile and the picture's. Text is set "
        "in the system's sans-serif font.",
    .example = "watermark file=logo.png opacity=0.8",
    GC_PARAMS(params),
    .n_positional = 6,
    .needs_reader = TRUE,
    .check = check,
    .works_in_linear = works_in_linear,
    .prepare = prepare,
    .apply = apply,
};
