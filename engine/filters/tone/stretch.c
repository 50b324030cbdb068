#include "engine/filters/tone/stretch.h"

#include "engine/filters/common.h"

enum { CLIP };

static const GcParam params[] = {
    [CLIP] = {.name = "clip",
              .label = N_("Clip"),
              .help = N_("The percentage of pixels that may be clipped at each end"),
              .type = GC_PARAM_NUMBER,
              .default_text = "0.6",
              .min = 0,
              .max = 49,
              .slider_min = 0,
              .slider_max = 10,
              .digits = 2},
    GC_SPACE_PARAM("perceptual"),
    GC_OPACITY_PARAM,
};

static void prepare(GcStage *stage) {
  gc_levels_init(&gc_stage_new_state(stage, GcStretch)->counts, stage);
  gc_stage_use_common_params(stage);
  stage->per_channel = true;
}

/* The share of the weight in the @count levels at one end. */
static double share(const double *shares, int n, int count, gboolean from_top) {
  if (count == 0)
    return 0;
  return from_top ? 1 - (count < n ? shares[n - 1 - count] : 0) : shares[count - 1];
}

/* GIMP's rule: drop levels until one more would take the share further from @clip. GIMP always
 * drops one level, but a @clip of 0 drops none here. */
static int count_clipped(const double *shares, int n, double clip, gboolean from_top) {
  for (int count = clip > 0; count < n; count++)
    if (fabs(share(shares, n, count, from_top) - clip) <
        fabs(share(shares, n, count + 1, from_top) - clip))
      return count;
  return 0;
}

/* Where black and white are to lie, from 0 to 1. FALSE if the colour has only one level. */
static gboolean find_ends(const GcStep *step, const double *shares, int n, double ends[2]) {
  double clip = step->values[CLIP].number / 100;
  int low = count_clipped(shares, n, clip, FALSE),
      high = n - 1 - count_clipped(shares, n, clip, TRUE);

  /* On a page with a little ink, the two ends clip it all. */
  if (high <= low) {
    low = count_clipped(shares, n, 0, FALSE);
    high = n - 1 - count_clipped(shares, n, 0, TRUE);
  }
  ends[0] = (double)low / (n - 1);
  ends[1] = (double)high / (n - 1);
  return high > low;
}

static void conclude(GcStage *stage, const guint64 *counters) {
  GcStretch *s = stage->state;

  s->gain = gc_splat(1);
  for (int c = 0; c < 3; c++) {
    g_autofree double *shares = gc_levels_accumulate(&s->counts, counters, c);
    double ends[2];

    if (!shares || !find_ends(stage->step, shares, gc_levels_count(&s->counts), ends))
      continue;
    for (int i = 0; i < 2 && stage->linear; i++)
      ends[i] = gc_decode(&stage->input.space, (float)ends[i]);
    s->low[c] = (float)ends[0];
    s->gain[c] = (float)(1 / (ends[1] - ends[0]));
  }
}

const GcFilter gc_stretch_filter = {
    .name = "stretch",
    .label = N_("_Stretch Levels..."),
    .category = GC_CATEGORY_BASICS,
    .blurb = N_("Stretch each colour to the full range, ignoring a few extreme pixels"),
    .help =
        "Use it to give a faded or hazy picture its full contrast, and to remove a colour cast.\n\n"
        "Finds the perceptual levels that leave `clip` percent of the selection below and "
        "above them, for each colour, and maps them to black and white along a line in `space`. "
        "The default is within "
        "1 level of GIMP 2.10's automatic levels at 8 bits. Deeper layers, and the result of "
        "another step, use 65536 levels. Alpha stays as it is. "
        "A colour that clipping would leave empty is stretched without it, and one that has only "
        "one level is left alone.",
    .example = "stretch clip=5",
    GC_PARAMS(params),
    .n_positional = 1,
    .prepare = prepare,
    .sets_tones = TRUE,
    .conclude = conclude,
    .saturates = gc_counts_saturate,
    .apply = gc_point_apply,
    .point = &gc_stretch_map,
    .measure = gc_counts_measure,
};
