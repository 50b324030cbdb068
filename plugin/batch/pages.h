/* Between a picture's layers and a spool: see batch/server/spool.h. */
#pragma once

#include "plugin/batch/picture.h"

/* Each layer is a page, from the bottom up. Without @with_pixels, the only page is one pixel. */
gboolean gc_picture_to_spool(const GcPicture *picture, gboolean with_pixels, const char *path,
                             GError **error);

/* Fills an empty @picture from a spool. */
gboolean gc_picture_from_spool(GcPicture *picture, const char *path, GError **error);

/* Replaces the picture's tags and comment with the spool's. */
gboolean gc_picture_take_metadata(GcPicture *picture, const char *path, GError **error);
