/* Writes a histogram to a file, atomically and in the same form under every locale. */
#pragma once

#include "engine/histogram.h"

G_BEGIN_DECLS

/* Whether @path ends in an extension that gc_histogram_export() knows. */
gboolean gc_histogram_export_check(const char *path, GError **error);

/* The extension chooses the format. */
gboolean gc_histogram_export(const GcHistogram *histogram, const char *path, GError **error);

G_END_DECLS
