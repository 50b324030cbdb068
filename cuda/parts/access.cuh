/* Reading and writing a layer's pixels inside a kernel, so that conversion needs no pass of its
 * own.
 *
 * Every kernel can take any format. The fastest ones are also compiled for the two layouts in which
 * a pixel is one aligned load. */
#pragma once

#include "cuda/parts/launch.cuh"
#include "engine/parts/convolution.h"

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

/* Unpacks four 16-bit samples, also through 2^23. */
GC_DEVICE GcVec gc_unpack_words(uint2 raw) {
  GcVec samples;

  GC_UNROLL
  for (int i = 0; i < 4; i++)
    samples[i] = fmaf(
        gc_bits_float(__byte_perm(i < 2 ? raw.x : raw.y, 0x4b000000u, i % 2 ? 0x7432u : 0x7410u)),
        1.f / 65535, -0x1p23f * (1.f / 65535));
  return samples;
}

GC_DEVICE uint2 gc_pack_words(GcVec samples) {
  auto level = [&](int i) { return gc_float_bits(fmaf(gc_saturate(samples[i]), 65535, 0x1p23f)); };

  return {__byte_perm(level(0), level(1), 0x5410), __byte_perm(level(2), level(3), 0x5410)};
}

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
GC_DEVICE GcVec gc_finish(const GcWeighting &weighting, const GcView &in, int x, int y, GcVec sum) {
  GcVec source = sum;

  if (gc_weighting_needs_source(&weighting, sum))
    source = gc_get<L>(in, weighting.reading.linear, x, y);
  return gc_weighting_finish(&weighting, sum, source);
}

/* The functions below take several pixels, so that what a job asks for is tested once for them all.
 * Tested for each pixel, it costs more than a 3x3 convolution does. */

template <int N>
GC_DEVICE void gc_convert_all(const GcColorSpace &space, GcVec (&pixels)[N], bool from_linear,
                              bool to_linear) {
  if (to_linear && !from_linear) {
    GC_UNROLL
    for (GcVec &p : pixels)
      p = gc_to_space(&space, p, false, true);
  } else if (from_linear && !to_linear) {
    GC_UNROLL
    for (GcVec &p : pixels)
      p = gc_to_space(&space, p, true, false);
  }
}

/* Pixels at even steps, which may lie anywhere. */
struct GcStride {
  int x, y, dx, dy, count;
};

/* Reads the pixels of @s into elements of @to that lie @step apart, with N loads in flight. */
template <GcLayout L, int N>
GC_DEVICE void gc_load_tile(const GcView &view, GcReading reading, GcStride s, GcVec *to,
                            int step) {
  if (s.count <= 0)
    return;
  if ((s.x | s.y) < 0 || s.x + (s.count - 1) * s.dx >= view.width ||
      s.y + (s.count - 1) * s.dy >= view.height) {
#pragma unroll 1
    for (int i = 0; i < s.count; i++)
      to[i * step] = gc_sample<L>(view, reading, s.x + i * s.dx, s.y + i * s.dy);
    return;
  }
  constexpr int BATCH = L == GC_ANY ? 1 : N; // NOLINT(bugprone-branch-clone): N may be 1
  const char *pixel = gc_address<L>(view, s.x, s.y);
  const size_t bytes = s.dy * view.pitch + s.dx * GcAccess<L>::bytes(view.format);
#pragma unroll 1
  for (; s.count > 0; s.count -= BATCH, to += BATCH * step) {
    typename GcAccess<L>::Raw raws[BATCH] = {};
    GcVec pixels[BATCH];

    GC_UNROLL
    for (int i = 0; i < BATCH; i++, pixel += bytes)
      if (i < s.count)
        raws[i] = GcAccess<L>::fetch(view.format, pixel);
    GC_UNROLL
    for (int i = 0; i < BATCH; i++)
      pixels[i] = GcAccess<L>::unpack(view.format, raws[i]);
    gc_convert_all(view.format.space, pixels, view.format.linear, reading.linear);
    if (reading.premultiply) {
      GC_UNROLL
      for (GcVec &p : pixels)
        p = gc_premultiply(p);
    }
    GC_UNROLL
    for (int i = 0; i < BATCH; i++)
      if (i < s.count)
        to[i * step] = pixels[i];
  }
}

/* Turns the first @count sums into pixels, from (@x, @y) down. */
template <GcLayout In, GcLayout Out, int N>
GC_DEVICE void gc_finish_column(GcWeighting weighting, const GcView &in, const GcView &out, int x,
                                int y, int count, GcVec (&sums)[N]) {
  bool plain = weighting.channels == GC_ALL_COLORS && weighting.alpha == GC_ALPHA_SEPARATE;
  bool needs_source = false;

  GC_UNROLL
  for (int i = 0; !plain && i < N; i++)
    needs_source |= gc_weighting_needs_source(&weighting, sums[i]);
  if (needs_source) {
    GC_UNROLL
    for (int i = 0; i < N; i++)
      sums[i] = gc_weighting_finish(
          &weighting, sums[i], gc_get<In>(in, weighting.reading.linear, x, y + MIN(i, count - 1)));
  } else if (!plain) {
    weighting.channels = GC_ALL_COLORS;
    weighting.alpha = GC_ALPHA_WEIGHTED;
    GC_UNROLL
    for (GcVec &sum : sums)
      sum = gc_weighting_finish(&weighting, sum, sum);
  } else if (weighting.offset != 0) {
    GC_UNROLL
    for (GcVec &sum : sums)
      sum = sum + gc_splat(weighting.offset);
  }
  gc_convert_all(out.format.space, sums, weighting.reading.linear, out.format.linear);

  char *pixel = gc_address<Out>(out, x, y);
  GC_UNROLL
  for (int i = 0; i < N; i++, pixel += out.pitch)
    if (i < count)
      GcAccess<Out>::store(out.format, pixel, sums[i]);
}
