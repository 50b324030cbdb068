/* The discrete cosine transform of Loeffler, Ligtenberg and Moschytz, in integers. Its constants
 * and the places where it rounds are those of libjpeg's "islow", so that every bit agrees. */
#pragma once

#include "cuda/jpeg/frame.cuh"

/* Unsigned, so that a damaged file's numbers may wrap round. */
using GcFixed = uint32_t;

/* The fractional bits of the constants, and those that are kept between the two directions. */
constexpr int GC_DCT_BITS = 13, GC_DCT_KEPT_BITS = 2;

GC_DEVICE int gc_dct_round(GcFixed value, int n_bits) {
  return int(value + (1u << (n_bits - 1))) >> n_bits;
}

/* The rotation of the even half. */
GC_DEVICE void gc_dct_rotate(GcFixed &a, GcFixed &b) {
  const GcFixed both = (a + b) * 4433;

  a = both + a * 6270;
  b = both - b * 15137;
}

/* The odd half, which is the same both ways. */
GC_DEVICE void gc_dct_mix(GcFixed &a, GcFixed &b, GcFixed &c, GcFixed &d) {
  const GcFixed all = (a + b + c + d) * 9633, ad = (a + d) * 7373, bc = (b + c) * 20995;
  const GcFixed ac = all - (a + c) * 16069, bd = all - (b + d) * 3196;

  a = a * 2446 - ad + ac;
  b = b * 16819 - bc + bd;
  c = c * 25172 - bc + ac;
  d = d * 12299 - ad + bd;
}

/* Both transform eight values that lie STEP apart, and drop @n_bits of the results. */
template <int STEP> GC_DEVICE void gc_dct_forward(int *v, int n_bits) {
  GcFixed sums[4], odd[4];

  GC_UNROLL
  for (int i = 0; i < 4; i++) {
    sums[i] = v[i * STEP] + v[(7 - i) * STEP];
    odd[i] = v[i * STEP] - v[(7 - i) * STEP];
  }

  const GcFixed outer = sums[0] + sums[3], inner = sums[1] + sums[2];
  GcFixed even[4] = {(outer + inner) << GC_DCT_BITS, sums[0] - sums[3],
                     (outer - inner) << GC_DCT_BITS, sums[1] - sums[2]};

  gc_dct_rotate(even[1], even[3]);
  gc_dct_mix(odd[3], odd[2], odd[1], odd[0]);
  GC_UNROLL
  for (int i = 0; i < GC_DCT_SIDE; i++)
    v[i * STEP] = gc_dct_round(i % 2 ? odd[i / 2] : even[i / 2], n_bits);
}

template <int STEP> GC_DEVICE void gc_dct_inverse(int *v, int n_bits) {
  GcFixed in[GC_DCT_SIDE];

  GC_UNROLL
  for (int i = 0; i < GC_DCT_SIDE; i++)
    in[i] = v[i * STEP];
  gc_dct_rotate(in[2], in[6]);
  gc_dct_mix(in[7], in[5], in[3], in[1]);

  const GcFixed sum = (in[0] + in[4]) << GC_DCT_BITS, difference = (in[0] - in[4]) << GC_DCT_BITS;
  const GcFixed even[4] = {sum + in[2], difference + in[6], difference - in[6], sum - in[2]};

  GC_UNROLL
  for (int i = 0; i < 4; i++) {
    v[i * STEP] = gc_dct_round(even[i] + in[2 * i + 1], n_bits);
    v[(7 - i) * STEP] = gc_dct_round(even[i] - in[2 * i + 1], n_bits);
  }
}
