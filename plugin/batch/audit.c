#include "plugin/batch/audit.h"

#include "batch/pool/direct-route.h"
#include "batch/server/protocol.h"
#include "engine/base/error.h"
#include "plugin/common/host.h"

#include <glib/gi18n-lib.h>
#include <math.h>

/* Two right decoders of a lossy format differ by less than this on average. */
#define READ_TOLERANCE (1.5 / 255)
/* A lossy encoder moves the average by less than this. */
#define WRITE_TOLERANCE (4.0 / 255)

static GVariant *ask(const char *command, const char *input, const char *result, const char *mode,
                     const char *steps, GError **error) {
  g_autofree char *program = gc_host_program_file(GC_DIRECT_PROGRAM), *printed = NULL;
  const char *argv[] = {program, command, input, result, mode, steps, NULL};

  if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &printed,
                    NULL, NULL, error))
    return NULL;

  g_autoptr(GVariant) answer = g_variant_parse(G_VARIANT_TYPE_VARDICT, printed, NULL, NULL, NULL);

  if (!answer)
    gc_fail(error, GC_ERROR_FAILED, _(gc_direct_route.crashed), _("loading"));
  else if (*gc_protocol_text(answer, "error"))
    gc_fail(error, GC_ERROR_FAILED, "%s", gc_protocol_text(answer, "error"));
  else
    return g_steal_pointer(&answer);
  return NULL;
}

gboolean gc_audit_input(const char *path, GcAudit *audit, GError **error) {
  g_autoptr(GVariant) answer = ask("inspect", path, NULL, NULL, NULL, error);

  if (!answer)
    return FALSE;

  g_autoptr(GVariant) means = g_variant_lookup_value(answer, "means", G_VARIANT_TYPE("ad"));

  *audit = (GcAudit){.format = gc_file_format_find(gc_protocol_text(answer, "extension")),
                     .pages = gc_protocol_number(answer, "pages"),
                     .lossless = gc_protocol_number(answer, "lossless"),
                     .opaque = gc_protocol_number(answer, "opaque"),
                     .turned_alike = gc_protocol_number(answer, "turned-alike")};
  for (gsize c = 0; means && c < MIN(g_variant_n_children(means), GC_N_CHANNELS); c++)
    g_variant_get_child(means, c, "d", &audit->means[c]);
  return TRUE;
}

static gboolean has_means(const GcAudit *audit, const GcHistogram *histogram, double tolerance) {
  for (int c = GC_CHANNEL_RED; c <= GC_CHANNEL_ALPHA; c++)
    if (fabs(histogram->channels[c].stats.mean - audit->means[c]) > tolerance)
      return FALSE;
  return TRUE;
}

gboolean gc_audit_saved(const char *result, const GcHistogram *histogram, GcNotes *notes,
                        GError **error) {
  GcAudit audit;

  if (!gc_audit_input(result, &audit, error)) {
    g_prefix_error(error, _("The result cannot be read back: "));
    return FALSE;
  }
  if (audit.format && !has_means(&audit, histogram, WRITE_TOLERANCE))
    gc_note(notes, GC_NOTE_LOSS, _("GIMP changed its colors in saving it"));
  return TRUE;
}

gboolean gc_audit_loaded(const GcAudit *audit, int pages, const GcHistogram *histogram,
                         GError **error) {
  if (pages < audit->pages)
    return gc_fail(error, GC_ERROR_FAILED,
                   _("GIMP reads only %d of its %d pictures. Take the direct route, with --format "
                     "tif for example."),
                   pages, audit->pages);
  if (!audit->turned_alike || !has_means(audit, histogram, READ_TOLERANCE))
    return gc_fail(error, GC_ERROR_FAILED,
                   _("GIMP misreads its pixels. Take the direct route, with --format tif for "
                     "example."));
  return TRUE;
}

gboolean gc_audit_result(const char *input, const char *result, const GcRecipe *recipe,
                         const GcDelivery *delivery, GcNotes *notes, gboolean *compared,
                         GError **error) {
  g_autofree char *wishes = gc_delivery_to_text(delivery);
  g_autoptr(GcRecipe) geometry = gc_recipe_geometry(recipe);
  g_autofree char *steps = gc_recipe_to_text(geometry, GC_RECIPE_BRIEF);
  g_autoptr(GVariant) answer = ask("compare", input, result, wishes, steps, error);
  g_autofree const char **texts = NULL;

  if (!answer)
    return FALSE;
  *compared = g_variant_lookup(answer, "notes", "^a&s", &texts);
  for (const char **text = texts; text && *text; text++)
    gc_note(notes,
            g_str_equal(*text, gc_protocol_text(answer, "loss")) ? GC_NOTE_LOSS : GC_NOTE_CHANGE,
            "%s", *text);
  return TRUE;
}
