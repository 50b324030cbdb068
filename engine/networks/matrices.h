/* What a transformer is made of: products of matrices, and two functions of a matrix's rows. All of
 * it is float32, as published weights are, so those are used as they lie in their file. */
#pragma once

#include "engine/api/run.h"

G_BEGIN_DECLS

typedef enum { GC_AS_IT_IS, GC_RELU, GC_GELU } GcActivation;

/* The error function is 7.1.26 of Abramowitz and Stegun, which is good to 1.5e-7. */
GC_INLINE float gc_gelu(float v) {
  const float x = fabsf(v) * (float)M_SQRT1_2, t = gc_reciprocal(1 + 0.3275911f * x);
  const float tail =
      t *
      (0.254829592f +
       t * (-0.284496736f + t * (1.421413741f + t * (-1.453152027f + t * 1.061405429f)))) *
      gc_exp2(MAX(-x * x * (float)M_LOG2E, -60.f)) * 0.5f;

  return v * (v > 0 ? 1 - tail : tail);
}

GC_INLINE float gc_activate(GcActivation activation, float v) {
  return activation == GC_GELU ? gc_gelu(v) : activation == GC_RELU ? MAX(v, 0) : v;
}

/* How many floats lie between two rows, two heads and two windows of attention. */
typedef struct {
  int row, head, window;
} GcStrides;

/* For each window and head: c = activation(scale * a * b + bias). a is m x k, and c is m x n. */
typedef struct {
  const float *a, *b, *bias; /* there may be no bias */
  float *c;
  GcStrides a_strides, b_strides, c_strides;
  int m, n, k, heads, windows;
  bool b_is_transposed; /* its rows are the n outputs, as a linear layer's are */
  bool adds;            /* to what c holds */
  float scale;
  GcActivation activation;
} GcProduct;

GC_INLINE ptrdiff_t gc_product_offset(const GcProduct *p, GcStrides strides, int batch) {
  return (ptrdiff_t)(batch / p->heads) * strides.window +
         (ptrdiff_t)(batch % p->heads) * strides.head;
}

/* Each row is brought to a mean of 0 and a variance of 1, and then gets its gains and biases. */
typedef struct {
  const float *from, *gains, *biases;
  float *to; /* may be `from` */
  int rows, length;
  float epsilon;
  GcActivation activation;
} GcLayerNorm;

struct GcMatrixOps {
  void (*product)(GcRun *run, const GcProduct *product);
  void (*layer_norm)(GcRun *run, const GcLayerNorm *norm);
  void (*softmax)(GcRun *run, float *matrix, int rows, int length);
};

G_END_DECLS
