/* Reading and writing a layer's pixels inside a kernel, so that conversion needs no pass of its
 * own.
 *
 * Every kernel can take any format. The fastest ones are also compiled for the two layouts in which
 * a pixel is one aligned load. */
#pragma once

#include "kernels/launch.cuh"
#include "parts/convolution.h"

enum GcLayout { GC_ANY, GC_RGBA8, GC_RGBAF };

static inline GcLayout gc_layout(const GcView *view) {
  const GcFormat &format = view->format;

  return format.channels != 4      ? GC_ANY
         : format.type == GC_U8    ? GC_RGBA8
         : format.type == GC_FLOAT ? GC_RGBAF
                                   : GC_ANY;
}

static inline GcLayout gc_layout(const GcView *a, const GcView *b) {
  return gc_layout(a) == gc_layout(b) ? gc_layout(a) : GC_ANY;
}

/* The instance of a kernel template for a layout that is known only at run time. */
// NOLINTBEGIN(bugprone-macro-parentheses): the name of a template cannot stand in parentheses
#define GC_FOR_LAYOUT(layout, kernel)                                                              \
  ((layout) == GC_RGBA8   ? kernel<GC_RGBA8>                                                       \
   : (layout) == GC_RGBAF ? kernel<GC_RGBAF>                                                       \
                          : kernel<GC_ANY>)
// NOLINTEND(bugprone-macro-parentheses)

/* fetch() only loads, so that several can be in flight before the first unpack(). */
template <GcLayout> struct GcAccess {
  typedef GcVec Raw;

  GC_DEVICE size_t bytes(const GcFormat &format) {
    return gc_pixel_bytes(&format);
  }
  GC_DEVICE Raw fetch(const GcFormat &format, const char *pixel) {
    return gc_load(&format, pixel);
  }
  GC_DEVICE GcVec unpack(const GcFormat &, Raw raw) {
    return raw;
  }
  GC_DEVICE void store(const GcFormat &format, char *pixel, GcVec p) {
    gc_store(&format, pixel, p);
  }
};

template <> struct GcAccess<GC_RGBAF> {
  typedef GcVec Raw;

  GC_DEVICE size_t bytes(const GcFormat &) {
    return sizeof(Raw);
  }
  GC_DEVICE Raw fetch(const GcFormat &, const char *pixel) {
    return *reinterpret_cast<const Raw *>(pixel);
  }
  GC_DEVICE GcVec unpack(const GcFormat &format, Raw raw) {
    return gc_vec(raw[0], raw[1], raw[2], format.alpha ? raw[3] : 1);
  }
  GC_DEVICE void store(const GcFormat &, char *pixel, GcVec p) {
    *reinterpret_cast<GcVec *>(pixel) = p;
  }
};

/* Conversions between integer and float run at an eighth of the rate of arithmetic. A byte in the
 * low bits of 2^23 is a float already. */
template <> struct GcAccess<GC_RGBA8> {
  typedef uint32_t Raw;

  GC_DEVICE size_t bytes(const GcFormat &) {
    return sizeof(Raw);
  }
  GC_DEVICE Raw fetch(const GcFormat &, const char *pixel) {
    return *reinterpret_cast<const Raw *>(pixel);
  }
  GC_DEVICE float sample(Raw raw, unsigned i) {
    return fmaf(gc_bits_float(__byte_perm(raw, 0x4b000000u, 0x7440u + i)), 1.f / 255,
                -0x1p23f * (1.f / 255));
  }
  GC_DEVICE GcVec unpack(const GcFormat &, Raw raw) {
    return gc_vec(sample(raw, 0), sample(raw, 1), sample(raw, 2), sample(raw, 3));
  }
  GC_DEVICE uint32_t level(float v) {
    return gc_float_bits(fmaf(gc_saturate(v), 255, 0x1p23f));
  }
  GC_DEVICE Raw pack(GcVec p) {
    return __byte_perm(__byte_perm(level(p[0]), level(p[1]), 0x40),
                       __byte_perm(level(p[2]), level(p[3]), 0x40), 0x5410);
  }
  GC_DEVICE void store(const GcFormat &, char *pixel, GcVec p) {
    *reinterpret_cast<Raw *>(pixel) = pack(p);
  }
};

