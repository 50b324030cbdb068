/* Writes a histogram to a file, atomically and in the same form under every locale. */
#pragma once

#include "plot/plot.h"

G_BEGIN_DECLS

/* The extensions that choose a format, without the dot. The list ends in NULL. */
extern const char *const gc_histogram_extensions[];

/* Whether @path ends in one of the extensions. */
gboolean gc_histogram_export_check(const char *path, GError **error);

/* A picture shows @plot, or every plot if that is NULL. A table always holds every channel. */
gboolean gc_histogram_export(const GcHistogram *histogram, const GcPlot *plot, const char *path,
                             GError **error);

G_END_DECLS
