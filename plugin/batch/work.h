/* The work on layers that stay layers: their depth, the recipe, and their colours. */
#pragma once

#include "batch/plan/delivery.h"
#include "engine/job/recipe.h"
#include "plugin/batch/picture.h"

G_BEGIN_DECLS

/* @recipe may be NULL. */
gboolean gc_picture_work(GcPicture *picture, const GcRecipe *recipe, const GcDelivery *delivery,
                         const GcFileFormat *target, GError **error);

G_END_DECLS
