#include "engine/selftest/selftest.h"

#include "engine/base/error.h"
#include "engine/base/pixel.h"
#include "engine/job/result-size.h"
#include "engine/selftest/trials.h"
#include "engine/settings/memory-mode.h"

#include <glib/gi18n-lib.h>

/* The examples' picture. Neither side is a multiple of any tile or block. */
enum { WIDTH = 333, HEIGHT = 517 };

/* One line of the report. */
typedef struct {
  const char *name;
  GArray *trials;
} Check;

typedef struct {
  GcEngine *cpu, *gpu;
  gboolean agree;
} Comparison;

static void clear_check(gpointer check) {
  g_array_unref(((Check *)check)->trials);
}

static GArray *add_check(GArray *checks, const char *name) {
  Check check = {name, g_array_new(FALSE, FALSE, sizeof(GcTrial))};

  g_array_append_val(checks, check);
  return check.trials;
}

static GArray *list_checks(gboolean with_examples) {
  const char *const names[GC_N_TRIAL_KINDS] = {[GC_TRIAL_KERNELS] = _("the CUDA kernels"),
                                               [GC_TRIAL_BANDS] = _("many bands"),
                                               [GC_TRIAL_SELECTION] = _("a selection"),
                                               [GC_TRIAL_KEPT_LAYER] = _("a kept layer"),
                                               [GC_TRIAL_CANCEL] = _("a cancel")};
  GArray *checks = g_array_new(FALSE, FALSE, sizeof(Check));
  g_autoptr(GArray) trials = gc_trials_list();

  g_array_set_clear_func(checks, clear_check);
  if (with_examples) {
    for (const GcFilter *const *filter = gc_filters; *filter; filter++)
      if (!gc_filter_needs_file(*filter))
        gc_trials_add_each_format(
            add_check(checks, (*filter)->name),
            (GcTrial){.recipe = (*filter)->example, .width = WIDTH, .height = HEIGHT});
    gc_trials_add_each_format(add_check(checks, gc_histogram_filter.name),
                              (GcTrial){.bins = 1000, .width = WIDTH, .height = HEIGHT});
  }
  for (GcTrialKind kind = 0; kind < GC_N_TRIAL_KINDS; kind++) {
    GArray *of_kind = add_check(checks, names[kind]);

    for (guint i = 0; i < trials->len; i++)
      if (g_array_index(trials, GcTrial, i).kind == kind)
        g_array_append_val(of_kind, g_array_index(trials, GcTrial, i));
  }
  return checks;
}

static guint8 *filter_picture(GcEngine *engine, GcSource *source, const GcRecipe *recipe,
                              const GcProgress *progress, GError **error) {
  GcRect all = {0, 0, source->width, source->height};

  gc_recipe_result_size(recipe, &all.w, &all.h, NULL);

  g_autofree guint8 *pixels =
      g_malloc0_n((gsize)all.w * (gsize)all.h, gc_pixel_bytes(&source->format));
  GcMemorySink sink;

  gc_memory_sink_init(&sink, &source->format, all, pixels);
  if (!gc_engine_apply(engine, recipe, source, all, &sink.sink, progress, error))
    return NULL;
  return g_steal_pointer(&pixels);
}

static gboolean until_first_band(double fraction, G_GNUC_UNUSED gpointer data) {
  return fraction == 0;
}

static gboolean cancel_job(Comparison *self, GcSource *source, const GcRecipe *recipe,
                           GError **error) {
  g_autoptr(GError) cause = NULL;
  g_autofree guint8 *pixels =
      filter_picture(self->gpu, source, recipe, &(GcProgress){until_first_band, NULL}, &cause);

  if (pixels) {
    self->agree = FALSE;
  } else if (!g_error_matches(cause, GC_ERROR, GC_ERROR_CANCELLED)) {
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
  }
  return TRUE;
}

/* Each back end may be off by the documented bound, so they may differ by twice that. A network
 * may differ by a level of 8 bits at any depth. */
static gboolean compare_pixels(Comparison *self, const GcTrial *trial, GcSource *source,
                               GError **error) {
  GcType type = trial->format.type;
  float bound = type == GC_U8 ? 1.5f / 255 : type == GC_U16 ? 4.5f / 65535 : 2e-5f;
  int width = trial->width, height = trial->height;
  g_autoptr(GcRecipe) recipe = gc_trial_recipe_new(trial, error);

  if (!recipe || !gc_recipe_result_size(recipe, &width, &height, error))
    return FALSE;
  if (((const GcStep *)recipe->pdata[0])->filter->has_network)
    bound = 1.5f / 255;
  size_t n_samples = (size_t)width * (size_t)height * (size_t)trial->format.channels;
  if (trial->kind == GC_TRIAL_CANCEL && !cancel_job(self, source, recipe, error))
    return FALSE;
  g_autofree guint8 *gpu = filter_picture(self->gpu, source, recipe, NULL, error);
  g_autofree guint8 *cpu = gpu ? filter_picture(self->cpu, source, recipe, NULL, error) : NULL;

  for (size_t i = 0; cpu && i < n_samples; i++)
    if (!(fabsf(gc_load_sample(type, cpu, i) - gc_load_sample(type, gpu, i)) <= bound))
      self->agree = FALSE;
  return cpu != NULL;
}

