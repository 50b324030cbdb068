/* plug-in-cuda-histogram and plug-in-cuda-histogram-export. */
#include "engine/base/error.h"
#include "plot/export.h"
#include "plugin/common/host.h"
#include "plugin/common/procedure.h"
#include "plugin/common/windows.h"

#include <glib/gi18n-lib.h>

enum { ARG_BINS, ARG_FILENAME };
enum { N_STATS = 6 };

static void set_results(GcFieldValue *results, const GcHistogram *histogram) {
  size_t bins = histogram->bins;
  double *counts = g_malloc_n(GC_N_CHANNELS * bins, sizeof *counts);
  double *stats = g_malloc_n(GC_N_CHANNELS * N_STATS, sizeof *stats);

  for (size_t c = 0; c < GC_N_CHANNELS; c++) {
    const GcStats *s = &histogram->channels[c].stats;
    const double row[N_STATS] = {s->weight, s->mean, s->deviation, s->median, s->min, s->max};

    memcpy(counts + c * bins, histogram->channels[c].counts, bins * sizeof *counts);
    memcpy(stats + c * N_STATS, row, sizeof row);
  }
  results[0] = (GcFieldValue){.floats = counts, .count = GC_N_CHANNELS * histogram->bins};
  results[1] = (GcFieldValue){.floats = stats, .count = GC_N_CHANNELS * N_STATS};
}

static GcHistogram *get_histogram(const GcCall *call, GError **error) {
  if (call->mode == GIMP_RUN_NONINTERACTIVE)
    return gc_host_histogram(call->drawables.items[0], (int)call->args[ARG_BINS].number, error);

  g_autoptr(GcHistogramState) state = gc_histogram_state_load();

  if (call->mode == GIMP_RUN_WITH_LAST_VALS)
    return gc_host_histogram(call->drawables.items[0], state->bins, error);
  return call->windows->histogram_window(call->drawables.items[0], state, error);
}

static gboolean run_histogram(const GcCall *call, GError **error) {
  g_autoptr(GcHistogram) histogram = get_histogram(call, error);

  if (!histogram)
    return FALSE;
  set_results(call->results, histogram);
  return TRUE;
}

static gboolean export_to(const GcCall *call, int bins, const char *path, GError **error) {
  if (!gc_histogram_export_check(path, error))
    return FALSE;

  g_autoptr(GcHistogram) histogram = gc_host_histogram(call->drawables.items[0], bins, error);

  return histogram && gc_histogram_export(histogram, NULL, path, error);
}

static gboolean run_export(const GcCall *call, GError **error) {
  if (call->mode == GIMP_RUN_NONINTERACTIVE)
    return export_to(call, (int)call->args[ARG_BINS].number, call->args[ARG_FILENAME].text, error);

  g_autoptr(GcHistogramState) state = gc_histogram_state_load();

  if (call->mode == GIMP_RUN_INTERACTIVE && !call->windows->choose_histogram_file(state))
    return gc_fail(error, GC_ERROR_CANCELLED, _("Cancelled"));
  if (!state->path)
    return gc_fail(
        error, GC_ERROR_INPUT,
        _("There is no last filename: no histogram has been exported from a window yet"));
  if (!export_to(call, state->bins, state->path, error))
    return FALSE;
  if (call->mode == GIMP_RUN_INTERACTIVE)
    gc_histogram_state_save(state);
  return TRUE;
}

/* The histogram takes only the first argument. */
static const GcField args[] = {
    {.type = GC_FIELD_INT,
     .name = "bins",
     .help = "The number of bins (2 <= bins <= 65536)",
     .number = GC_HISTOGRAM_DEFAULT_BINS},
    {.type = GC_FIELD_STRING,
     .name = "filename",
     .help = "The file to write: .csv, .json, .png or .svg"},
};

static const GcField results[] = {
    {.type = GC_FIELD_FLOATS,
     .name = "counts",
     .help = "The bins of value, red, green, blue, alpha and luma",
     .count_name = "n",
     .count_help = "The number of counts: 6 * bins"},
    {.type = GC_FIELD_FLOATS,
     .name = "stats",
     .help = "For each channel: weight, mean, standard deviation, median, minimum and maximum",
     .count_name = "m",
     .count_help = "The number of statistics: 36"},
};

const GcProcedure gc_histogram_procedure = {
    .name = "histogram",
    .label = N_("_Histogram..."),
    .category = GC_CATEGORY_BASICS,
    .blurb = N_("Plot and export the histogram of the layer or selection"),
    .help = "Counts perceptual values in bins of equal width from 0 to 1. A pixel weighs selection "
            "times alpha; in the alpha channel, selection alone. The statistics are on a scale "
            "of 0 to 1 and do not depend on the number of bins.",
    .has_dialog = TRUE,
    .target = GC_ON_ONE_DRAWABLE,
    .args = args,
    .n_args = 1,
    .results = results,
    .n_results = G_N_ELEMENTS(results),
    .run = run_histogram,
};

const GcProcedure gc_histogram_export_procedure = {
    .name = "histogram-export",
    .blurb = N_("Write the histogram of the layer or selection to a file"),
    .help = "The extension chooses the format. CSV and JSON hold the counts and statistics of "
            "plug-in-cuda-histogram, and how many pixels were below 0, above 1 or not a number. "
            "PNG and SVG are plots.",
    .has_dialog = TRUE,
    .target = GC_ON_ONE_DRAWABLE,
    .args = args,
    .n_args = G_N_ELEMENTS(args),
    .run = run_export,
};
