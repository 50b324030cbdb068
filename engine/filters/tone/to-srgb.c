#include "engine/filters/tone/to-srgb.h"

#include "engine/filters/common.h"

static gboolean accepts(const GcAsset *asset) {
  return g_bytes_get_size(asset->bytes) == sizeof(GcSrgbConversion);
}

static const GcReader reader = {.what = "a conversion", .accepts = accepts};

static const GcParam params[] = {
    {.name = "conversion", .type = GC_PARAM_TABLE, .reader = &reader, .required = TRUE},
};

static void prepare(GcStage *stage) {
  const GcSrgbConversion *conversion =
      g_bytes_get_data(gc_stage_value(stage, 0)->asset->bytes, NULL);
  GcToSrgb *s = gc_stage_new_state(stage, GcToSrgb);

  for (int c = 0; c < 3; c++)
    s->columns[c] =
        gc_vec(conversion->matrix[0][c], conversion->matrix[1][c], conversion->matrix[2][c], 0);
  s->srgb = GC_SRGB;
  s->levels = (float)gc_type_white(stage->stored.type);
  stage->linear = stage->stored.linear;
  stage->table = conversion->light[0];
  stage->table_bytes = sizeof conversion->light;
}

const GcFilter gc_to_srgb_filter = {
    .name = "to-srgb",
    GC_PARAMS(params),
    .prepare = prepare,
    .apply = gc_point_apply,
    .point = &gc_to_srgb_map,
};

GcStep *gc_to_srgb_step_new(const GcSrgbConversion *conversion) {
  g_autoptr(GcAsset) asset =
      gc_asset_new((GcShape){0}, g_bytes_new(conversion, sizeof *conversion));
  GcStep *step = gc_step_new(&gc_to_srgb_filter);

  gc_step_set_asset(step, 0, asset, NULL);
  return step;
}
