/* The census on the GIMP route. gimp-cuda-direct takes it, with each format's own library. */
#pragma once

#include "batch/plan/delivery.h"
#include "batch/plan/formats.h"
#include "batch/server/notes.h"
#include "engine/base/histogram.h"
#include "engine/job/recipe.h"

G_BEGIN_DECLS

typedef struct {
  const GcFileFormat *format; /* NULL if there is no census of it; the rest is then 0 */
  int pages;
  gboolean lossless, opaque;
  gboolean turned_alike;       /* GIMP turns all pages as the first */
  double means[GC_N_CHANNELS]; /* of the histogram of all its pages */
} GcAudit;

/* It fails for a file that is damaged or cut short. */
gboolean gc_audit_input(const char *path, GcAudit *audit, GError **error);

/* Whether GIMP's @pages, whose histogram that is, are the pictures that the file holds. */
gboolean gc_audit_loaded(const GcAudit *audit, int pages, const GcHistogram *histogram,
                         GError **error);

/* Notes if the colours in the file @result are not those whose histogram that is. */
gboolean gc_audit_saved(const char *result, const GcHistogram *histogram, GcNotes *notes,
                        GError **error);

/* Notes how @result differs from @input. *@compared is whether both have a census. */
gboolean gc_audit_result(const char *input, const char *result, const GcRecipe *recipe,
                         const GcDelivery *delivery, GcNotes *notes, gboolean *compared,
                         GError **error);

G_END_DECLS
