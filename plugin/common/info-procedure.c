/* plug-in-cuda-info: what will do the work, and why. */
#include "engine/base/error.h"
#include "plugin/common/host.h"
#include "plugin/common/procedure.h"
#include "plugin/common/windows.h"

#include <glib/gi18n-lib.h>

/* Scripts split the result into lines, so a value may not hold a line break. */
static void add_line(GString *text, const char *key, const char *value) {
  g_autofree char *line = g_strdelimit(g_strdup(value), "\r\n", ' ');

  g_string_append_printf(text, "%s: %s\n", key, line);
}

static char *describe(const GcStatus *status) {
  GString *text = g_string_new(NULL);

  add_line(text, "backend", status->cuda ? "cuda" : "cpu");
  add_line(text, "device", status->device);
  add_line(text, "driver", status->driver);
  add_line(text, "memory", status->memory);
  add_line(text, "modes", status->modes);
  g_string_append_printf(text, "total-mb: %" G_GUINT64_FORMAT "\nfree-mb: %" G_GUINT64_FORMAT "\n",
                         status->total_mb, status->free_mb);
  add_line(text, "reason", status->reason);
  add_line(text, "advice", status->advice);
  add_line(text, "version", PACKAGE_VERSION);
  add_line(text, "memory-reason", status->memory_reason);
  return g_string_free(text, FALSE);
}

static gboolean run(const GcCall *call, GError **error) {
  if (call->mode == GIMP_RUN_INTERACTIVE && !call->windows->status_window())
    return gc_fail(error, GC_ERROR_CANCELLED, _("Cancelled"));

  g_autoptr(GcEngine) engine = gc_host_engine(error);

  if (!engine)
    return FALSE;

  g_autoptr(GcStatus) status = gc_engine_status(engine);

  call->results[0].text = describe(status);
  return TRUE;
}

static const GcField results[] = {
    {.type = GC_FIELD_STRING, .name = "info", .help = "Lines of the form \"key: value\""},
};

const GcProcedure gc_info_procedure = {
    .name = "info",
    .label = N_("G_PU Status..."),
    .category = GC_CATEGORY_TECHNICAL,
    .blurb = N_("Show whether the GPU is in use, test it and choose how it is used"),
    .help = "Returns the keys backend (cuda or cpu), device, driver, memory (unified, explicit or "
            "host), modes (the memory modes that were built), total-mb, free-mb, reason (why the "
            "GPU is not in use), advice, version and memory-reason (why that is the mode).",
    .has_dialog = TRUE,
    .results = results,
    .n_results = G_N_ELEMENTS(results),
    .run = run,
};
