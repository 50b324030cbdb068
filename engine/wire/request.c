#include "engine/wire/request.h"

#include "engine/base/error.h"
#include "engine/base/memory.h"

#include <glib/gi18n-lib.h>

/* Above this, both ends forget a connection's assets: memory, traded against sending again. */
#define KEPT_ASSET_BYTES ((gsize)64 << 20)

/* The engine may put a step before and after each of the user's. */
#define MAX_STEPS (3 * GC_RECIPE_MAX_STEPS)

#define MAX_BAND_PIXELS (1 << 26)

enum { N_GAMUT_NUMBERS = 6 };

enum { SETTINGS, SOURCE, PASS, ASSETS, STEPS };

GcAssets *gc_assets_new(void) {
  return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)gc_asset_unref);
}

static gboolean is_full(GcAssets *assets) {
  GHashTableIter each;
  gpointer asset = NULL;
  gsize bytes = 0;

  g_hash_table_iter_init(&each, assets);
  while (g_hash_table_iter_next(&each, NULL, &asset))
    bytes += g_bytes_get_size(((GcAsset *)asset)->bytes);
  return bytes > KEPT_ASSET_BYTES;
}

/* Encoding */

static GVariant *encode_source(const GcJob *job) {
  const GcFormat *format = &job->chain->format;
  const GcColorSpace *space = &format->space;
  GVariantBuilder gamut;

  g_variant_builder_init(&gamut, G_VARIANT_TYPE("ad"));
  for (int i = 0; i < N_GAMUT_NUMBERS; i++)
    g_variant_builder_add(&gamut, "d", (double)space->gamut[i / 2][i % 2]);

  GVariant *colours = g_variant_new("(dddduuuad)", (double)space->gamma, (double)space->offset,
                                    (double)space->slope, (double)space->knee, space->luma[0],
                                    space->luma[1], space->luma[2], &gamut);

  return g_variant_new("((iibb@*db)iit)", format->type, format->channels, format->alpha,
                       format->linear, colours, (double)format->levels, format->is_signed,
                       job->chain->width, job->chain->height, job->generation);
}

/* The assets of one request, by their hashes. */
static const char *use_asset(GcAssets *used, GcAsset *asset) {
  if (!asset)
    return "";
  g_hash_table_insert(used, g_strdup(gc_asset_hash(asset)), gc_asset_ref(asset));
  return gc_asset_hash(asset);
}

/* Bytes are named by their address, which no others can have while the connection holds them. */
static GcAsset *wrap_bytes(GBytes *bytes) {
  GcAsset *asset = bytes ? gc_asset_new((GcShape){0}, g_bytes_ref(bytes)) : NULL;

  if (asset)
    asset->hash = g_strdup_printf(GC_UNIQUE_ASSET "%p", (void *)bytes);
  return asset;
}

/* A unique asset is kept only while each request uses it. */
static GVariant *encode_assets(GcAssets *used, GcAssets *sent) {
  const gboolean forget_all = is_full(sent);
  GVariantBuilder forgotten, new;
  GHashTableIter each;
  const char *hash = NULL;
  GcAsset *asset = NULL;

  g_variant_builder_init(&forgotten, G_VARIANT_TYPE_STRING_ARRAY);
  g_variant_builder_init(&new, G_VARIANT_TYPE("a" GC_ASSET_TYPE));
  for (g_hash_table_iter_init(&each, sent); g_hash_table_iter_next(&each, (gpointer)&hash, NULL);) {
    if (forget_all ||
        (g_str_has_prefix(hash, GC_UNIQUE_ASSET) && !g_hash_table_contains(used, hash))) {
      g_variant_builder_add(&forgotten, "s", hash);
      g_hash_table_iter_remove(&each);
    }
  }
  for (g_hash_table_iter_init(&each, used);
       g_hash_table_iter_next(&each, (gpointer)&hash, (gpointer)&asset);)
    if (g_hash_table_insert(sent, g_strdup(hash), gc_asset_ref(asset)))
      g_variant_builder_add(
          &new, "(s(iii)@ay)", hash, asset->shape.width, asset->shape.height, asset->shape.depth,
          g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, asset->bytes, TRUE));
  return g_variant_new(GC_ASSETS_TYPE, &forgotten, &new);
}

