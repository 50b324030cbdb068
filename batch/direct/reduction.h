/* libjpeg can decode at a half, a quarter or an eighth of the size, and is then faster. It averages
 * the stored values, so it can only begin a resize that averages those values too. */
#pragma once

#include "batch/codecs/codec.h"

/* The recipe that gives the same result from the picture with its sides divided by *@divisor. NULL
 * if the picture must be decoded whole. @recipe may be NULL. */
GcRecipe *gc_reduce_recipe(const GcDocument *document, const GcRecipe *recipe, int *divisor);
