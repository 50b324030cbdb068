/* A mask or a map: a second picture of one byte a pixel, from 0 for black to 255 for white. */
#pragma once

#include "engine/api/stage.h"

G_BEGIN_DECLS

extern const GcReader gc_mask_reader;

/* Takes ownership of @levels. */
GcAsset *gc_mask_new(int width, int height, guint8 *levels);

/* The levels of @n pixels: their perceptual brightness, where transparent counts as black. */
void gc_mask_levels(const GcFormat *format, const void *pixels, size_t n, guint8 *levels);

/* The mask of the parameter @index, in the host's memory. If it has another size than the stage's
 * input, the stage refuses. Without a mask that can be used, the view's data is NULL. */
GcView gc_stage_mask(GcStage *stage, int index);

G_END_DECLS
