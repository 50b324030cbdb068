/* libjpeg can decode at a half, a quarter or an eighth of the size, and is then faster. It averages
 * the stored values, so that can stand for a part of a resize only if the resize does too. */
#pragma once

#include "batch/codecs/codec.h"
#include "engine/engine.h"

G_BEGIN_DECLS

/* The recipe that gives the same result from the picture with its sides divided by *@divisor. NULL
 * if it must be decoded whole. @recipe may be NULL. */
GcRecipe *gc_reduce_recipe(const GcDocument *document, const GcRecipe *recipe, int *divisor);

G_END_DECLS
