/* GIMP's EXIF, XMP and IPTC, on their way to and from the direct server, which edits them. */
#pragma once

#include "plugin/common/libgimp.h"

/* NULL if the file's metadata cannot be read. The others take NULL for no tags. */
GimpMetadata *gc_tags_read(const char *path);
gboolean gc_tags_any(GimpMetadata *tags);

/* Writes the PNG beside a spool, if there are tags. The tags get @image's size, and lose those that
 * say how the old file held its pixels. */
gboolean gc_tags_write_carrier(GimpMetadata *tags, GcObject image, const char *path,
                               GError **error);
