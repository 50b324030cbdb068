/* What becomes of a picture's layers and pages: merging, filtering and measuring them. */
#pragma once

#include "engine/base/histogram.h"
#include "engine/job/recipe.h"
#include "plugin/common/batch/picture.h"

G_BEGIN_DECLS

/* Merges layers that @target cannot hold. Pages that it cannot hold are an error. */
gboolean gc_picture_arrange(GcPicture *picture, const GcFileFormat *target, GError **error);

/* Filters every layer or page by itself. */
gboolean gc_picture_filter(GcPicture *picture, const GcRecipe *recipe, GError **error);

/* Of the visible layers together, or of the first page. */
GcHistogram *gc_picture_histogram(GcPicture *picture, int bins, GError **error);

G_END_DECLS
