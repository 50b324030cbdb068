#include "engine/selftest/trials.h"

#include "engine/base/pixel.h"
#include "engine/filters/registry.h"
#include "engine/job/second-pictures.h"
#include "engine/tables/mask.h"

/* Neither is a multiple of any tile or block. */
enum { WIDTH = 37, HEIGHT = 35 };
/* The planner cuts this into seven bands, the last one short. So each slot is used again. */
enum { NARROW = 5, TALL = 37001 };

static const GcFormat rgb8 = {GC_U8, 3, false, false, .space = GC_SRGB};
static const GcFormat rgba8 = {GC_U8, 4, true, false, .space = GC_SRGB};
static const GcFormat grey8 = {GC_U8, 1, false, false, .space = GC_SRGB};
static const GcFormat grey_alpha8 = {GC_U8, 2, true, false, .space = GC_SRGB};
static const GcFormat grey16 = {GC_U16, 1, false, false, .space = GC_SRGB};
static const GcFormat grey_alpha16 = {GC_U16, 2, true, false, .space = GC_SRGB};
static const GcFormat grey_double = {GC_DOUBLE, 1, false, false, .space = GC_SRGB};
static const GcFormat rgb16 = {GC_U16, 3, false, false, .space = GC_SRGB};
static const GcFormat rgba16 = {GC_U16, 4, true, false, .space = GC_SRGB};
static const GcFormat rgba_float = {GC_FLOAT, 4, true, false, .space = GC_SRGB};

void gc_trials_add_each_format(GArray *trials, GcTrial trial) {
  const GcFormat *formats[] = {&rgb8, &rgba8, &grey_alpha16, &rgba_float};

  for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
    trial.format = *formats[i];
    g_array_append_val(trials, trial);
  }
}

