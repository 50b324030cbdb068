#include "plugin/common/host.h"

#include "engine/base/error.h"
#include "engine/base/profile.h"
#include "engine/base/timing.h"
#include "plugin/common/drawable.h"
#include "plugin/common/image-pictures.h"
#include "plugin/common/item.h"
#include "plugin/common/layer-copy.h"
#include "plugin/common/selection.h"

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

GcProgress gc_host_progress_start(const char *title, gint64 *last_report) {
  *last_report = g_get_monotonic_time();
  gimp_progress_init(title);
  return (GcProgress){report_progress, last_report};
}

void gc_host_progress_end(const GcEngine *engine) {
  gimp_progress_end();
  report_fallback(engine);
}

static gboolean render_with_alpha(GcObject item, const GcRecipe *recipe, const char *title,
                                  GError **error) {
  GcObject image = gimp_item_get_image(item);

  if (!gimp_item_is_layer(item))
    return gc_fail(error, GC_ERROR_INPUT, _("Only a layer can be made transparent."));
  gimp_image_undo_group_start(image);
  gimp_layer_add_alpha(item);

  const gboolean done = gc_host_render(item, item, recipe, title, error);

  if (!done && gc_item_is_in_image(item))
    gimp_layer_flatten(item);
  gimp_image_undo_group_end(image);
  return done;
}

gboolean gc_host_apply(GcObject item, const GcRecipe *recipe, const char *title, GError **error) {
  g_autoptr(GcRecipe) bound = gc_item_check_usable(item, TRUE, error)
                                  ? gc_recipe_bind_image(recipe, item, NULL, error)
                                  : NULL;

  if (bound && gc_recipe_adds_alpha(bound) && !gimp_drawable_has_alpha(item))
    return render_with_alpha(item, bound, title, error);
  return bound && gc_host_render(item, item, bound, title, error);
}

/* Where the selection is a second picture, the recipe itself says what to write. */
static gboolean lift_selection(GcObject item, GcSource *source, GcEngine *engine,
                               const GcRecipe *recipe, GError **error) {
  g_autoptr(GcRenderer) renderer = gc_renderer_new(engine, recipe, source, error);

  if (renderer)
    source->selection = gc_selection_fit(item, gc_renderer_changes(renderer));
  return renderer != NULL;
}

gboolean gc_host_render(GcObject from, GcObject to, const GcRecipe *recipe, const char *title,
                        GError **error) {
  g_autoptr(GcDrawable) drawable = gc_drawable_open(to, TRUE, error);
  g_autoptr(GcDrawable) other =
      drawable && from != to ? gc_drawable_open(from, FALSE, error) : NULL;
  GcDrawable *input = from != to ? other : drawable;
  g_autoptr(GcEngine) engine = input ? gc_host_engine(error) : NULL;
  const gboolean is_free = gc_recipe_reads_selection(recipe);
  gint64 since = 0;

  if (!engine ||
      (is_free && !lift_selection(to, gc_drawable_source(drawable), engine, recipe, error)))
    return FALSE;
  if (gc_drawable_source(drawable)->selection.w == 0)
    return TRUE;

  const GcProgress progress = gc_host_progress_start(title, &since);
  gboolean done = gc_drawable_filter(input, drawable, engine, recipe, &progress, error);

  since = g_get_monotonic_time();
  done = done && (is_free ? gc_drawable_merge_past_selection(drawable, to, error)
                          : gc_drawable_merge(drawable, error));
  gc_timing_add(GC_PHASE_MERGE, since);
  gc_host_progress_end(engine);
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
  gint64 since = 0;

  if (!engine)
    return NULL;

  const GcProgress progress = gc_host_progress_start(_("Histogram"), &since);
  GcHistogram *histogram =
      gc_engine_bin(engine, gc_drawable_source(drawable), binning, &progress, error);

  gc_host_progress_end(engine);
  return histogram;
}
