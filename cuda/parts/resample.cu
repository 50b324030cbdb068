/* The changes of scale of a wide Gaussian: see parts/gaussian.h. */
#include "cuda/parts/access.cuh"
#include "engine/parts/gaussian.h"

namespace {

struct Args {
  GcResampling r;
  GcView in, out;
  GcRect rect;
  int run; /* rows of the output that a thread makes */
};

/* Adds the rows between two cells to the four cells round them. */
template <GcLayout L>
__device__ __forceinline__ void add_rows(const Args &a, int x, int top, GcVec (&sums)[4]) {
  const GcReading reading = a.r.weighting.reading;
  const int n = a.r.factor;
  const float step = 1 / float(n);
  bool inside = top >= 0 && top + n <= a.in.height;
  bool on_edge = reading.border == GC_BORDER_EXTEND && (top + n <= 0 || top >= a.in.height);
  auto add = [&](GcVec p, int i) {
    GcVec weights = gc_spline(float(i) * step);

    GC_UNROLL
    for (int k = 0; k < 4; k++)
      sums[k] = sums[k] + p * weights[k];
  };

  if (!inside && !on_edge) {
    for (int i = 0; i < n; i++)
      add(gc_sample<L>(a.in, reading, x, top + i), i);
    return;
  }
  const char *pixel = gc_address<L>(a.in, x, CLAMP(top, 0, a.in.height - 1));
  size_t pitch = inside ? a.in.pitch : 0;
#pragma unroll(L == GC_ANY ? 1 : 4)
  for (int i = 0; i < n; i++, pixel += pitch)
    add(gc_convert<L>(a.in, reading, GcAccess<L>::fetch(a.in.format, pixel)), i);
}

template <GcLayout L> __global__ void shrink_y(const Args a) {
  GcVec sums[4] = {};
  int x, run;

  if (!gc_find_pixel({a.rect.x, 0, a.rect.w, (a.rect.h + a.run - 1) / a.run}, x, run))
    return;
  int first = a.rect.y + run * a.run, end = MIN(first + a.run, a.rect.y + a.rect.h);
  for (int cell = first; a.r.factor == 1 && cell < end; cell++)
    *gc_plane_at(&a.out, x, cell) = gc_sample<L>(a.in, a.r.weighting.reading, x, a.r.first + cell);
  for (int gap = first - 2; a.r.factor > 1 && gap <= end; gap++) {
    add_rows<L>(a, x, (a.r.first + gap) * a.r.factor, sums);
    if (gap > first)
      *gc_plane_at(&a.out, x, gap - 1) = sums[0] * (1 / float(a.r.factor));
    GC_UNROLL
    for (int k = 0; k < 4; k++)
      sums[k] = k < 3 ? sums[(k + 1) % 4] : gc_splat(0);
  }
}

__global__ void resample_x(const Args a) {
  int x, y;

  if (gc_find_pixel(a.rect, x, y))
    *gc_plane_at(&a.out, x, y) = a.r.shrink ? gc_shrink_x(&a.r, &a.in, x, y)
                                            : gc_expand(&a.r, gc_plane_at(&a.in, 0, y), 1, x);
}

template <GcLayout L> __global__ void expand_y(const Args a) {
  int x, y;

  if (!gc_find_pixel(a.rect, x, y))
    return;
  GcVec sum = gc_expand(&a.r, gc_plane_at(&a.in, x, 0), a.in.pitch / sizeof(GcVec), y);
  gc_put<L>(a.out, a.r.weighting.reading.linear, x, y,
            gc_finish<GC_ANY>(a.r.weighting, a.r.source, x, y, sum));
}

} // namespace

void gc_cuda_resample(GcRun *run, const GcResampling *r, const GcView *in, const GcView *out,
                      GcRect rect) {
  /* Each run rereads three cells' rows, but long runs of large cells leave too few threads. */
  Args args = {*r, *in, *out, rect, CLAMP(256 / r->factor, 4, 16)};

  if (!r->vertical)
    gc_launch_pixels(run, resample_x, rect, args);
  else if (r->shrink)
    gc_launch_pixels(run, GC_FOR_LAYOUT(gc_layout(in), shrink_y),
                     {0, 0, rect.w, gc_div_up(rect.h, args.run)}, args);
  else
    gc_launch_pixels(run, GC_FOR_LAYOUT(gc_layout(out), expand_y), rect, args);
}
