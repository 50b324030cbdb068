#include "engine/filters/rank/median-columns.h"

/* One channel of one tile. */
typedef struct {
  GcRect rect;        /* of the results */
  int channel;        /* 0 to 3; a grey layer has 0 and 3 */
  int pitch, size;    /* of the rectangle with its margins */
  uint32_t *cells;    /* for each sample, its weight << 8 | its bucket */
  uint64_t *keys;     /* deep samples only: their bits, made to sort as integers */
  uint32_t *order[2]; /* their positions, y << 16 | x; sort() leaves its result in the first */
} Tile;

size_t gc_cpu_median_scratch(const GcMedian *m, GcType type, int w, int h) {
  size_t size = (size_t)(w + 2 * m->radius) * (size_t)(h + 2 * m->radius);

  return (size + 1) / 2 * 2 * (type == GC_U8 ? 4 : 20);
}

static Tile lay_out(const GcMedian *m, const GcFormat *format, GcRect rect, int index,
                    void *memory) {
  Tile tile = {rect, gc_median_channel(m, format, index), rect.w + 2 * m->radius, .keys = memory};

  tile.size = tile.pitch * (rect.h + 2 * m->radius);
  tile.cells = (uint32_t *)(tile.keys + (format->type == GC_U8 ? 0 : tile.size));
  tile.order[0] = tile.cells + tile.size;
  tile.order[1] = tile.order[0] + tile.size;
  return tile;
}

GC_INLINE void gather(const GcMedian *m, GcType type, const GcView *in, const Tile *tile) {
  for (int y = 0, i = 0; i < tile->size; y++) {
    for (int x = 0; x < tile->pitch; x++, i++) {
      const char *pixel =
          gc_view_find(in, m->border, tile->rect.x - m->radius + x, tile->rect.y - m->radius + y);
      uint64_t key = gc_median_key(type, &in->format, pixel, tile->channel);

      tile->cells[i] = gc_median_weight(m, type, &in->format, pixel, tile->channel) << 8 |
                       (type == GC_U8 ? (uint32_t)key : 0);
      if (type != GC_U8) {
        tile->keys[i] = key;
        tile->order[0][i] = (uint32_t)(y << 16 | x);
      }
    }
  }
}

/* A radix sort, a byte at a time. Then each sample gets its bucket. */
static void sort(const Tile *tile, int key_bytes) {
  for (int digit = 0; digit < key_bytes; digit++) {
    const uint32_t *from = tile->order[digit % 2];
    uint32_t *to = tile->order[1 - digit % 2], starts[257] = {0};

    for (int i = 0; i < tile->size; i++)
      starts[(tile->keys[i] >> 8 * digit & 255) + 1]++;
    for (int i = 0; i < 256; i++)
      starts[i + 1] += starts[i];
    for (int i = 0; i < tile->size; i++)
      to[starts[tile->keys[gc_median_index(from[i], tile->pitch)] >> 8 * digit & 255]++] = from[i];
  }
  for (int i = 0; i < tile->size; i++)
    tile->cells[gc_median_index(tile->order[0][i], tile->pitch)] |=
        (uint32_t)(i / gc_median_bucket_size(tile->size));
}

/* The key of the sample in @bucket at which the window's weight there reaches @rank. */
GC_INLINE uint64_t search(const GcMedian *m, const Tile *tile, int x, int y, int bucket,
                          uint64_t rank) {
  for (const uint32_t *position = tile->order[0] + bucket * gc_median_bucket_size(tile->size);;
       position++) {
    if (!gc_median_in_window(m, x, y, *position))
      continue;
    int i = gc_median_index(*position, tile->pitch);
    if (tile->cells[i] >> 8 >= rank)
      return tile->keys[i];
    rank -= tile->cells[i] >> 8;
  }
}

/* One column's histogram, and the bucket that held the last result. */
typedef struct {
  void *counts;
  bool wide;
  uint32_t pivot;
  uint64_t below, total; /* the weight before the pivot, and in all */
} Window;

GC_INLINE uint64_t count_of(const Window *w, uint32_t bucket) {
  return w->wide ? ((uint64_t *)w->counts)[bucket] : ((uint32_t *)w->counts)[bucket];
}

