/* Reduces a picture to what a format can hold, and notes what that changes. */
#pragma once

#include "plugin/batch/picture.h"

G_BEGIN_DECLS

/* With a note if a format forces that, and none if @forced_by is NULL. FALSE if a PDB call fails.
 */
gboolean gc_picture_to_srgb(GcPicture *picture, const GcFileFormat *forced_by);

/* Changes the image's type, depth and colours to ones that @target can hold. */
gboolean gc_picture_fit(GcPicture *picture, const GcFileFormat *target, GError **error);

gboolean gc_precision_is_linear(GimpPrecision precision);

G_END_DECLS
