#include "plugin/gegl/buffers.h"

/* Threads take cells of whole tiles, so that no two touch the same one. */
enum { CELL_W = 512, CELL_H = 128 };

typedef struct {
  GeglBuffer *buffer;
  const GeglRectangle *rect;
  const Babl *format;
  char *pixels;
  size_t pitch;
  gboolean writes;

  GeglRectangle grid;
  int columns, n_cells;
  gint next_cell;
} Move;

static void move_cell(const Move *move, int index) {
  GeglRectangle cell = {move->grid.x + index % move->columns * CELL_W,
                        move->grid.y + index / move->columns * CELL_H, CELL_W, CELL_H};

  gegl_rectangle_intersect(&cell, &cell, move->rect);
  char *first =
      move->pixels + (size_t)(cell.y - move->rect->y) * move->pitch +
      (size_t)(cell.x - move->rect->x) * (size_t)babl_format_get_bytes_per_pixel(move->format);
  if (move->writes)
    gegl_buffer_set(move->buffer, &cell, 0, move->format, first, (int)move->pitch);
  else
    gegl_buffer_get(move->buffer, &cell, 1, move->format, first, (int)move->pitch, GEGL_ABYSS_NONE);
}

static void move_cells(G_GNUC_UNUSED int thread, G_GNUC_UNUSED int n_threads, gpointer data) {
  Move *move = data;

  for (int i = g_atomic_int_add(&move->next_cell, 1); i < move->n_cells;
       i = g_atomic_int_add(&move->next_cell, 1))
    move_cell(move, i);
}

static void move_pixels(Move *move) {
  gegl_rectangle_align(&move->grid, move->rect, GEGL_RECTANGLE(0, 0, CELL_W, CELL_H),
                       GEGL_RECTANGLE_ALIGNMENT_SUPERSET);
  move->columns = move->grid.width / CELL_W;
  move->n_cells = move->columns * (move->grid.height / CELL_H);

  /* Waking a thread costs as much as moving a cell. */
  gint64 full_cells = (gint64)move->rect->width * move->rect->height / (CELL_W * CELL_H);
  gegl_parallel_distribute((int)CLAMP(full_cells / 2, 1, move->n_cells), move_cells, move);
}

void gc_buffer_read(GeglBuffer *buffer, const GeglRectangle *rect, const Babl *format, void *pixels,
                    size_t pitch) {
  move_pixels(
      &(Move){.buffer = buffer, .rect = rect, .format = format, .pixels = pixels, .pitch = pitch});
}

void gc_buffer_write(GeglBuffer *buffer, const GeglRectangle *rect, const Babl *format,
                     const void *pixels, size_t pitch) {
  move_pixels(&(Move){.buffer = buffer,
                      .rect = rect,
                      .format = format,
                      .pixels = (char *)pixels,
                      .pitch = pitch,
                      .writes = TRUE});
}

/* The pixels of a mipmap's level that lie wholly inside @rect, or else the first that it touches.
 * An operation that was asked for @rect may have left the others out. */
static GeglRectangle shrink_inwards(const GeglRectangle *rect, int level) {
  int x = -(-rect->x >> level), y = -(-rect->y >> level);
  int width = (rect->x >> level) + (rect->width >> level) - x;
  int height = (rect->y >> level) + (rect->height >> level) - y;

  return (GeglRectangle){width > 0 ? x : rect->x >> level, height > 0 ? y : rect->y >> level,
                         MAX(width, 1), MAX(height, 1)};
}

GeglBuffer *gc_buffer_enlarge_level(GeglBuffer *buffer, const GeglRectangle *rect,
                                    const Babl *format, int level) {
  GeglRectangle small = shrink_inwards(rect, level);
  size_t bytes = (size_t)babl_format_get_bytes_per_pixel(format);
  g_autofree char *pixels = g_malloc_n((size_t)small.width * (size_t)small.height, bytes);
  g_autofree char *row = g_malloc_n((size_t)rect->width, bytes);
  GeglBuffer *enlarged = gegl_buffer_new(rect, format);

  gegl_buffer_get(buffer, &small, 1.0 / (1 << level), format, pixels, GEGL_AUTO_ROWSTRIDE,
                  GEGL_ABYSS_NONE | GEGL_BUFFER_FILTER_NEAREST);
  for (int y = rect->y; y < rect->y + rect->height; y++) {
    size_t first = (size_t)CLAMP((y >> level) - small.y, 0, small.height - 1) * (size_t)small.width;

    for (int x = 0; x < rect->width; x++) {
      size_t column = (size_t)CLAMP(((rect->x + x) >> level) - small.x, 0, small.width - 1);

      memcpy(row + (size_t)x * bytes, pixels + (first + column) * bytes, bytes);
    }
    gegl_buffer_set(enlarged, GEGL_RECTANGLE(rect->x, y, rect->width, 1), 0, format, row,
                    GEGL_AUTO_ROWSTRIDE);
  }
  return enlarged;
}
