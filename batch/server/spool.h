/* A spool carries flat pages between a batch's GIMP and gimp-cuda-direct. Each page is a header, a
 * profile, a comment and the pixels. Beside it lies a PNG of one pixel with the EXIF, XMP and IPTC,
 * which both can read and write. */
#pragma once

#include "engine/base/format.h"

#include <glib.h>

G_BEGIN_DECLS

typedef struct {
  GcFormat format;
  int width, height;
  double per_inch[2]; /* 0 if it has no resolution */
  guint32 profile_size, comment_size;
} GcSpoolHeader;

typedef struct {
  GcSpoolHeader header;
  const guint8 *profile, *comment, *pixels;
} GcSpoolPage;

/* The GcSpoolPages of a spool in memory. NULL if it is cut short or has none. */
GArray *gc_spool_list(const guint8 *data, gsize size);

/* The name of the PNG beside the spool @path. */
char *gc_spool_carrier(const char *path);

G_END_DECLS
