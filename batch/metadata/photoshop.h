/* Photoshop's resources, among which JPEG, TIFF and PNG keep IPTC. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* What stands before them in a JPEG's segment, with its zero. */
#define GC_RESOURCES_PREFIX "Photoshop 3.0"

enum { GC_RESOURCE_IPTC = 0x404, GC_RESOURCE_EXIF = 0x422, GC_RESOURCE_XMP = 0x424 };

/* The IPTC records among @resources, or NULL; and whether there is more than those. */
GBytes *gc_iptc_from_resources(GBytes *resources, gboolean *more);
GBytes *gc_iptc_to_resources(GBytes *records);

/* With what @edit returns for each one's data, and without those for which that is NULL. NULL if
 * they are cut short. */
GBytes *gc_resources_edit(GBytes *resources, GBytes *(*edit)(guint16 id, GBytes *data));

G_END_DECLS
