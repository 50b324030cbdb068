/* Rows of pixels to and from float. Each step is a loop over a flat array, which vectorises. */
#include "engine/cpu/cpu.h"

/* The analyser loses track of how many samples one loop has filled for the next. */
// NOLINTBEGIN(clang-analyzer-core.CallAndMessage)
GC_VECTORISED void gc_cpu_apply_curve(const GcColorSpace *shared, bool to_linear,
                                      const float *restrict from, float *restrict to, size_t n) {
  const GcColorSpace space = *shared;

  if (to_linear)
    for (size_t i = 0; i < n; i++)
      to[i] = gc_decode(&space, from[i]);
  else
    for (size_t i = 0; i < n; i++)
      to[i] = gc_encode(&space, from[i]);
}

GC_INLINE void load_samples(GcType type, const void *restrict from, float *restrict to, size_t n) {
  for (size_t i = 0; i < n; i++)
    to[i] = gc_load_sample(type, from, i);
}

GC_VECTORISED void gc_cpu_load_samples(GcType type, const void *from, float *to, size_t n) {
#define LOAD(type) load_samples(type, from, to, n)
  GC_SWITCH_TYPE(type, LOAD);
}

GC_INLINE void store_samples(GcType type, const float *restrict from, void *restrict to, size_t n) {
  for (size_t i = 0; i < n; i++)
    gc_store_sample(type, to, i, from[i]);
}

// NOLINTEND(clang-analyzer-core.CallAndMessage)

GC_INLINE GcVec with_alpha(GcVec p, float alpha) {
  p[3] = alpha;
  return p;
}

/* Whether pixels of @format are GcVecs already. Without alpha, the last lane may hold anything. */
static bool holds_vectors(const GcFormat *format, bool linear) {
  return format->type == GC_FLOAT && format->channels == 4 && format->linear == linear;
}

typedef struct {
  GcFormat format;
  float values[];
} Levels;

/* What each level of an 8- or 16-bit @format is in the other space. A thread keeps its last table.
 */
static const float *convert_levels(const GcFormat *format) {
  static GPrivate kept = G_PRIVATE_INIT(g_free);
  Levels *levels = g_private_get(&kept);

  if (levels && gc_format_equal(format, &levels->format))
    return levels->values;

  const size_t n = (size_t)gc_type_white(format->type) + 1;
  g_autofree float *stored = g_new(float, n);

  for (size_t i = 0; i < n; i++)
    stored[i] = (float)i * (1.f / (float)(n - 1));
  levels = g_malloc(sizeof *levels + n * sizeof(float));
  levels->format = *format;
  gc_cpu_apply_curve(&format->space, !format->linear, stored, levels->values, n);
  g_private_replace(&kept, levels);
  return levels->values;
}

/* Loads are what limits this, so the samples come a word at a time. */
GC_INLINE void look_up_levels(GcType type, const float *restrict levels, const char *from,
                              float *restrict to, size_t n) {
  const size_t bytes = (size_t)gc_type_bytes(type), each = sizeof(uint32_t) / bytes;
  size_t i = 0;

#pragma GCC unroll 4
  for (; G_BYTE_ORDER == G_LITTLE_ENDIAN && i + each <= n; i += each) {
    uint32_t word;

    memcpy(&word, from + i * bytes, sizeof word);
#pragma GCC unroll 4
    for (size_t k = 0; k < each; k++)
      to[i + k] = levels[word >> 8 * bytes * k & ((1u << 8 * bytes) - 1)];
  }
  for (; i < n; i++)
    to[i] = levels[gc_load_bits(type, from, i)];
}

