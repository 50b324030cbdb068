/* Compares what a result should hold with what it does. */
#pragma once

#include "batch/codecs/codec.h"
#include "batch/server/notes.h"
#include "engine/job/recipe.h"

G_BEGIN_DECLS

/* Makes the changes to a page's blocks that a job asks for: it becomes upright, and loses its
 * thumbnail and whatever is to be stripped. Returns whether its attachments are still valid, which
 * they are only in the same format and the same way up. If not, nothing points to them any more. */
gboolean gc_census_prepare(GcPage *page, const GcDelivery *delivery, gboolean same_codec,
                           GcNotes *notes);

/* Takes the census of the file @result, and notes each way in which it differs from @source after
 * those changes. A lost picture is an error. */
gboolean gc_census_check(const GcDocument *source, const char *result, const GcRecipe *recipe,
                         const GcDelivery *delivery, GcNotes *notes, GError **error);

G_END_DECLS
