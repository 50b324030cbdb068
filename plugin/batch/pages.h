/* Between a picture's layers and a spool: see batch/server/spool.h. */
#pragma once

#include "plugin/batch/picture.h"

G_BEGIN_DECLS

/* Each layer is a page, from the bottom up. Without @with_pixels, one black pixel stands for all.
 */
gboolean gc_picture_to_spool(const GcPicture *picture, gboolean with_pixels, const char *path,
                             GError **error);

/* Makes an empty @picture of a spool. */
gboolean gc_picture_from_spool(GcPicture *picture, const char *path, GError **error);

/* Gives it only a spool's tags and comment, in place of its own. */
gboolean gc_picture_take_metadata(GcPicture *picture, const char *path, GError **error);

G_END_DECLS
