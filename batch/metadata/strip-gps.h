/* Takes the place where a picture was made out of its metadata, for --strip-gps. */
#pragma once

#include "batch/picture/page.h"
#include "batch/server/notes.h"

G_BEGIN_DECLS

/* A block that may tell the place, and that we cannot edit, goes as a whole, with a note if @notes
 * is not NULL. */
void gc_place_remove(GcPage *page, GcNotes *notes);

/* Whether that would take anything out of the page's EXIF, XMP or IPTC. */
gboolean gc_place_is_told(const GcPage *page);

G_END_DECLS
