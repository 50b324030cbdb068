/* The work on layers that stay layers: their depth, the recipe, and their colours. */
#pragma once

#include "batch/plan/output-options.h"
#include "engine/engine.h"
#include "plugin/batch/picture.h"

/* @recipe may be NULL. */
gboolean gc_picture_process(GcPicture *picture, const GcRecipe *recipe,
                            const GcOutputOptions *options, const GcFileFormat *target,
                            GError **error);