static GVariant *encode_stage(const GcStage *stage, gboolean applied, GcAssets *used) {
  g_autoptr(GcAsset) given = wrap_bytes(applied ? stage->counters : stage->overview.pixels);
  GVariantBuilder values;

  g_variant_builder_init(&values, G_VARIANT_TYPE("a" GC_VALUE_TYPE));
  for (int i = 0; i < stage->step->filter->n_params; i++) {
    const GcValue *value = &stage->step->values[i];
    g_variant_builder_add(&values, GC_VALUE_TYPE, value->set, value->number,
                          use_asset(used, value->asset));
  }
  return g_variant_new(GC_STEP_TYPE, stage->step->filter->name, &values, use_asset(used, given));
}

GVariant *gc_request_encode(const GcJob *job, const GcSettings *settings, GcAssets *sent) {
  int n_stages = MIN(job->end + 1, job->chain->n_stages);
  GcRect area = job->area;
  g_autoptr(GcAssets) used = gc_assets_new();
  GVariantBuilder steps;

  g_variant_builder_init(&steps, G_VARIANT_TYPE("a" GC_STEP_TYPE));
  for (int i = 0; i < n_stages; i++)
    g_variant_builder_add_value(&steps, encode_stage(&job->chain->stages[i], i < job->end, used));
  GVariant *parts[] = {
      [SETTINGS] = g_variant_new(GC_SETTINGS_TYPE, settings->memory, settings->budget_mb),
      [SOURCE] = encode_source(job),
      [PASS] = g_variant_new(GC_PASS_TYPE, area.x, area.y, area.w, area.h, job->end, job->masked,
                             job->band_pixels, job->keeps_result),
      [ASSETS] = encode_assets(used, sent),
      [STEPS] = g_variant_builder_end(&steps),
  };
  return g_variant_new_tuple(parts, G_N_ELEMENTS(parts));
}

/* Decoding */

static gboolean malformed(const char *what, GError **error) {
  return gc_fail(error, GC_ERROR_INPUT, "malformed request: %s", what);
}

static gboolean within(double value, double min, double max) {
  return value >= min && value <= max;
}

gboolean gc_request_decode_settings(GVariant *body, GcSettings *settings, GError **error) {
  int memory = 0;

  g_variant_get_child(body, SETTINGS, GC_SETTINGS_TYPE, &memory, &settings->budget_mb);
  if (!within(memory, GC_MEMORY_AUTO, GC_MEMORY_EXPLICIT) ||
      !within(settings->budget_mb, 0, GC_MAX_BUDGET_MB))
    return malformed("settings", error);
  settings->memory = memory;
  return TRUE;
}

static gboolean decode_space(GVariant *colours, GcColorSpace *space, GError **error) {
  double gamma, offset, slope, knee;
  guint32 red, green, blue;
  g_autoptr(GVariantIter) gamut = NULL;
  double gain = 0;

  g_variant_get(colours, "(dddduuuad)", &gamma, &offset, &slope, &knee, &red, &green, &blue,
                &gamut);
  if (!within(gamma, 0.1, 10) || !within(offset, 0, 1) || !within(slope, 0.1, 100) ||
      !within(knee, 0, FLT_MAX) || (guint64)red + green + blue != GC_LUMA_UNIT)
    return malformed("colour space", error);
  *space = GC_COLOR_SPACE((float)gamma, (float)offset, (float)slope, (float)knee, red, green, blue);
  for (int i = 0; i < N_GAMUT_NUMBERS && g_variant_iter_next(gamut, "d", &gain); i++)
    space->gamut[i / 2][i % 2] = within(gain, -100, 100) ? (float)gain : 0;
  return TRUE;
}

