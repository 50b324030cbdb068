/* A file's metadata follows its pixels. Each block is of one of four kinds:
 *
 *   independent        the camera, the date, the caption, the rights: it is kept
 *   about positions    it goes through the page's geometry, or is left out with a note
 *   the old picture    previews, second pictures, maps and videos: it is left out
 *   unknown            it is kept if it is shown to hold no picture, but not by --strip-gps
 */
#pragma once

#include "batch/metadata/edit.h"

G_BEGIN_DECLS

/* Fills in what the format left to the metadata: the orientation, the resolution, Adobe RGB. */
void gc_metadata_read(GcPage *page);

/* Gives a page the size and the blocks that its result is to have. */
void gc_metadata_follow(GcPage *page, GcEdit edit);

G_END_DECLS