GC_VECTORISED void gc_cpu_load_in_space(const GcFormat *format, bool linear, const void *from,
                                        float *restrict to, size_t n) {
  const char *samples = from;
  float stored[GC_CPU_CHUNK];

  if (format->linear == linear) {
    gc_cpu_load_samples(format->type, from, to, n);
  } else if (format->type == GC_U8) {
    look_up_levels(GC_U8, convert_levels(format), from, to, n);
  } else if (format->type == GC_U16) {
    look_up_levels(GC_U16, convert_levels(format), from, to, n);
  } else {
    for (size_t i = 0; i < n; i += GC_CPU_CHUNK) {
      gc_cpu_load_samples(format->type, samples + i * (size_t)gc_type_bytes(format->type), stored,
                          MIN(n - i, GC_CPU_CHUNK));
      gc_cpu_apply_curve(&format->space, linear, stored, to + i, MIN(n - i, GC_CPU_CHUNK));
    }
  }
}

GC_INLINE void read_converted_bytes(const GcFormat *format, const uint8_t *from, size_t n,
                                    GcVec *restrict row) {
  const float *levels = convert_levels(format);
  const size_t channels = (size_t)format->channels, step = gc_is_grey(format) ? 0 : 1;

  for (size_t i = 0; i < n; i++, from += channels)
    row[i] = gc_vec(levels[from[0]], levels[from[step]], levels[from[2 * step]], 1);
  from -= n * channels;
  for (size_t i = 0; format->alpha && i < n; i++)
    row[i][3] = gc_load_sample(GC_U8, from, (i + 1) * channels - 1);
}

GC_INLINE void read_any(const GcFormat *format, GcReading reading, const char *pixels, size_t n,
                        GcVec *restrict row) {
  float stored[GC_CPU_CHUNK * 4 + 1], converted[GC_CPU_CHUNK * 4 + 1];
  size_t channels = (size_t)format->channels;
  const float *colors = stored;

  gc_cpu_load_samples(format->type, pixels, stored, n * channels);
  stored[n * channels] = converted[n * channels] = 0;
  if (format->linear != reading.linear) {
    gc_cpu_apply_curve(&format->space, reading.linear, stored, converted, n * channels);
    colors = converted;
  }
  if (gc_is_grey(format))
    for (size_t i = 0; i < n; i++)
      row[i] = with_alpha(gc_splat(colors[i * channels]), format->alpha ? stored[i * 2 + 1] : 1);
  else if (format->alpha)
    for (size_t i = 0; i < n; i++)
      row[i] = with_alpha(gc_cpu_load_vec(colors + i * 4), stored[i * 4 + 3]);
  else
    for (size_t i = 0; i < n; i++)
      row[i] = with_alpha(gc_cpu_load_vec(colors + i * channels), 1);
}

GC_VECTORISED static void read_chunk(const GcFormat *format, GcReading reading, const char *pixels,
                                     size_t n, GcVec *restrict row) {
  if (holds_vectors(format, reading.linear)) {
    memcpy(row, pixels, n * sizeof *row);
    for (size_t i = 0; !format->alpha && i < n; i++)
      row[i][3] = 1;
  } else if (format->type == GC_U8 && format->linear != reading.linear) {
    read_converted_bytes(format, (const uint8_t *)pixels, n, row);
  } else {
    read_any(format, reading, pixels, n, row);
  }
  if (reading.premultiply && format->alpha)
    for (size_t i = 0; i < n; i++)
      row[i] = gc_premultiply(row[i]);
}

void gc_cpu_read_row(const GcView *view, GcReading reading, int x, int y, int n, GcVec *row) {
  int line = gc_border_index(reading.border, y, view->height);

  for (int i = 0, run = 1; i < n; i += run) {
    int column = gc_border_index(reading.border, x + i, view->width);
    bool forwards = column >= 0 && (column == x + i || reading.border == GC_BORDER_WRAP);

    run = forwards && line >= 0 ? MIN(MIN(n - i, view->width - column), GC_CPU_CHUNK) : 1;
    if (column < 0 || line < 0)
      row[i] = gc_outside(&view->format);
    else if (i > 0 && run == 1 && column == gc_border_index(reading.border, x + i - 1, view->width))
      row[i] = row[i - 1];
    else
      read_chunk(&view->format, reading, gc_view_at(view, column, line), (size_t)run, row + i);
  }
}

