#include "plugin/common/histogram-state.h"

#include "engine/base/file.h"
#include "engine/base/profile.h"

#include <glib/gi18n-lib.h>

#define FILE_NAME "histogram.ini"
#define GROUP "histogram"

GcHistogramState *gc_histogram_state_load(void) {
  g_autofree char *path = gc_user_file(FILE_NAME);
  g_autoptr(GKeyFile) file = g_key_file_new();
  GcHistogramState *state = g_new0(GcHistogramState, 1);

  state->bins = GC_HISTOGRAM_DEFAULT_BINS;
  if (!g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, NULL))
    return state;

  int bins = g_key_file_get_integer(file, GROUP, "bins", NULL);
  g_autofree char *channel = g_key_file_get_string(file, GROUP, "channel", NULL);
  g_autofree char *uri = g_key_file_get_string(file, GROUP, "export", NULL);

  if (bins >= GC_HISTOGRAM_MIN_BINS && GC_HISTOGRAM_MAX_BINS % bins == 0)
    state->bins = bins;
  for (int i = 0; i < GC_N_PLOTS; i++)
    if (g_strcmp0(channel, gc_plot_name(i)) == 0)
      state->plot.channel = i;
  state->plot.logarithmic = g_key_file_get_boolean(file, GROUP, "logarithmic", NULL);
  state->path = uri ? g_filename_from_uri(uri, NULL, NULL) : NULL;
  return state;
}

void gc_histogram_state_save(const GcHistogramState *state) {
  g_autofree char *path = gc_user_file(FILE_NAME);
  g_autofree char *folder = g_path_get_dirname(path);
  /* A key file holds UTF-8, which a path need not be. */
  g_autofree char *uri = state->path ? g_filename_to_uri(state->path, NULL, NULL) : NULL;
  g_autoptr(GKeyFile) file = g_key_file_new();
  g_autoptr(GError) error = NULL;

  g_key_file_set_integer(file, GROUP, "bins", state->bins);
  g_key_file_set_string(file, GROUP, "channel", gc_plot_name(state->plot.channel));
  g_key_file_set_boolean(file, GROUP, "logarithmic", state->plot.logarithmic);
  if (uri)
    g_key_file_set_string(file, GROUP, "export", uri);
  g_mkdir_with_parents(folder, 0700);
  if (!gc_file_replace_with_keys(path, file, &error))
    g_message(_("Could not remember the histogram's settings: %s"), error->message);
}

void gc_histogram_state_free(GcHistogramState *state) {
  g_free(state->path);
  g_free(state);
}