static gboolean decode_format(GVariant *encoded, GcFormat *format, GError **error) {
  g_autoptr(GVariant) colours = NULL;
  int type, channels;
  gboolean alpha, linear, is_signed;
  double levels;

  g_variant_get(encoded, "(iibb@*db)", &type, &channels, &alpha, &linear, &colours, &levels,
                &is_signed);
  if (!within(type, 0, GC_N_TYPES - 1) || !within(channels, 1, 4) || alpha != (channels % 2 == 0) ||
      !within(levels, 0, FLT_MAX))
    return malformed("format", error);
  *format = (GcFormat){.type = type,
                       .channels = channels,
                       .alpha = alpha,
                       .linear = linear,
                       .levels = (float)levels,
                       .is_signed = is_signed};
  return decode_space(colours, &format->space, error);
}

static gboolean decode_assets(GVariant *body, GcAssets *received, GError **error) {
  g_autoptr(GVariant) assets = NULL;
  g_auto(GStrv) forgotten = NULL;

  g_variant_get_child(body, ASSETS, "(^as@*)", &forgotten, &assets);
  for (char **hash = forgotten; *hash; hash++)
    g_hash_table_remove(received, *hash);
  if (is_full(received))
    return malformed("too many assets", error);
  for (gsize i = 0; i < g_variant_n_children(assets); i++) {
    g_autoptr(GVariant) bytes = NULL;
    char *hash = NULL;
    GcShape shape;

    g_variant_get_child(assets, i, "(s(iii)@ay)", &hash, &shape.width, &shape.height, &shape.depth,
                        &bytes);

    /* A copy, which is aligned, and lets the rest of the message go. */
    const gsize size = g_variant_get_size(bytes);
    void *copy = gc_try_malloc_large(size + 1);

    if (!copy) {
      g_free(hash);
      return gc_fail(error, GC_ERROR_MEMORY, _("out of memory"));
    }
    g_variant_store(bytes, copy);
    g_hash_table_insert(received, hash, gc_asset_new(shape, g_bytes_new_take(copy, size)));
  }
  return TRUE;
}

static gboolean decode_value(GcStep *step, int index, GVariant *values, GcAssets *received,
                             GError **error) {
  const GcParam *param = &step->filter->params[index];
  g_autofree char *hash = NULL;
  gboolean set = FALSE;
  double number = 0;

  g_variant_get_child(values, (gsize)index, GC_VALUE_TYPE, &set, &number, &hash);
  if (!set)
    return param->default_text ? malformed(param->name, error) : TRUE;
  if (gc_param_is_number(param))
    return gc_step_set_number(step, index, number, error);
  /* A second picture that has no effect was never looked for. */
  if (!*hash && gc_param_is_second_picture(param))
    return TRUE;
  GcAsset *asset = g_hash_table_lookup(received, hash);
  return asset ? gc_step_set_asset(step, index, asset, error) : malformed("asset", error);
}

static gboolean decode_step(GVariant *steps, gsize index, GcAssets *received, GcRecipe *recipe,
                            GError **error) {
  g_autoptr(GVariant) values = NULL;
  g_autofree char *name = NULL;

  g_variant_get_child(steps, index, "(s@*s)", &name, &values, NULL);
  const GcFilter *filter = gc_filter_find_any(name);
  if (!filter || g_variant_n_children(values) != (gsize)filter->n_params)
    return malformed("filter", error);

  GcStep *step = gc_step_new(filter);
  g_ptr_array_add(recipe, step);
  for (int p = 0; p < filter->n_params; p++)
    if (!decode_value(step, p, values, received, error))
      return FALSE;
  return gc_step_check(step, error);
}