template <GcLayout L> GC_DEVICE char *gc_address(const GcView &view, int x, int y) {
  return gc_view_row(&view, y) + size_t(gc_view_column(&view, x)) * GcAccess<L>::bytes(view.format);
}

template <GcLayout L>
GC_DEVICE GcVec gc_convert(const GcView &view, GcReading reading, typename GcAccess<L>::Raw raw) {
  return gc_prepare(&view.format, reading, GcAccess<L>::unpack(view.format, raw));
}

/* A pixel of the layer, with straight alpha. */
template <GcLayout L> GC_DEVICE GcVec gc_get(const GcView &view, bool linear, int x, int y) {
  return gc_convert<L>(view, gc_plain_reading(linear),
                       GcAccess<L>::fetch(view.format, gc_address<L>(view, x, y)));
}

/* gc_read(), for a known layout. */
template <GcLayout L>
GC_DEVICE GcVec gc_sample(const GcView &view, GcReading reading, int x, int y) {
  x = gc_border_index(reading.border, x, view.width);
  y = gc_border_index(reading.border, y, view.height);
  if ((x | y) < 0)
    return gc_outside(&view.format);
  return gc_convert<L>(view, reading, GcAccess<L>::fetch(view.format, gc_address<L>(view, x, y)));
}

template <GcLayout L> GC_DEVICE void gc_put(const GcView &view, bool linear, char *pixel, GcVec p) {
  GcAccess<L>::store(view.format, pixel,
                     gc_to_space(&view.format.space, p, linear, view.format.linear));
}

template <GcLayout L>
GC_DEVICE void gc_put(const GcView &view, bool linear, int x, int y, GcVec p) {
  gc_put<L>(view, linear, gc_address<L>(view, x, y), p);
}

/* Turns a weighted sum into the pixel for (@x, @y). */
template <GcLayout L>
GC_DEVICE GcVec gc_finish(const GcMixing &mixing, const GcView &in, int x, int y, GcVec sum) {
  GcVec source = sum;

  if (gc_mixing_needs_source(&mixing, sum))
    source = gc_get<L>(in, mixing.reading.linear, x, y);
  return gc_mixing_finish(&mixing, sum, source);
}

/* The block's THREADS threads read @rect, which may lie anywhere, into rows of @pitch GcVecs. The
 * caller synchronises. */
template <GcLayout L, int THREADS>
GC_DEVICE void gc_stage_tile(const GcView &view, GcReading reading, GcRect rect, GcVec *tile,
                             int pitch) {
  constexpr int IN_FLIGHT = L == GC_ANY ? 1 : 5;
  int x = gc_thread() % rect.w, y = gc_thread() / rect.w;
  const int step_x = THREADS % rect.w, step_y = THREADS / rect.w;
  auto advance = [&] {
    x += step_x;
    y += step_y + (x >= rect.w);
    x -= x >= rect.w ? rect.w : 0;
  };

  if (rect.x < 0 || rect.y < 0 || rect.x + rect.w > view.width || rect.y + rect.h > view.height) {
    for (; y < rect.h; advance())
      tile[y * pitch + x] = gc_sample<L>(view, reading, rect.x + x, rect.y + y);
    return;
  }
  const char *corner = gc_address<L>(view, rect.x, rect.y);
  while (y < rect.h) {
    typename GcAccess<L>::Raw raws[IN_FLIGHT];
    int places[IN_FLIGHT];

    GC_UNROLL
    for (int i = 0; i < IN_FLIGHT; i++, advance()) {
      places[i] = y < rect.h ? y * pitch + x : -1;
      raws[i] = GcAccess<L>::fetch(view.format, corner + size_t(MIN(y, rect.h - 1)) * view.pitch +
                                                    unsigned(x) * GcAccess<L>::bytes(view.format));
    }
    GC_UNROLL
    for (int i = 0; i < IN_FLIGHT; i++)
      if (places[i] >= 0)
        tile[places[i]] = gc_convert<L>(view, reading, raws[i]);
  }
}