static void add_kernels(GArray *trials) {
  const char *const for_each_format[] = {
      "desaturate",
      "color-matrix matrix='0.5 0.4 0.1; 0.3 0.55 0.1; 0.15 0.3 0.1'",
      "convolve kernel='1 2 1; 2 5 2; 1 2 3'",
      "convolve kernel='1 2 3 2 1; 2 3 4 3 2; 3 4 9 4 3; 2 3 4 3 2; 1 2 3 2 5'",
      "convolve kernel='1 2 1 3; 2 5 2 1'",
      "equalize",
      "stretch",
      "clahe tiles=2",
      "develop shadows=0.5 vibrance=0.3 vignette=0.3 grain=0.3",
      "levels gamma=1.5 saturation scale=1.2 invert opacity=0.8",
      "morphology operation=top-hat radius=2 opacity=0.5",
      "subtract-background radius=3 height=0.1",
      "resize scale=0.7 crop x=1",
      "gaussian-blur sigma=2",
      "gaussian-blur sigma=12",
      "unsharp-mask sigma=1",
      /* No pixel is so near this threshold that rounding could put it on either side. */
      "unsharp-mask sigma=1 threshold=0.001",
      "surface-blur radius=2 max-delta=1",
      "motion-blur length=5",
      "lens-blur radius=2 highlights=0.2",
      "lens-blur radius=3 map={selection}",
      "blur-background radius=3",
      "deconvolve sigma=0.6 iterations=2",
      "watermark",
      "upscale",
      "deconvolve kernel='1 2 1; 2 5 2; 1 2 3' iterations=2",
  };
  const struct {
    const char *recipe;
    const GcFormat *format;
  } for_one_format[] = {
      {"lens-blur radius=12", &rgb8},
      {"lens-blur radius=12", &rgba8},
      {"lens-blur radius=17 highlights=0.5", &rgb8},
      {"motion-blur length=20 angle=65", &rgb8},
      {"motion-blur kind=spin", &rgba8},
      {"motion-blur kind=zoom", &rgba_float},
      {"median radius=1", &rgb8},
      {"median radius=2", &rgb8},
      {"median radius=2 shape=square", &rgba8},
      {"median radius=3", &rgba8},
      {"median radius=3 shape=square", &rgb8},
      {"median radius=1", &rgb16},
      {"median radius=2", &rgb16},
      {"median radius=2 shape=square", &rgba_float},
      {"median radius=3", &grey_alpha16},
      {"median radius=3 shape=square", &rgb16},
      {"median radius=5", &rgb8},
      {"median radius=5", &grey_alpha16},
      {"median radius=2", &grey_double},
      {"deconvolve sigma=0.25 iterations=2", &rgb8},
      {"deconvolve sigma=0.5 iterations=2", &rgb8},
      {"deconvolve sigma=1 iterations=2", &rgb8},
      {"deconvolve sigma=1.25 iterations=2", &rgb8},
      {"deconvolve sigma=1.5 iterations=2", &rgb8},
      {"deconvolve sigma=1.75 iterations=2", &rgb8},
      {"deconvolve sigma=2 iterations=2", &rgb8},
      {"convolve kernel='1 2 1' channels=r", &rgba_float},
      {"morphology radius=2", &grey_double},
      {"morphology radius=1", &grey8},
      {"morphology radius=2", &grey8},
      {"morphology radius=1", &rgb8},
      {"morphology radius=2", &rgb8},
      {"morphology radius=1", &grey16},
      {"morphology radius=2", &grey16},
      {"morphology radius=1", &rgb16},
      {"morphology radius=2", &rgb16},
      {"levels gamma=1.5 saturation scale=1.2", &rgb16},
      {"levels gamma=1.5 saturation scale=1.2", &rgba16},
      {"resize scale=0.7", &grey8},
      {"resize scale=0.7", &grey_alpha8},
      {"resize scale=0.7", &grey16},
      {"resize scale=0.7", &rgb16},
      {"resize scale=0.7", &rgba16},
      {"denoise-photo", &rgb8},
      {"denoise-photo", &rgba_float},
      {"desaturate", &rgb16},
      {"desaturate", &rgba16},
      {"denoise patch=1 search=3 chroma=0.1", &rgb8},
      {"denoise patch=1 search=3 chroma=0.1", &rgba_float},
      {"denoise patch=3 search=3 strength=0.1", &rgb8},
      {"denoise patch=5 search=3 strength=0.1", &rgb8},
      {"denoise patch=7 search=3 strength=0.1", &rgb8},
      {"denoise patch=7 search=3 strength=0.1", &rgba8},
      {"denoise patch=9 search=3 strength=0.1", &rgb8},
      {"denoise patch=11 search=3 strength=0.1", &rgb8},
      {"denoise patch=13 search=3 strength=0.1", &rgb8},
      {"denoise patch=15 search=3 strength=0.1", &rgb8},
  };
  const char *const on_samples[] = {
      "convolve kernel='1 2 1; 2 5 2; 1 2 3' space=stored",
      "convolve kernel='1 2 3 2 1; 2 3 4 3 2; 3 4 9 4 3; 2 3 4 3 2; 1 2 3 2 5' space=stored"};
  const GcFormat *const opaque[] = {&grey8, &rgb8, &grey16, &rgb16};
  const GcTrial small = {.kind = GC_TRIAL_KERNELS, .width = WIDTH, .height = HEIGHT};

  for (size_t i = 0; i < G_N_ELEMENTS(for_each_format); i++) {
    GcTrial trial = small;

    trial.recipe = for_each_format[i];
    gc_trials_add_each_format(trials, trial);
  }
  for (size_t i = 0; i < G_N_ELEMENTS(on_samples) * G_N_ELEMENTS(opaque); i++) {
    GcTrial trial = small;

    trial.recipe = on_samples[i / G_N_ELEMENTS(opaque)];
    trial.format = *opaque[i % G_N_ELEMENTS(opaque)];
    g_array_append_val(trials, trial);
  }
  for (size_t i = 0; i < G_N_ELEMENTS(for_one_format); i++) {
    GcTrial trial = small;

    trial.recipe = for_one_format[i].recipe;
    trial.format = *for_one_format[i].format;
    g_array_append_val(trials, trial);
  }
}

GArray *gc_trials_list(void) {
  const GcTrial others[] = {
      /* The window's weight needs 64 bits, and its count 32. */
      {GC_TRIAL_KERNELS, "median radius=128", .format = grey_alpha16, .width = 3, .height = 2},
      {GC_TRIAL_KERNELS, "median radius=128", .format = rgb8, .width = 3, .height = 2},
      {GC_TRIAL_KERNELS, "remove-object grow=0", .format = rgb8, .width = 48, .height = 48},
      {GC_TRIAL_KERNELS, "invert", .format = grey8, .width = WIDTH, .height = HEIGHT},
      {GC_TRIAL_KERNELS, "invert", .format = grey_alpha8, .width = WIDTH, .height = HEIGHT},
      {GC_TRIAL_KERNELS, .bins = 256, .format = rgb8, .width = WIDTH, .height = HEIGHT},
      {GC_TRIAL_KERNELS, .bins = 256, .format = rgba8, .width = WIDTH, .height = HEIGHT},
      {GC_TRIAL_KERNELS, .bins = 100, .format = rgb8, .width = WIDTH, .height = HEIGHT},
      {GC_TRIAL_KERNELS, .bins = 100, .format = rgba8, .width = WIDTH, .height = HEIGHT},
      /* Rows without padding have a kernel of their own. */
      {GC_TRIAL_KERNELS, .bins = 256, .format = rgba16, .width = 64, .height = HEIGHT},
      {GC_TRIAL_BANDS, "convolve kernel='1 2 1; 2 5 2; 1 2 3'", .format = rgb8, .width = NARROW,
       .height = TALL},
      {GC_TRIAL_SELECTION, .bins = 256, .format = rgba8, .width = NARROW, .height = TALL},
      {GC_TRIAL_KEPT_LAYER, "stretch convolve kernel='1; 2; 4'", .format = rgba8, .width = NARROW,
       .height = TALL},
      {GC_TRIAL_CANCEL, "convolve kernel='4; 2; 1'", .format = grey_alpha16, .width = NARROW,
       .height = TALL},
  };
  GArray *trials = g_array_new(FALSE, FALSE, sizeof(GcTrial));

  add_kernels(trials);
  return g_array_append_vals(trials, others, G_N_ELEMENTS(others));
}

