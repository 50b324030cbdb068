/* Filters a picture at the depth and in the colours that the job asks for. */
#pragma once

#include "batch/plan/delivery.h"
#include "engine/job/recipe.h"
#include "plugin/batch/picture.h"

G_BEGIN_DECLS

/* It is filtered as deep as its result will be. @recipe may be NULL. */
gboolean gc_picture_work(GcPicture *picture, const GcRecipe *recipe, const GcDelivery *delivery,
                         GError **error);

G_END_DECLS
