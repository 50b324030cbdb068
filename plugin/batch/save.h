/* Saves a picture that fits its format, with the input's settings and metadata. */
#pragma once

#include "plugin/batch/picture.h"

G_BEGIN_DECLS

/* @path ends in one of @target's extensions. A @quality of 0 follows the input. */
gboolean gc_picture_save(GcPicture *picture, const GcFileFormat *target, const char *path,
                         int quality, GError **error);

G_END_DECLS
