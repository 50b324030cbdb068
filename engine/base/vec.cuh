/* GcVec for nvcc, whose device code has no vector types with arithmetic. See pixel.h. */
#pragma once

extern "C++" {

struct __align__(16) GcVec {
  float lanes[4];

  __host__ __device__ float &operator[](int i) {
    return lanes[i];
  }
  __host__ __device__ float operator[](int i) const {
    return lanes[i];
  }
};

GC_INLINE GcVec gc_vec(float r, float g, float b, float a) {
  return {{r, g, b, a}};
}

GC_INLINE GcVec operator+(GcVec a, GcVec b) {
  return gc_vec(a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]);
}

GC_INLINE GcVec operator-(GcVec a, GcVec b) {
  return gc_vec(a[0] - b[0], a[1] - b[1], a[2] - b[2], a[3] - b[3]);
}

GC_INLINE GcVec operator*(GcVec a, GcVec b) {
  return gc_vec(a[0] * b[0], a[1] * b[1], a[2] * b[2], a[3] * b[3]);
}

GC_INLINE GcVec operator/(GcVec a, GcVec b) {
  return gc_vec(a[0] / b[0], a[1] / b[1], a[2] / b[2], a[3] / b[3]);
}

GC_INLINE GcVec operator*(GcVec a, float b) {
  return gc_vec(a[0] * b, a[1] * b, a[2] * b, a[3] * b);
}

GC_INLINE GcVec gc_lift_colors(GcVec p, float lift) {
  for (int c = 0; c < 3; c++)
    p[c] = (p[c] < 0 ? 0 : p[c]) + lift;
  return p;
}

GC_INLINE GcVec gc_divide_above(GcVec a, GcVec b, float least) {
  for (int c = 0; c < 4; c++)
    a[c] = a[c] == 0 || b[c] <= least ? 0 : a[c] / b[c];
  return a;
}
}
