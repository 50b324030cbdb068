#include "plugin/common/host.h"

#include "engine/base/error.h"
#include "engine/base/profile.h"
#include "engine/base/timing.h"
#include "plugin/common/drawable.h"
#include "plugin/common/item.h"
#include "plugin/common/layer-copy.h"

#include <dlfcn.h>
#include <glib/gi18n-lib.h>
#include <stdlib.h>
#include <unistd.h>

#define NOTICE_KEY "gimp-cuda-fallback-notice"

char *gc_host_program_file(const char *name) {
  g_autofree char *program = realpath(gimp_get_progname(), NULL);
  g_autofree char *folder = g_path_get_dirname(program ? program : gimp_get_progname());

  return g_build_filename(folder, name, NULL);
}

gpointer gc_host_load_windows(const char *function, GError **error) {
  g_autofree char *path = gc_host_program_file("gimp-cuda-ui.so");
  void *module = dlopen(path, RTLD_NOW);
  gpointer found = module ? dlsym(module, function) : NULL;

  if (!found)
    gc_fail(error, GC_ERROR_FAILED, "%s\n%s", dlerror(), _("Install the plug-in again."));
  return found;
}

void gc_host_bind_translations(void) {
  g_autofree char *locale = gc_host_program_file("locale");

  bindtextdomain(GETTEXT_PACKAGE, locale);
  bind_textdomain_codeset(GETTEXT_PACKAGE, "UTF-8");
}

char *gc_host_worker_path(void) {
#ifdef HAVE_CUDA
  return gc_host_program_file("gimp-cuda-worker");
#else
  return NULL;
#endif
}

GPid gc_host_owner(void) {
  return getppid();
}

char *gc_host_settings_path(void) {
  return gc_user_file(GC_SETTINGS_FILE);
}

GcEngine *gc_host_engine(GError **error) {
  g_autofree char *path = gc_host_settings_path();
  g_autofree char *worker = gc_host_worker_path();
  GcSettings settings;

  if (!gc_settings_resolve(&settings, path, error))
    return NULL;
  return gc_engine_new(&settings, worker, gc_host_owner());
}

/* Each update is a round trip to GIMP, which redraws its bar. */
static gboolean report_progress(double fraction, gpointer data) {
  gint64 *last = data, now = g_get_monotonic_time();

  if (now - *last >= 50 * G_TIME_SPAN_MILLISECOND) {
    gimp_progress_update(fraction);
    *last = now;
  }
  return TRUE;
}

/* Shows each reason once in a run of GIMP. */
static void report_fallback(const GcEngine *engine) {
  const char *reason = gc_engine_fallback_reason(engine);

  if (!reason || gc_engine_lacks_card(engine))
    return;
  g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, reason, -1);
  g_autofree char *key = g_strconcat(NOTICE_KEY "-", digest, NULL);
  g_autofree char *given = gc_get_gimp_text(key);
  if (given)
    return;
  g_autofree char *notice = g_strdup_printf(_("gimp-cuda is using the CPU: %s"), reason);
  gc_set_gimp_text(key, "");
  gimp_message(notice);
}

gboolean gc_host_apply(GcObject item, const GcRecipe *recipe, const char *title, GError **error) {
  g_autoptr(GcDrawable) drawable = gc_drawable_open(item, TRUE, error);
  g_autoptr(GcEngine) engine = drawable ? gc_host_engine(error) : NULL;
  gint64 since = g_get_monotonic_time();

  if (!engine)
    return FALSE;
  if (gc_drawable_source(drawable)->selection.w == 0)
    return TRUE;

  gimp_progress_init(title);
  gboolean done =
      gc_drawable_filter(drawable, engine, recipe, &(GcProgress){report_progress, &since}, error);
  since = g_get_monotonic_time();
  done = done && gc_drawable_merge(drawable, error);
  gc_timing_add(GC_PHASE_MERGE, since);
  gimp_progress_end();
  report_fallback(engine);
  return done;
}

GcHistogram *gc_host_histogram(GcObject item, int bins, GError **error) {
  return gc_host_bin(item, &(GcBinning){.bins = bins}, error);
}

GcHistogram *gc_host_bin(GcObject item, const GcBinning *binning, GError **error) {
  if (!gc_item_check_usable(item, FALSE, error))
    return NULL;

  g_autoptr(GcLayerCopy) copy = gc_has_live_filters(item) ? gc_layer_copy_new(item) : NULL;
  g_autoptr(GcDrawable) drawable = gc_drawable_open(copy ? copy->shown : item, FALSE, error);
  g_autoptr(GcEngine) engine = drawable ? gc_host_engine(error) : NULL;
  gint64 since = g_get_monotonic_time();

  if (!engine)
    return NULL;
  gimp_progress_init(_("Histogram"));
  GcHistogram *histogram = gc_engine_bin(engine, gc_drawable_source(drawable), binning,
                                         &(GcProgress){report_progress, &since}, error);
  gimp_progress_end();
  report_fallback(engine);
  return histogram;
}
