#include "batch/direct/audit.h"

#include "batch/direct/census.h"
#include "batch/direct/file.h"
#include "batch/direct/filter.h"
#include "batch/picture/fit.h"
#include "batch/plan/files.h"
#include "batch/pool/machine.h"
#include "batch/server/histogram-sum.h"

#include <unistd.h>

static GVariant *failure(const GError *error) {
  g_autofree char *message = gc_printable(error->message);

  return error->code == GC_ERROR_UNAVAILABLE ? g_variant_new("a{sv}", NULL)
                                             : g_variant_new_parsed("{'error': <%s>}", message);
}

static GcHistogram *measure(GcDocument *document, GError **error) {
  g_autoptr(GcEngine) engine =
      gc_engine_new(&(GcSettings){.backend = GC_BACKEND_CPU}, NULL, getpid());
  g_autoptr(GcHistogram) sum = NULL;

  if (!gc_document_check_memory(document, NULL, NULL, &(GcDelivery){0}, gc_machine_free_mb(),
                                error))
    return NULL;
  for (int i = 0; i < (int)document->pages->len; i++) {
    g_autoptr(GcPage) page = gc_document_decode(document, i, error);

    if (!page || !gc_page_fit_filters(page, error))
      return NULL;

    GcHistogram *histogram = gc_page_histogram(
        page, &GC_SRGB, engine, (GcBinning){.bins = GC_HISTOGRAM_MIN_BINS}, NULL, error);

    if (!histogram)
      return NULL;
    gc_histogram_accumulate(&sum, histogram);
  }
  return g_steal_pointer(&sum);
}

static gboolean turns_pages_alike(const GcDocument *document) {
  for (int i = 1; i < (int)document->pages->len; i++)
    if (gc_document_page(document, i)->orientation != gc_document_page(document, 0)->orientation)
      return FALSE;
  return TRUE;
}

GVariant *gc_audit_inspect(const char *path) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GcDocument) document = gc_document_open(path, &error);
  g_autoptr(GcHistogram) histogram = document ? measure(document, &error) : NULL;
  double means[GC_N_CHANNELS];

  if (!histogram)
    return failure(error);
  for (int c = 0; c < GC_N_CHANNELS; c++)
    means[c] = histogram->channels[c].stats.mean;
  return g_variant_new_parsed(
      "{'extension': <%s>, 'pages': <%i>, 'lossless': <%b>, 'opaque': <%b>,"
      " 'turned-alike': <%b>, 'means': <%@ad>}",
      document->format->extension, (int)document->pages->len, document->lossless,
      document->pages->len == 1 && !gc_document_page(document, 0)->alpha,
      turns_pages_alike(document),
      g_variant_new_fixed_array(G_VARIANT_TYPE_DOUBLE, means, GC_N_CHANNELS, sizeof *means));
}

GVariant *gc_audit_compare(const char *input, const char *result, const GcRecipe *recipe,
                           const GcDelivery *delivery) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GcNotes) notes = gc_notes_new();
  g_autoptr(GcDocument) source = gc_document_open(input, &error);

  if (!source || !gc_census_check(source, result, recipe, delivery, notes, &error))
    return failure(error);
  return g_variant_new_parsed("{'notes': <%@as>, 'loss': <%s>}", gc_notes_to_variant(notes),
                              notes->loss ? notes->loss : "");
}
