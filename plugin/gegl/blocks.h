/* A cache of an operation's result, in square blocks that are rendered whole.
 *
 * GEGL's own cache would do, but only a property of the node switches it on. Whether it is wanted
 * is known only while GEGL prepares the node, and setting a property then deadlocks GIMP 3. */
#pragma once

#include <gegl.h>

typedef struct GcBlocks GcBlocks;

/* The blocks have @side pixels each way, and start at the corner of @extent. */
GcBlocks *gc_blocks_new(const GeglRectangle *extent, const Babl *format, int side);
void gc_blocks_free(GcBlocks *blocks);

int gc_blocks_side(const GcBlocks *blocks);

/* The buffer for the blocks. GEGL lets no later operation write to it. */
GeglBuffer *gc_blocks_buffer(const GcBlocks *blocks);

/* The rectangle round the blocks that @rect touches and that are not rendered yet. */
GeglRectangle gc_blocks_missing(const GcBlocks *blocks, const GeglRectangle *rect);

/* Notes that a rectangle from gc_blocks_missing() has been rendered. */
void gc_blocks_add(GcBlocks *blocks, const GeglRectangle *rendered);
