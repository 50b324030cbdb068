/* What becomes of a picture's layers and pages: merging, filtering and measuring them. */
#pragma once

#include "engine/base/histogram.h"
#include "engine/job/recipe.h"
#include "plugin/batch/picture.h"

G_BEGIN_DECLS

/* Merges layers that @target cannot hold. Pages that it cannot hold are an error. */
gboolean gc_picture_arrange(GcPicture *picture, const GcFileFormat *target, GError **error);

/* Filters every layer or page by itself. */
gboolean gc_picture_filter(GcPicture *picture, const GcRecipe *recipe, GError **error);

/* Fails if @recipe would change the size of layers that stay apart. It and @target may be NULL. */
gboolean gc_picture_check_reshaping(const GcPicture *picture, const GcFileFormat *target,
                                    const GcRecipe *recipe, GError **error);

/* gc_stack_settle() over its layers or pages. */
GcRecipe *gc_picture_settle(GcPicture *picture, const GcRecipe *recipe, GError **error);

/* Of the visible layers together, or of all the pages. */
GcHistogram *gc_picture_bin(GcPicture *picture, const GcBinning *binning, GError **error);
GcHistogram *gc_picture_histogram(GcPicture *picture, int bins, GError **error);

G_END_DECLS
