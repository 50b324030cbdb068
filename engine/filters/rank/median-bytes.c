/* The median of 8-bit pixels that all weigh the same, which is most photographs. Neighbouring
 * columns slide down together, each with a histogram of its own, so no count waits for the one
 * before it and the comparisons are vectorised. */
#include "engine/filters/rank/median-bytes.h"

/* The padding keeps the columns' counts of one level out of each other's cache sets. */
enum { COLUMNS = 32, LEVELS = 256, PADDING = 32 };

typedef struct {
  uint16_t counts[COLUMNS][LEVELS + PADDING];
  uint16_t below[COLUMNS]; /* the samples under the last result */
  uint8_t results[COLUMNS];
} Windows;

/* Copies @padded to a plane for each channel. False if some pixel is not opaque. */
static bool gather(const GcMedian *m, const GcView *in, GcRect padded, uint8_t *planes) {
  static const uint8_t nothing[4];
  const size_t size = (size_t)padded.w * (size_t)padded.h;
  const int channels = in->format.channels;

  for (int y = padded.y; y < padded.y + padded.h; y++) {
    const uint8_t *pixel = nothing;

    for (int x = padded.x; x < padded.x + padded.w; x++, planes++) {
      bool follows = x > MAX(padded.x, 0) && x < in->width && pixel != nothing;

      pixel = follows ? pixel + channels : (const uint8_t *)gc_view_find(in, m->border, x, y);
      pixel = pixel ? pixel : nothing;
      if (in->format.alpha && pixel[channels - 1] != UINT8_MAX)
        return false;
      for (int c = 0; c < channels; c++)
        planes[(size_t)c * size] = pixel[c];
    }
  }
  return true;
}

GC_INLINE void add(Windows *restrict w, const uint8_t *restrict samples, int n, int sign) {
#pragma GCC unroll 8
  for (int x = 0; x < n; x++)
    w->counts[x][samples[x]] += sign;
  for (int x = 0; x < n; x++)
    w->below[x] += samples[x] < w->results[x] ? sign : 0;
}

GC_INLINE void find_rank(Windows *w, int x, unsigned rank) {
  unsigned level = w->results[x], below = w->below[x];

  while (below >= rank)
    below -= w->counts[x][--level];
  while (below + w->counts[x][level] < rank)
    below += w->counts[x][level++];
  w->results[x] = (uint8_t)level;
  w->below[x] = (uint16_t)below;
}

/* @centre is the middle of the left edge of the first window. */
GC_INLINE void slide(const GcMedian *m, const GcFormat *format, const GcView *out, GcRect strip,
                     int channel, const uint8_t *centre, ptrdiff_t pitch) {
  Windows w = {0};
  uint64_t area = 0;

  for (int i = 0; i <= 2 * m->radius; i++)
    for (int j = -m->extent[i]; j <= m->extent[i]; j++, area++)
      add(&w, centre + j * pitch + i, strip.w, 1);

  unsigned rank = (unsigned)gc_median_rank(m->share, area);
  for (int y = 0; y < strip.h; y++, centre += pitch) {
    for (int i = 0; y > 0 && i <= 2 * m->radius; i++) {
      add(&w, centre + i - (m->extent[i] + 1) * pitch, strip.w, -1);
      add(&w, centre + i + m->extent[i] * pitch, strip.w, 1);
    }
    for (int x = 0; x < strip.w; x++) {
      find_rank(&w, x, rank);
      gc_median_store(format, out, strip.x + x, strip.y + y, channel, w.results[x]);
    }
  }
}

GC_VECTORISED bool gc_cpu_median_bytes(const GcMedian *shared, const GcView *in,
                                       const GcView *shared_out, GcRect rect, void *scratch) {
  const GcMedian m = *shared;
  const GcFormat format = in->format;
  const GcView out = *shared_out;
  GcRect padded = gc_rect_pad(rect, m.radius);
  int side = 2 * m.radius + 1;

  if (format.type != GC_U8 || side * side > UINT16_MAX || !gather(&m, in, padded, scratch))
    return false;
  for (int c = 0; c < (gc_is_grey(&format) ? 1 : 3); c++) {
    const uint8_t *row = (uint8_t *)scratch + ((size_t)c * padded.h + m.radius) * padded.w;
    int x = 0;

    /* With a constant width, the loops have no remainders to test for. */
    for (; x + COLUMNS <= rect.w; x += COLUMNS)
      slide(&m, &format, &out, (GcRect){rect.x + x, rect.y, COLUMNS, rect.h}, c, row + x, padded.w);
    if (x < rect.w)
      slide(&m, &format, &out, (GcRect){rect.x + x, rect.y, rect.w - x, rect.h}, c, row + x,
            padded.w);
  }
  for (int i = 0; format.alpha && i < rect.w * rect.h; i++)
    gc_median_store(&format, &out, rect.x + i % rect.w, rect.y + i / rect.w, 3, UINT8_MAX);
  return true;
}
