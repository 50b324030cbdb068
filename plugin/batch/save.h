/* Saves a picture that already fits its format. */
#pragma once

#include "plugin/batch/picture.h"

/* @path ends in one of @target's extensions. */
gboolean gc_picture_save(const GcPicture *picture, const GcFileFormat *target, const char *path,
                         GError **error);
