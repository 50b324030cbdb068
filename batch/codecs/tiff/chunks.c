/* Between a page's pixels and TIFF's strips and tiles, in any number of planes and bits. */
#include "batch/codecs/tiff/tiff.h"

#include "engine/base/pixel.h"

static guint64 divide_up(guint64 a, guint64 b) {
  return (a + b - 1) / b;
}

GcTiffRange gc_tiff_find_chunks(const GcTiffLayout *layout, const GcPage *page, int top,
                                int n_rows) {
  const guint64 columns = divide_up((guint64)page->width, layout->chunk_width);

  return (GcTiffRange){
      (guint32)(columns * ((guint32)top / layout->chunk_height)),
      (guint32)(columns * divide_up((guint64)top + (guint64)n_rows, layout->chunk_height) *
                (guint64)(layout->planar ? layout->samples : 1))};
}

gboolean gc_tiff_is_read_by_rows(const GcTiffLayout *layout, const GcPage *page) {
  enum { LONGEST_STRIP_BYTES = 8 << 20 };

  return !layout->tiled && gc_tiff_chunk(layout, page, 0).bytes > LONGEST_STRIP_BYTES;
}

void gc_tiff_find_parts(const GcTiffLayout *layout, GcPage *page) {
  if ((layout->planar && layout->samples > 1) ||
      (layout->photometric == PHOTOMETRIC_YCBCR && !gc_tiff_is_jpeg_in_rgb(layout)))
    return;
  page->part_width = (int)MIN(layout->chunk_width, (guint32)page->width);
  page->part_height = gc_tiff_is_read_by_rows(layout, page)
                          ? 1
                          : (int)MIN(layout->chunk_height, (guint32)page->height);
}

GcTiffChunk gc_tiff_chunk(const GcTiffLayout *layout, const GcPage *page, guint64 index) {
  guint64 columns = divide_up((guint64)page->width, layout->chunk_width);
  guint64 rows = divide_up((guint64)page->height, layout->chunk_height);
  GcTiffChunk chunk = {.x = (int)(index % columns * layout->chunk_width),
                       .y = (int)(index / columns % rows * layout->chunk_height),
                       .first_sample = (int)(index / columns / rows),
                       .samples = layout->planar ? 1 : layout->samples};

  chunk.width = (int)MIN(layout->chunk_width, (guint32)(page->width - chunk.x));
  chunk.height = (int)MIN(layout->chunk_height, (guint32)(page->height - chunk.y));
  chunk.row_bytes =
      divide_up((guint64)layout->chunk_width * (guint64)chunk.samples * (guint64)layout->bits, 8);
  chunk.bytes = chunk.row_bytes * (layout->tiled ? layout->chunk_height : (guint32)chunk.height);
  return chunk;
}

static GcType type_of_bits(int bits) {
  return bits == 8 ? GC_U8 : bits == 16 ? GC_U16 : bits == 32 ? GC_U32 : GC_DOUBLE;
}

static gboolean is_whole_type(int bits) {
  return bits == 8 || bits == 16 || bits == 32 || bits == 64;
}

/* libtiff gives whole bytes in our own order, and other depths with the highest bit first. */
static guint64 load_sample(const guint8 *row, size_t index, int bits) {
  guint64 value = 0;

  if (is_whole_type(bits))
    return gc_load_bits(type_of_bits(bits), row, index);
  for (size_t bit = index * (size_t)bits, end = bit + (size_t)bits; bit < end; bit++)
    value = value << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
  return value;
}

/* @row starts as zeros. */
static void store_sample(guint8 *row, size_t index, int bits, guint64 value) {
  if (is_whole_type(bits))
    gc_store_bits(type_of_bits(bits), row, index, value);
  else
    for (size_t bit = (index + 1) * (size_t)bits; value; value >>= 1) {
      bit--;
      row[bit / 8] |= (guint8)((value & 1) << (7 - bit % 8));
    }
}

static guint64 rescale(guint64 value, int from_bits, int to_bits) {
  if (from_bits == to_bits || from_bits > 32 || to_bits > 32)
    return value;

  guint64 from = ((guint64)1 << from_bits) - 1, to = ((guint64)1 << to_bits) - 1;

  return (value * to + from / 2) / from;
}

static gboolean is_half(const GcTiffLayout *layout, const GcPage *page) {
  return page->kind == GC_FLOATING && layout->bits == 16;
}

gboolean gc_tiff_is_plain(const GcTiffLayout *layout, const GcTiffChunk *chunk,
                          const GcPage *page) {
  return chunk->samples == gc_page_bands(page) &&
         layout->bits == 8 * gc_type_bytes(gc_page_type(page));
}

/* Counts in the page's row, from the chunk's left edge. */
static size_t sample_index(const GcTiffChunk *chunk, const GcPage *page, size_t index) {
  size_t sample = (size_t)chunk->first_sample + index % (size_t)chunk->samples;

  return index / (size_t)chunk->samples * (size_t)gc_page_bands(page) + sample;
}

static gboolean is_index(const GcPage *page, size_t at) {
  return page->model == GC_INDEXED && at % (size_t)gc_page_bands(page) == 0;
}

void gc_tiff_unpack(const GcTiffLayout *layout, const GcTiffChunk *chunk, guint8 *data,
                    const GcPage *page) {
  GcType type = gc_page_type(page);
  size_t count = (size_t)chunk->width * (size_t)chunk->samples;

  for (int y = 0; y < chunk->height; y++, data += chunk->row_bytes) {
    guint8 *row = gc_page_pixel_at(page, chunk->x, chunk->y + y);

    if (gc_tiff_is_plain(layout, chunk, page)) {
      memcpy(row, data, count * (size_t)gc_type_bytes(type));
      continue;
    }
    for (size_t i = 0; i < count; i++) {
      guint64 value = load_sample(data, i, layout->bits);
      size_t at = sample_index(chunk, page, i);

      if (is_half(layout, page))
        ((float *)row)[at] = gc_half_to_float((guint32)value);
      else if (is_index(page, at))
        gc_store_bits(type, row, at, value);
      else
        gc_store_bits(type, row, at, rescale(value, layout->bits, 8 * gc_type_bytes(type)));
    }
  }
}

void gc_tiff_pack(const GcTiffLayout *layout, const GcTiffChunk *chunk, guint8 *data,
                  const GcPage *page) {
  GcType type = gc_page_type(page);
  size_t count = (size_t)chunk->width * (size_t)chunk->samples;

  memset(data, 0, chunk->bytes);
  for (int y = 0; y < chunk->height; y++, data += chunk->row_bytes) {
    const guint8 *row = gc_page_pixel_at(page, chunk->x, chunk->y + y);

    if (gc_tiff_is_plain(layout, chunk, page)) {
      memcpy(data, row, count * (size_t)gc_type_bytes(type));
      continue;
    }
    for (size_t i = 0; i < count; i++) {
      size_t at = sample_index(chunk, page, i);

      store_sample(data, i, layout->bits,
                   is_half(layout, page) ? gc_float_to_half(((const float *)row)[at])
                   : is_index(page, at)  ? gc_load_bits(type, row, at) & ((1u << layout->bits) - 1)
                                         : rescale(gc_load_bits(type, row, at),
                                                   8 * gc_type_bytes(type), layout->bits));
    }
  }
}