/* The changes of the sums are left in @below and @total, which one row cannot overflow. */
GC_INLINE void add(const Window *w, uint32_t cell, int sign, int *below, int *total) {
  uint32_t at = cell & 255;
  int weight = sign * (int)(cell >> 8);

  if (w->wide)
    ((uint64_t *)w->counts)[at] += (uint64_t)(int64_t)weight;
  else
    ((uint32_t *)w->counts)[at] += (uint32_t)weight;
  *below += (cell & 255) < w->pivot ? weight : 0;
  *total += weight;
}

/* @wide is GcMedian.wide, as a constant. */
GC_INLINE void make_column(const GcMedian *m, const GcFormat *format, const GcView *out,
                           const Tile *tile, int x, void *counts, bool wide) {
  const int side = 2 * m->radius + 1, pitch = tile->pitch;
  const uint32_t share = gc_median_share(m, tile->channel);
  const uint32_t *centre = tile->cells + m->radius * pitch + x;
  Window w = {counts, wide, 0, 0, 0};
  uint64_t rank = 0;

  for (int i = 0; i < GC_MEDIAN_BUCKETS; i++)
    gc_store_bits(wide ? GC_DOUBLE : GC_U32, counts, (size_t)i, 0);
  for (int i = 0; i < side; i++) {
    int below = 0, total = 0, extent = m->extent[i];

    for (int j = -extent; j <= extent; j++)
      add(&w, centre[j * pitch + i], 1, &below, &total);
    w.total += (uint64_t)total;
  }
  for (int y = 0; y < tile->rect.h; y++, centre += pitch) {
    int below = 0, total = 0;

    /* Loads go four columns ahead of the counts, which the compiler takes to alias them. */
    for (int i = 0; y > 0 && i < side; i += 4) {
      uint32_t leaving[4], entering[4];

      for (int k = 0; k < 4; k++) {
        int column = MIN(i + k, side - 1), reach = m->extent[column] * pitch;

        leaving[k] = centre[column - reach - pitch];
        entering[k] = centre[column + reach];
      }
      for (int k = 0; k < 4; k++) {
        if (i + k < side) {
          add(&w, leaving[k], -1, &below, &total);
          add(&w, entering[k], 1, &below, &total);
        }
      }
    }
    w.below += (uint64_t)(int64_t)below;
    w.total += (uint64_t)(int64_t)total;
    if (y == 0 || total != 0)
      rank = gc_median_rank(share, w.total);

    uint64_t bits = 0;
    if (w.total > 0) {
      while (w.below >= rank)
        w.below -= count_of(&w, --w.pivot);
      for (uint64_t here; w.below + (here = count_of(&w, w.pivot)) < rank; w.pivot++)
        w.below += here;
      bits = format->type == GC_U8
                 ? w.pivot
                 : gc_median_flip(format->type, search(m, tile, x, y, (int)w.pivot, rank - w.below),
                                  false);
    }
    gc_median_store(format, out, tile->rect.x + x, tile->rect.y + y, tile->channel, bits);
  }
}

GC_VECTORISED void gc_cpu_median_columns(const GcMedian *median, const GcView *source,
                                         const GcView *result, GcRect rect, void *scratch) {
  const GcMedian m = *median;
  const GcView in = *source, out = *result;
  uint64_t wide_counts[GC_MEDIAN_BUCKETS];
  uint32_t counts[GC_MEDIAN_BUCKETS];

  for (int index = 0; index < m.n_channels; index++) {
    const Tile tile = lay_out(&m, &in.format, rect, index, scratch);

#define GATHER(type) gather(&m, type, &in, &tile)
    GC_SWITCH_TYPE(in.format.type, GATHER);
    if (in.format.type != GC_U8)
      sort(&tile, gc_type_bytes(in.format.type));
    for (int x = 0; x < rect.w; x++) {
      if (m.wide)
        make_column(&m, &in.format, &out, &tile, x, wide_counts, true);
      else
        make_column(&m, &in.format, &out, &tile, x, counts, false);
    }
  }
}