const GcVec *gc_cpu_peek_row(const GcView *view, GcReading reading, int x, int y, int n,
                             GcVec *row) {
  if (holds_vectors(&view->format, reading.linear) && view->format.alpha && !reading.premultiply &&
      x >= 0 && x + n <= view->width && y >= 0 && y < view->height) {
    const void *pixels = gc_view_at(view, x, y);

    if ((uintptr_t)pixels % _Alignof(GcVec) == 0)
      return pixels;
  }
  gc_cpu_read_row(view, reading, x, y, n, row);
  return row;
}

void gc_cpu_read_rect(const GcView *view, GcReading reading, GcRect rect, GcVec *pixels) {
  for (int y = 0; y < rect.h; y++)
    gc_cpu_read_row(view, reading, rect.x, rect.y + y, rect.w, pixels + (size_t)y * (size_t)rect.w);
}

GC_VECTORISED static void write_chunk(const GcFormat *format, bool linear, const GcVec *row,
                                      size_t n, char *pixels) {
  float packed[GC_CPU_CHUNK * 4 + 1], converted[GC_CPU_CHUNK * 4];
  size_t channels = (size_t)format->channels;
  const float *samples = channels == 4 ? (const float *)row : packed;

  if (channels == 3)
    for (size_t i = 0; i < n; i++)
      memcpy(packed + i * 3, &row[i], sizeof *row);
  else if (channels < 3)
    for (size_t i = 0; i < n; i++) {
      packed[i * channels] = row[i][0];
      packed[i * channels + 1] = row[i][3];
    }
  if (format->linear != linear) {
    gc_cpu_apply_curve(&format->space, format->linear, samples, converted, n * channels);
    for (size_t i = 0; format->alpha && i < n; i++)
      converted[(i + 1) * channels - 1] = row[i][3];
    samples = converted;
  }
#define STORE(type) store_samples(type, samples, pixels, (n) * (channels))
  GC_SWITCH_TYPE(format->type, STORE);
}

void gc_cpu_write_row(const GcView *view, bool linear, int x, int y, int n, const GcVec *row) {
  if (holds_vectors(&view->format, linear)) {
    memcpy(gc_view_at(view, x, y), row, (size_t)n * sizeof *row);
    return;
  }
  for (int i = 0; i < n; i += GC_CPU_CHUNK)
    write_chunk(&view->format, linear, row + i, (size_t)MIN(n - i, GC_CPU_CHUNK),
                gc_view_at(view, x + i, y));
}

typedef struct {
  const GcMap *map;
  GcMapRow row;
  const void *state;
} Mapping;

static void map_tile(const void *data, GcRect tile, G_GNUC_UNUSED void *scratch) {
  const Mapping *mapping = data;
  const GcMap *map = mapping->map;
  GcReading reading = gc_plain_reading(map->linear);
  GcVec rows[3][GC_CPU_CHUNK];

  for (int y = tile.y; y < tile.y + tile.h; y++) {
    for (int x = tile.x; x < tile.x + tile.w; x += GC_CPU_CHUNK) {
      int n = MIN(GC_CPU_CHUNK, tile.x + tile.w - x);
      const GcVec *inputs[3] = {rows[0]};

      gc_cpu_read_row(&map->in[0], reading, x, y, n, rows[0]);
      for (int i = 1; i < map->n_in; i++)
        inputs[i] = gc_cpu_peek_row(&map->in[i], reading, x, y, n, rows[i]);
      mapping->row(mapping->state, x, y, n, rows[0], inputs[map->n_in > 1], inputs[map->n_in - 1],
                   NULL);
      gc_cpu_write_row(&map->out, map->linear, x, y, n, rows[0]);
    }
  }
}

void gc_cpu_map(GcRun *run, const GcMapper *mapper, const GcMap *map, const void *state) {
  gc_cpu_for_tiles(run, map->rect, 16 * GC_CPU_CHUNK, 8, 0, map_tile,
                   &(Mapping){map, mapper->row, state});
}
