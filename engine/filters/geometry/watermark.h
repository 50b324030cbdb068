/* A mark is scaled by a tent filter, and laid over the picture's perceptual values. */
#pragma once

#include "engine/parts/map.h"

G_BEGIN_DECLS

typedef struct {
  const uint8_t *pixels;
  int width, height;
  GcRect place;
  GcFormat format;   /* of the picture */
  GcColorSpace srgb; /* of the mark; for measured data, their own */
} GcWatermark;

/* The mark's premultiplied colour, at a pixel of its place. */
GC_INLINE GcVec gc_watermark_sample(const GcWatermark *m, int x, int y) {
  const float across = (float)m->width / (float)m->place.w,
              down = (float)m->height / (float)m->place.h;
  const float u = ((float)x + 0.5f) * across - 0.5f, v = ((float)y + 0.5f) * down - 0.5f;
  const float wide = MAX(across, 1), high = MAX(down, 1);
  GcVec sum = gc_splat(0);
  float total = 0;

  for (int j = MAX((int)(v - high), 0); j <= MIN((int)(v + high), m->height - 1); j++) {
    const float of_row = gc_saturate(1 - fabsf((float)j - v) / high);

    for (int i = MAX((int)(u - wide), 0); i <= MIN((int)(u + wide), m->width - 1); i++) {
      const uint8_t *p = m->pixels + ((ptrdiff_t)j * m->width + i) * 4;
      const float weight = of_row * gc_saturate(1 - fabsf((float)i - u) / wide);

      sum = sum + gc_vec(p[0], p[1], p[2], 255) * (weight * (float)p[3]);
      total += weight;
    }
  }
  return sum * (1 / (total * 255 * 255));
}

/* From sRGB's perceptual values to those of @space. Both are premultiplied. */
GC_INLINE GcVec gc_watermark_convert(const GcWatermark *m, const GcColorSpace *space, GcVec mark) {
  const GcVec light = gc_to_space(&m->srgb, mark * (1 / mark[3]), false, true);
  GcVec own = gc_splat(1);

  for (int c = 0; c < 3; c++)
    own[c] = gc_saturate(light[c] + space->gamut[c][0] * (light[0] - light[1]) +
                         space->gamut[c][1] * (light[2] - light[1]));
  return gc_to_space(space, own, true, false) * mark[3];
}

GC_INLINE GcVec gc_watermark(const GcWatermark *m, GcMapInput in) {
  const int x = in.x - m->place.x, y = in.y - m->place.y;

  if ((unsigned)x >= (unsigned)m->place.w || (unsigned)y >= (unsigned)m->place.h)
    return in.a;

  const GcColorSpace *space = &m->format.space;
  GcVec mark = gc_watermark_sample(m, x, y);
  const float grey = gc_luma(&m->srgb, mark);

  if (mark[3] == 0)
    return in.a;
  if (gc_is_grey(&m->format))
    mark = gc_vec(grey, grey, grey, mark[3]);
  mark = gc_watermark_convert(m, space, mark);

  const GcVec sum =
      mark + gc_premultiply(gc_to_space(space, in.a, m->format.linear, false)) * (1 - mark[3]);

  return gc_to_space(space, sum / gc_vec(sum[3], sum[3], sum[3], 1), false, m->format.linear);
}
GC_MAP(gc_watermark, GcWatermark);

G_END_DECLS
