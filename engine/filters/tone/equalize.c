#include "engine/filters/tone/equalize.h"

#include "engine/filters/common.h"

static const GcParam params[] = {GC_OPACITY_PARAM};

void gc_equalize_prepare(GcStage *stage) {
  GcEqualize *e = gc_stage_new_state(stage, GcEqualize);

  gc_levels_init(&e->counts, stage);
  e->size = gc_levels_count(&e->counts);
  /* Integers index the tables as they are stored. */
  stage->linear = e->counts.levels && stage->input.linear;
  stage->per_channel = true;
  stage->table_bytes = 3 * (size_t)e->size * sizeof(float);
}

static gboolean is_flat(const double *shares, int n) {
  for (int i = 0; shares && i < n; i++)
    if (shares[i] > 0 && shares[i] < 1)
      return FALSE;
  return TRUE;
}

static void conclude(GcStage *stage, const guint64 *counters) {
  GcEqualize *e = stage->state;
  float *table = gc_stage_alloc(stage, stage->table_bytes);

  stage->table = table;
  for (int c = 0; c < 3; c++, table += e->size) {
    g_autofree double *shares = gc_levels_accumulate(&e->counts, counters, c);

    if (is_flat(shares, e->size)) {
      e->flat |= 1u << c;
      continue;
    }
    for (int i = 0; i < e->size; i++) {
      double v = gc_counts_level_value(&e->counts, GC_CHANNEL_RED, i);
      /* GIMP bins by rounding but looks up by truncating, which shows on linear 8-bit layers. */
      int level = (int)(v * (e->size - 1) + (e->size == 256 ? 1e-6 : 0.5));

      table[i] = (float)shares[level];
      if (stage->linear)
        table[i] = gc_decode(&stage->input.space, table[i]);
    }
  }
}

const GcFilter gc_equalize_filter = {
    .name = "equalize",
    .label = N_("_Equalize..."),
    .category = GC_CATEGORY_COLORS,
    .blurb = N_("Spread each colour evenly over its whole range"),
    .help =
        "Use it to show the detail in a very flat picture, where natural tones do not matter.\n\n"
        "Replaces each perceptual value by the share of the selection that is no brighter in "
        "that colour. It is within 1 level of GIMP 2.10's Equalize at 8 bits; GIMP 3's works in "
        "linear light, and differs. It uses 65536 levels on deeper layers and after another "
        "step. Alpha stays as it is. "
        "A colour that has only one level is left alone.",
    .example = "equalize",
    GC_PARAMS(params),
    .prepare = gc_equalize_prepare,
    .sets_tones = TRUE,
    .conclude = conclude,
    .saturates = gc_counts_saturate,
    .apply = gc_point_apply,
    .point = &gc_equalize_map,
    .measure = gc_counts_measure,
};
