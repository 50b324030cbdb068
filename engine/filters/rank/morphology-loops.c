/* Erosion on the CPU. Keys lie as samples do, so one loop of minima serves every colour at once. */
#include "engine/cpu/cpu.h"
#include "engine/filters/rank/morphology.h"

#define LOWER(Key)                                                                                 \
  for (size_t i = 0; i < bytes / sizeof(Key); i++)                                                 \
  ((Key *)to)[i] = MIN(((Key *)to)[i], MIN(((const Key *)a)[i], ((const Key *)b)[i]))

/* Makes each key at @to the least of itself and those at @a and @b, which may lie after it. */
GC_INLINE void lower(int key_bytes, char *to, const char *a, const char *b, size_t bytes) {
  if (key_bytes == 1)
    LOWER(uint8_t);
  else if (key_bytes == 2)
    LOWER(uint16_t);
  else if (key_bytes == 4)
    LOWER(uint32_t);
  else
    LOWER(uint64_t);
}

/* The keys of a tile and its margins. */
typedef struct {
  char *data;
  int key_bytes, colours;
  size_t pixel, pitch; /* in bytes */
} Keys;

/* Without alpha, an integer is its own key. */
static bool has_plain_keys(const GcFormat *format) {
  return format->type < GC_HALF && !format->alpha;
}

GC_INLINE void copy_keys(char *restrict to, const char *restrict from, bool invert, size_t bytes) {
  for (size_t i = 0; i < bytes; i++)
    to[i] = (char)(from[i] ^ (invert ? -1 : 0));
}

GC_INLINE void read_keys(GcType type, const GcErosion *e, GcRect padded, const Keys *keys) {
  const GcView in = e->in;

  for (int y = 0; y < padded.h; y++) {
    char *to = keys->data + (size_t)y * keys->pitch;

    for (int x = padded.x, run = 1; x < padded.x + padded.w;
         x += run, to += (size_t)run * keys->pixel) {
      const char *pixel = gc_view_find(&in, e->border, x, padded.y + y);

      run = pixel && x >= 0 && x < in.width ? MIN(padded.x + padded.w, in.width) - x : 1;
      if (pixel && has_plain_keys(&in.format)) {
        copy_keys(to, pixel, e->dilate, (size_t)run * keys->pixel);
        continue;
      }
      for (size_t i = 0; i < (size_t)run; i++)
        for (int c = 0; c < keys->colours; c++)
          gc_store_bits(type, to + i * keys->pixel, (size_t)c,
                        gc_erosion_key(type, &in.format, e->dilate,
                                       pixel ? pixel + i * gc_pixel_bytes(&in.format) : NULL, c));
    }
  }
}

GC_INLINE void write_row(GcType type, const GcErosion *e, int x, int y, int n, const Keys *keys,
                         const char *least) {
  if (has_plain_keys(&e->in.format) && !e->difference &&
      gc_format_equal(&e->in.format, &e->out.format)) {
    copy_keys(gc_view_at(&e->out, x, y), least, e->dilate, (size_t)n * keys->pixel);
    return;
  }
  for (int i = 0; i < n; i++, least += keys->pixel) {
    uint64_t found[3] = {0};

    for (int c = 0; c < keys->colours; c++)
      found[c] = gc_load_bits(type, least, (size_t)c);
    gc_erosion_put(e, type, x + i, y, found);
  }
}

/* Replaces each key by the least of @side keys that lie @step apart. A pass triples the length. */
GC_INLINE void erode_line(const Keys *keys, char *first, size_t bytes, size_t step, int side) {
  for (int length = 1; length < side;) {
    size_t far = (size_t)MIN(2 * length, side - length), near = MIN(far, (size_t)length);

    bytes -= far * step;
    lower(keys->key_bytes, first, first + near * step, first + far * step, bytes);
    length += (int)far;
  }
}

/* From the circle's edge to its middle, the columns' minima grow to each chord in turn. */
GC_INLINE void erode_by_circle(const GcErosion *e, const Keys *keys, const char *middle,
                               size_t bytes, char *columns, char *least) {
  const char *centre = columns + (size_t)e->radius * keys->pixel;
  size_t height = 0;

  memcpy(columns, middle, keys->pitch);
  memset(least, 0xff, bytes);
  for (int dx = e->radius; dx >= 0; dx--) {
    /* Further out, this column is not read again. */
    size_t skip = (size_t)(e->radius - dx) * keys->pixel, shift = (size_t)dx * keys->pixel;

    while (height < (size_t)e->extent[dx]) {
      height++;
      lower(keys->key_bytes, columns + skip, middle + skip - height * keys->pitch,
            middle + skip + height * keys->pitch, bytes + 2 * shift);
    }
    lower(keys->key_bytes, least, centre - shift, centre + shift, bytes);
  }
}

static Keys lay_out(const GcErosion *e, int w, void *scratch) {
  Keys keys = {scratch, gc_type_bytes(e->in.format.type), gc_is_grey(&e->in.format) ? 1 : 3, 0, 0};

  keys.pixel = (size_t)keys.key_bytes * (size_t)keys.colours;
  keys.pitch = (size_t)(w + 2 * e->radius) * keys.pixel;
  return keys;
}

GC_VECTORISED static void erode_tile(const void *data, GcRect tile, void *scratch) {
  const GcErosion e = *(const GcErosion *)data;
  const GcRect padded = gc_rect_pad(tile, e.radius);
  const Keys keys = lay_out(&e, tile.w, scratch);
  char *columns = keys.data + (size_t)padded.h * keys.pitch;

#define READ(type) read_keys(type, &e, padded, &keys)
  GC_SWITCH_TYPE(e.in.format.type, READ);
  if (e.square)
    erode_line(&keys, keys.data, (size_t)padded.h * keys.pitch, keys.pitch, 2 * e.radius + 1);
  for (int y = 0; y < tile.h; y++) {
    char *row = keys.data + (size_t)y * keys.pitch, *least = e.square ? row : columns + keys.pitch;

    if (e.square)
      erode_line(&keys, row, keys.pitch, keys.pixel, 2 * e.radius + 1);
    else
      erode_by_circle(&e, &keys, row + (size_t)e.radius * keys.pitch, (size_t)tile.w * keys.pixel,
                      columns, least);
#define WRITE(type) write_row(type, &e, tile.x, tile.y + y, tile.w, &keys, least)
    GC_SWITCH_TYPE(e.in.format.type, WRITE);
  }
}

void gc_cpu_erode(GcRun *run, const GcErosion *e) {
  const int w = MIN(e->rect.w, 1024), h = MIN(e->rect.h, 128);

  gc_cpu_for_tiles(run, e->rect, w, h, lay_out(e, w, NULL).pitch * (size_t)(h + 2 * e->radius + 2),
                   erode_tile, e);
}
