#include "plugin/gegl/blocks.h"

#include "engine/base/geometry.h"

#include <gegl-plugin.h>

struct GcBlocks {
  GeglBuffer *buffer;
  int side, columns;
  gboolean rendered[]; /* row by row */
};

GcBlocks *gc_blocks_new(const GeglRectangle *extent, const Babl *format, int side) {
  int columns = gc_div_up(extent->width, side), rows = gc_div_up(extent->height, side);
  GcBlocks *blocks = g_malloc0(sizeof *blocks + (size_t)columns * (size_t)rows * sizeof(gboolean));

  blocks->buffer = gegl_buffer_new(extent, format);
  blocks->side = side;
  blocks->columns = columns;
  gegl_object_set_has_forked(G_OBJECT(blocks->buffer));
  return blocks;
}

void gc_blocks_free(GcBlocks *blocks) {
  g_object_unref(blocks->buffer);
  g_free(blocks);
}

int gc_blocks_side(const GcBlocks *blocks) {
  return blocks->side;
}

GeglBuffer *gc_blocks_buffer(const GcBlocks *blocks) {
  return blocks->buffer;
}

/* The columns and rows of the blocks that @rect touches. */
static GeglRectangle touched_by(const GcBlocks *blocks, const GeglRectangle *rect) {
  const GeglRectangle *extent = gegl_buffer_get_extent(blocks->buffer);
  GeglRectangle inside;

  if (!gegl_rectangle_intersect(&inside, rect, extent))
    return (GeglRectangle){0};
  int x = inside.x - extent->x, y = inside.y - extent->y, side = blocks->side;
  return (GeglRectangle){x / side, y / side, gc_div_up(x + inside.width, side) - x / side,
                         gc_div_up(y + inside.height, side) - y / side};
}

GeglRectangle gc_blocks_missing(const GcBlocks *blocks, const GeglRectangle *rect) {
  const GeglRectangle *extent = gegl_buffer_get_extent(blocks->buffer);
  GeglRectangle grid = touched_by(blocks, rect), missing = {0};
  int side = blocks->side;

  for (int row = grid.y; row < grid.y + grid.height; row++)
    for (int column = grid.x; column < grid.x + grid.width; column++)
      if (!blocks->rendered[row * blocks->columns + column])
        gegl_rectangle_bounding_box(
            &missing, &missing,
            GEGL_RECTANGLE(extent->x + column * side, extent->y + row * side, side, side));
  gegl_rectangle_intersect(&missing, &missing, extent);
  return missing;
}

void gc_blocks_add(GcBlocks *blocks, const GeglRectangle *rendered) {
  GeglRectangle grid = touched_by(blocks, rendered);

  for (int row = grid.y; row < grid.y + grid.height; row++)
    for (int column = grid.x; column < grid.x + grid.width; column++)
      blocks->rendered[row * blocks->columns + column] = TRUE;
}