/* A hole that is thick enough for every part of the search, or else a slope. */
static GcAsset *make_mask(const GcParam *param, G_GNUC_UNUSED const char *path, gconstpointer data,
                          G_GNUC_UNUSED GError **error) {
  const GcTrial *trial = data;
  const int n = trial->width * trial->height;
  guint8 *levels = g_malloc((gsize)n);

  for (int i = 0; i < n; i++)
    levels[i] = (guint8)(g_str_equal(param->name, "mask")
                             ? G_MAXUINT8 * (i % trial->width < 26 && i / trial->width < 26)
                             : i % trial->width * G_MAXUINT8 / (trial->width - 1));
  return gc_mask_new(trial->width, trial->height, levels);
}

/* Its mark is in no file, so it cannot be written as text. */
static GcRecipe *make_watermark(void) {
  static const guint8 pixels[] = {255, 0, 0, 255, 0, 255, 0, 128, 0, 0, 255, 200, 90, 90, 90, 30};
  g_autoptr(GcAsset) mark =
      gc_asset_new((GcShape){2, 2, 1}, g_bytes_new_static(pixels, sizeof pixels));
  GcStep *step = gc_step_new(gc_filter_find("watermark"));
  GcRecipe *recipe = gc_recipe_new();

  gc_step_set_asset(step, gc_filter_find_param(step->filter, "file"), mark, NULL);
  g_ptr_array_add(recipe, step);
  return recipe;
}

GcRecipe *gc_trial_recipe_new(const GcTrial *trial, GError **error) {
  if (g_str_equal(trial->recipe, "watermark"))
    return make_watermark();

  g_autoptr(GcRecipe) recipe = gc_recipe_parse(trial->recipe, error);

  return recipe ? gc_recipe_bind(recipe, make_mask, trial, error) : NULL;
}

/* Stripes of five strengths, from none to full. */
static gboolean read_mask(G_GNUC_UNUSED GcSource *source, GcRect rect, void *pixels, size_t pitch,
                          G_GNUC_UNUSED GError **error) {
  for (int y = 0; y < rect.h; y++) {
    float *row = (float *)((char *)pixels + (size_t)y * pitch);

    for (int x = 0; x < rect.w; x++)
      row[x] = (float)((rect.x + x + (rect.y + y) / 7) % 5) / 4;
  }
  return TRUE;
}

GcSource *gc_trial_source_new(const GcTrial *trial) {
  const GcFormat *format = &trial->format;
  int width = trial->width, height = trial->height;
  size_t n_pixels = (size_t)width * (size_t)height;
  GcSource *source = g_malloc(sizeof *source + n_pixels * gc_pixel_bytes(format));
  guint8 *pixels = (guint8 *)(source + 1);
  g_autoptr(GRand) random = g_rand_new_with_seed(1);

  for (size_t i = 0; i < n_pixels; i++) {
    int x = (int)(i % (size_t)width), y = (int)(i / (size_t)width);
    GcVec p = gc_vec((float)x / (float)width, (float)y / (float)height,
                     (float)((x / 40 + y / 40) % 2), 1) *
              0.7f;

    for (int c = 0; c < 4; c++)
      p[c] += (float)g_rand_double_range(random, 0.05, 0.3);
    gc_store(format, pixels + i * gc_pixel_bytes(format), p);
  }
  gc_memory_source_init(source, format, width, height, pixels);
  if (trial->kind == GC_TRIAL_SELECTION) {
    source->read_mask = read_mask;
    source->selection = (GcRect){1, 3, width - 1, height - 5};
  }
  return source;
}
