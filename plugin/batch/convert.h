/* What a batch's GIMP does with one file, from loading it to its outputs being in place. */
#pragma once

#include "batch/server/request.h"
#include "engine/job/recipe.h"

G_BEGIN_DECLS

/* @recipe is NULL if there is none. */
gboolean gc_convert_file(GcFileRequest *request, const GcRecipe *recipe, GError **error);

G_END_DECLS
