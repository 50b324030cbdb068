#include "engine/cpu/weighting.h"

GC_VECTORISED void gc_cpu_finish_row(const GcWeighting *shared, const GcView *in, const GcView *out,
                                     int x, int y, int n, GcVec *sums) {
  const GcWeighting weighting = *shared;
  GcVec source[GC_CPU_CHUNK];

  for (int start = 0; start < n; start += GC_CPU_CHUNK) {
    int count = MIN(n - start, GC_CPU_CHUNK);
    GcVec *chunk = sums + start;
    bool needs_source = false;

    for (int i = 0; i < count; i++)
      needs_source |= gc_weighting_needs_source(&weighting, chunk[i]);
    if (needs_source)
      gc_cpu_read_row(in, gc_plain_reading(weighting.reading.linear), x + start, y, count, source);
    if (needs_source || weighting.alpha != GC_ALPHA_SEPARATE || weighting.offset != 0)
      for (int i = 0; i < count; i++)
        chunk[i] = gc_weighting_finish(&weighting, chunk[i], needs_source ? source[i] : chunk[i]);
  }
  gc_cpu_write_row(out, weighting.reading.linear, x, y, n, sums);
}
