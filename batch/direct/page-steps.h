/* One page on its way through the direct route: loaded, filtered, counted and encoded. */
#pragma once

#include "batch/codecs/codec.h"
#include "batch/server/request.h"

G_BEGIN_DECLS

typedef struct {
  GcFileRequest *request;
  GcDocument *source;
  const GcRecipe *recipe; /* may be NULL */
  GcWriter *writer;       /* NULL if only a histogram is written */
  GcHistogram *histogram;
  GBytes *trailer; /* what is to follow the pictures; may be NULL */
} GcConversion;

gboolean gc_conversion_do_page(GcConversion *conversion, int index, GError **error);

/* The histogram of what the steps @before make of a page, for a stack. */
GcHistogram *gc_conversion_count(const GcConversion *conversion, int index, const GcRecipe *before,
                                 GcFormat *stored, GError **error);

G_END_DECLS
