/* Finds GPS positions and location names, for --strip-gps. */
#pragma once

#include "batch/picture/page.h"

G_BEGIN_DECLS

/* Whether an XMP property, a PNG text or an attribute is a location. @name has no prefix. */
gboolean gc_name_holds_gps(const char *name);

/* For a block that cannot be edited. */
gboolean gc_block_holds_gps(const GcBlock *block);

/* For further pictures, with metadata of their own, and for videos. */
gboolean gc_attachment_may_hold_gps(GBytes *bytes);

/* Looks through a result's blocks independently of the code that edited them. */
gboolean gc_page_holds_gps(const GcPage *page);

G_END_DECLS
