#include "icc/recurve.h"

#include "engine/base/pixel.h"
#include "icc/profiles.h"

enum { STEPS = 4096 };

struct GcRecurved {
  GcSource source;
  GcSink sink;
  GcSource *stored;
  GcSink *stored_sink;
  GcFormat result, stored_result;
  float curves[3][STEPS + 1]; /* from stored values to the engine's; each rises strictly */
};

/* Beyond 0 and 1, each curve goes on with a slope of 1. */
static float apply_curve(const float *curve, float stored) {
  if (!(stored > 0 && stored < 1))
    return stored >= 1 ? curve[STEPS] + (stored - 1) : curve[0] + stored;

  const int step = (int)(stored * STEPS);

  return curve[step] + (stored * STEPS - (float)step) * (curve[step + 1] - curve[step]);
}

static float invert_curve(const float *curve, float value) {
  int step = 0;

  if (!(value > curve[0] && value < curve[STEPS]))
    return value >= curve[STEPS] ? 1 + (value - curve[STEPS]) : value - curve[0];
  for (int stride = STEPS / 2; stride > 0; stride /= 2)
    step += curve[step + stride] <= value ? stride : 0;
  return ((float)step + (value - curve[step]) / (curve[step + 1] - curve[step])) / STEPS;
}

static void convert_row(const GcRecurved *self, float (*convert)(const float *, float),
                        const GcFormat *in, const char *from, const GcFormat *out, char *to,
                        int n) {
  for (int x = 0; x < n; x++, from += gc_pixel_bytes(in), to += gc_pixel_bytes(out)) {
    GcVec pixel = gc_load(in, from);

    for (int c = 0; c < 3; c++)
      pixel[c] = convert(self->curves[c], pixel[c]);
    gc_store(out, to, pixel);
  }
}

static gboolean read_pixels(GcSource *source, GcRect rect, void *pixels, size_t pitch,
                            GError **error) {
  const GcRecurved *self = (const GcRecurved *)source;
  const size_t row_bytes = gc_pixel_bytes(&self->stored->format) * (size_t)rect.w;
  g_autofree char *stored = g_malloc_n((gsize)rect.h, row_bytes);

  if (!self->stored->read(self->stored, rect, stored, row_bytes, error))
    return FALSE;
  for (size_t y = 0; y < (size_t)rect.h; y++)
    convert_row(self, apply_curve, &self->stored->format, stored + y * row_bytes, &source->format,
                (char *)pixels + y * pitch, rect.w);
  return TRUE;
}

static gboolean read_mask(GcSource *source, GcRect rect, void *pixels, size_t pitch,
                          GError **error) {
  GcSource *stored = ((const GcRecurved *)source)->stored;

  return stored->read_mask(stored, rect, pixels, pitch, error);
}

static gboolean write_pixels(GcSink *sink, GcRect rect, const void *pixels, size_t pitch,
                             GError **error) {
  const GcRecurved *self = (const GcRecurved *)((char *)sink - G_STRUCT_OFFSET(GcRecurved, sink));
  const size_t row_bytes = gc_pixel_bytes(&self->stored_result) * (size_t)rect.w;
  g_autofree char *stored = g_malloc_n((gsize)rect.h, row_bytes);

  for (size_t y = 0; y < (size_t)rect.h; y++)
    convert_row(self, invert_curve, &self->result, (const char *)pixels + y * pitch,
                &self->stored_result, stored + y * row_bytes, rect.w);
  return self->stored_sink->write(self->stored_sink, rect, stored, row_bytes, error);
}

static void sample_curves(GcRecurved *self, GBytes *profile) {
  g_autofree GcLight *light = gc_profile_sample_curves(profile, STEPS);

  for (int c = 0; c < 3; c++)
    for (int i = 0; i <= STEPS; i++) {
      const float value = gc_encode(&self->source.format.space, (float)light[i][c]);
      const float least = i > 0 ? self->curves[c][i - 1] * (1 + 1e-5f) + 1e-9f : 0;

      self->curves[c][i] = value > least ? value : least;
    }
}

static gboolean works_in_linear(const GcRecipe *recipe) {
  for (guint i = 0; recipe && i < recipe->len; i++)
    if (gc_step_works_in_linear(recipe->pdata[i], FALSE))
      return TRUE;
  return FALSE;
}

GcRecurved *gc_recurved_new(GcSource *stored, GBytes *profile, const GcRecipe *recipe) {
  const GcColorSpace srgb = GC_SRGB;
  GcFormat format = stored->format;

  if (!works_in_linear(recipe) || gc_profile_describe(profile, &format))
    return NULL;

  GcRecurved *self = g_new(GcRecurved, 1);

  format.levels = (float)gc_format_levels(&format);
  format.type = GC_FLOAT;
  format.space = GC_COLOR_SPACE(srgb.gamma, srgb.offset, srgb.slope, srgb.knee,
                                format.space.luma[0], format.space.luma[1], format.space.luma[2]);
  memcpy(format.space.gamut, stored->format.space.gamut, sizeof format.space.gamut);
  self->source = (GcSource){.format = format,
                            .width = stored->width,
                            .height = stored->height,
                            .selection = stored->selection,
                            .generation = gc_generation_new(),
                            .stack = stored->stack,
                            .read = read_pixels,
                            .read_mask = stored->read_mask ? read_mask : NULL};
  self->sink = (GcSink){.write = write_pixels};
  self->stored = stored;
  self->result = gc_recipe_result_format(recipe, &format);
  self->stored_result = gc_recipe_result_format(recipe, &stored->format);
  sample_curves(self, profile);
  return self;
}

void gc_recurved_free(GcRecurved *recurved) {
  g_free(recurved);
}

GcSource *gc_recurved_source(GcRecurved *recurved, GcSource *stored) {
  return recurved ? &recurved->source : stored;
}

GcSink *gc_recurved_sink(GcRecurved *recurved, GcSink *stored) {
  if (!recurved)
    return stored;
  recurved->stored_sink = stored;
  return &recurved->sink;
}