static gboolean compare_histograms(Comparison *self, const GcTrial *trial, GcSource *source,
                                   GError **error) {
  g_autoptr(GcHistogram) gpu = gc_engine_histogram(self->gpu, source, trial->bins, NULL, error);
  g_autoptr(GcHistogram) cpu =
      gpu ? gc_engine_histogram(self->cpu, source, trial->bins, NULL, error) : NULL;

  for (int c = 0; cpu && c < GC_N_CHANNELS; c++)
    for (int bin = 0; bin < cpu->bins; bin++)
      self->agree &= cpu->channels[c].counts[bin] == gpu->channels[c].counts[bin];
  return cpu != NULL;
}

static gboolean compare(Comparison *self, const Check *check, GError **error) {
  for (guint i = 0; i < check->trials->len; i++) {
    const GcTrial *trial = &g_array_index(check->trials, GcTrial, i);
    g_autofree GcSource *source = gc_trial_source_new(trial);

    if (!(trial->recipe ? compare_pixels : compare_histograms)(self, trial, source, error))
      return FALSE;
  }
  return TRUE;
}

/* Returns the report's line. A check fails if the engine left the unified mode during it. */
static char *run_check(const Check *check, GcEngine *gpu, gboolean *passed, GError **error) {
  g_autoptr(GcEngine) cpu = gc_engine_new(&(GcSettings){.backend = GC_BACKEND_CPU}, NULL, 0);
  const char *mode = gc_memory_names[gc_engine_settings(gpu)->memory];
  Comparison comparison = {.cpu = cpu, .gpu = gpu, .agree = TRUE};

  if (!compare(&comparison, check, error))
    return NULL;
  g_autoptr(GcStatus) status = gc_engine_status(gpu);
  const char *outcome = comparison.agree ? _("agrees with the CPU") : _("DIFFERS from the CPU");

  *passed = comparison.agree;
  if (!g_str_equal(status->memory, mode)) {
    *passed = FALSE;
    outcome = status->cuda ? status->memory_reason : status->reason;
  }
  return g_strdup_printf("%s, %s: %s", check->name, mode, outcome);
}

static gboolean run_checks(gboolean with_examples, const char *worker_path, GPid owner,
                           GcSelftestReport report, gpointer data, GError **error) {
  GcSettings wanted = {.memory = gc_memory_mode_is_held_explicit() ? GC_MEMORY_EXPLICIT
                                                                   : GC_MEMORY_UNIFIED};
  g_autoptr(GcEngine) probe = gc_engine_new(&wanted, worker_path, owner);
  g_autoptr(GcStatus) status = gc_engine_status(probe);

  if (!status->cuda)
    return gc_fail(error, GC_ERROR_UNAVAILABLE, "%s", status->reason);

  g_autoptr(GArray) checks = list_checks(with_examples);
  int n_checks = (int)checks->len, failures = 0;
  int n_unified = g_str_equal(status->memory, gc_memory_names[GC_MEMORY_UNIFIED]) ? n_checks : 0;
  int n_lines = n_unified + n_checks;

  for (int i = 0; i < n_lines; i++) {
    GcSettings settings = {.backend = GC_BACKEND_CUDA,
                           .memory = i < n_unified ? GC_MEMORY_UNIFIED : GC_MEMORY_EXPLICIT};
    g_autoptr(GcEngine) gpu = gc_engine_new(&settings, worker_path, owner);
    gboolean passed = FALSE;
    g_autofree char *line =
        run_check(&g_array_index(checks, Check, i % n_checks), gpu, &passed, error);

    if (!line)
      return FALSE;
    failures += !passed;
    if (!report(line, (i + 1.0) / n_lines, data))
      return gc_fail(error, GC_ERROR_CANCELLED, _("Cancelled"));
  }
  if (failures)
    return gc_fail(error, GC_ERROR_FAILED, _("%d of %d checks failed"), failures, n_lines);
  return TRUE;
}

gboolean gc_selftest(const char *worker_path, GPid owner, GcSelftestReport report, gpointer data,
                     GError **error) {
  return run_checks(TRUE, worker_path, owner, report, data, error);
}

gboolean gc_selftest_trials(const char *worker_path, GPid owner, GcSelftestReport report,
                            gpointer data, GError **error) {
  return run_checks(FALSE, worker_path, owner, report, data, error);
}
