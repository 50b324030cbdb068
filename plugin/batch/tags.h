/* Carries EXIF, XMP and IPTC from one file to another.
 *
 * GIMP's savers would do that only in part: they drop maker notes, Windows keywords and XMP of
 * namespaces that they do not know, rewrite descriptions and dates, and pass over a failure. */
#pragma once

#include "plugin/common/libgimp.h"

G_BEGIN_DECLS

/* NULL if the file's metadata cannot be read. */
GimpMetadata *gc_tags_read(const char *path);

/* These take NULL for no tags. */
gboolean gc_tags_any(GimpMetadata *tags);
int gc_tags_number(GimpMetadata *tags, const char *name); /* 0 if it is not there */

/* Makes them those of an upright picture of that size. The old file's thumbnail goes, and so do the
 * tags that say how it held its pixels. */
void gc_tags_adapt(GimpMetadata *tags, int width, int height);

void gc_tags_say_srgb(GimpMetadata *tags);
void gc_tags_remove_place(GimpMetadata *tags);

gboolean gc_tags_write(GimpMetadata *tags, const char *path, GError **error);

G_END_DECLS
