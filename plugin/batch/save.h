/* Saves a picture with as much of it as the format can hold, and notes what it cannot. */
#pragma once

#include "batch/picture.h"

G_BEGIN_DECLS

/* Changes the image's type, depth and colours to ones that @target can hold. */
gboolean gc_picture_fit(GcPicture *picture, const GcFileFormat *target, GError **error);

/* @path ends in one of @target's extensions. A @quality of 0 follows the input. */
gboolean gc_picture_save(GcPicture *picture, const GcFileFormat *target, const char *path,
                         int quality, GError **error);

G_END_DECLS
