/* What becomes of the layers of a format that has them: merging, filtering and measuring them. */
#pragma once

#include "engine/engine.h"
#include "plugin/batch/picture.h"

/* Leaves one layer for each page. With @notes_losses, adds a note for each loss. */
gboolean gc_picture_merge(GcPicture *picture, gboolean notes_losses, GError **error);

/* Filters every layer by itself. With @as_stack they are measured together. */
gboolean gc_picture_filter(GcPicture *picture, const GcRecipe *recipe, gboolean as_stack,
                           GError **error);

/* The histogram of the visible layers together. */
GcHistogram *gc_picture_bin(GcPicture *picture, const GcBinning *binning, GError **error);