static gboolean decode_chain(GVariant *body, GVariant *steps, GcAssets *received,
                             GcRequest *request, GError **error) {
  g_autoptr(GcRecipe) recipe = gc_recipe_new();
  g_autoptr(GVariant) encoded = NULL;
  gsize n_steps = g_variant_n_children(steps);
  GcFormat format;
  int width, height;

  g_variant_get_child(body, SOURCE, "(@*iit)", &encoded, &width, &height, &request->job.generation);
  if (!decode_format(encoded, &format, error))
    return FALSE;
  if (!within(width, 1, GC_MAX_SIDE) || !within(height, 1, GC_MAX_SIDE))
    return malformed("size", error);
  if (n_steps < 1 || n_steps > MAX_STEPS)
    return malformed("number of steps", error);
  for (gsize i = 0; i < n_steps; i++)
    if (!decode_step(steps, i, received, recipe, error))
      return FALSE;
  request->job.chain = request->chain = gc_chain_new(recipe, &format, width, height);
  return gc_chain_check(request->chain, error);
}

static gboolean decode_pass(GVariant *body, GcJob *job, GError **error) {
  GcRect *area = &job->area;
  int n_stages = job->chain->n_stages;

  g_variant_get_child(body, PASS, GC_PASS_TYPE, &area->x, &area->y, &area->w, &area->h, &job->end,
                      &job->masked, &job->band_pixels, &job->keeps_result);
  if (!within(job->band_pixels, 0, MAX_BAND_PIXELS))
    return malformed("band size", error);
  if (job->end != n_stages && job->end != n_stages - 1)
    return malformed("end", error);
  if (!gc_rect_lies_in(*area, gc_chain_bounds(job->chain, job->end)))
    return malformed("size", error);

  const GcStage *measured = gc_job_measures(job);
  if ((measured && (!measured->n_counters || job->keeps_result)) ||
      (job->masked && !(measured && measured->measure_selection)))
    return malformed("measurement", error);
  return TRUE;
}

/* NULL unless the step @index names an asset of @size bytes. */
static GBytes *find_given(GVariant *steps, int index, GcAssets *received, size_t size) {
  g_autofree char *hash = NULL;

  g_variant_get_child(steps, (gsize)index, "(s@*s)", NULL, NULL, &hash);
  const GcAsset *asset = g_hash_table_lookup(received, hash);
  return asset && g_bytes_get_size(asset->bytes) == size ? asset->bytes : NULL;
}

/* Every stage that is applied must have its measurements, and one that studies its overview. */
static gboolean decode_counters(GVariant *steps, GcAssets *received, GcRequest *request,
                                GError **error) {
  GcStage *stage = request->chain->stages;

  for (int i = 0; i < request->job.end; i++, stage++) {
    GBytes *counters = find_given(steps, i, received, stage->n_counters * sizeof(guint64));

    if (!stage->step->filter->apply || (stage->n_counters && !counters))
      return malformed("counters", error);
    if (stage->n_counters)
      gc_chain_conclude(request->chain, i, counters);
  }
  if (!gc_job_measures(&request->job) || !stage->overview.n_parts)
    return TRUE;

  GBytes *pixels = find_given(steps, request->job.end, received,
                              gc_stage_overview_offset(stage, stage->overview.n_parts));
  if (!pixels || request->job.area.w != 1 || request->job.area.h != 1)
    return malformed("overview", error);
  stage->overview.pixels = g_bytes_ref(pixels);
  return TRUE;
}

GcRequest *gc_request_decode(GVariant *body, GcAssets *received, GError **error) {
  g_autoptr(GcRequest) request = g_new0(GcRequest, 1);
  g_autoptr(GVariant) steps = g_variant_get_child_value(body, STEPS);

  if (!gc_request_decode_settings(body, &request->settings, error))
    return NULL;
  if (!decode_assets(body, received, error))
    return NULL;
  if (!decode_chain(body, steps, received, request, error))
    return NULL;
  if (!decode_pass(body, &request->job, error))
    return NULL;
  if (!decode_counters(steps, received, request, error))
    return NULL;
  return g_steal_pointer(&request);
}

void gc_request_free(GcRequest *request) {
  g_clear_pointer(&request->chain, gc_chain_free);
  g_free(request);
}
