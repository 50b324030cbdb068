/* Prefix sums, which tell each thread where its share of a stream starts. */
#pragma once

#include "cuda/jpeg/frame.cuh"

struct GcPrefixSums {
  static constexpr int GROUP = 2048;

  uint32_t *within; /* the sum of the earlier items of the same group */
  uint64_t *groups; /* the sum of the earlier groups */
  int n;

  /* The sum of the items before @i, which may be `n`. */
  __device__ uint64_t before(int i) const {
    return groups[i / GROUP] + within[i];
  }
};

/* The caller's kernel puts @n items into `within`. */
GcPrefixSums gc_prefix_sums_new(GcRun *run, int n);

/* Replaces the items by their sums. Where a group's sum overflows, the low 32 bits stay right. */
void gc_prefix_sums_add_up(GcRun *run, const GcPrefixSums &sums);
