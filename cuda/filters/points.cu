/* Runs neighbouring point steps as one kernel, which holds every function that the filters' headers
 * declare with GC_POINT. */
#include "generated/maps.h"

#include "cuda/filters/maps.h"
#include "cuda/parts/access.cuh"

namespace {

#define NAME_KIND(pixel, State) KIND_##pixel,
#define NAME_STATE(pixel, State) State of_##pixel;

enum Kind { GC_EACH_POINT(NAME_KIND) };

struct Point {
  Kind kind;
  GcBlend blend;
  const float *table;
  union {
    GC_EACH_POINT(NAME_STATE)
  } state;
};

struct Args {
  GcView in, out;
  GcRect rect;
  int n;
  Point points[GC_MAX_POINTS];
};

/* From stored values to stored values. */
template <int N>
__device__ __forceinline__ void run_points(const Args &a, int x, int y, GcVec (&pixels)[N]) {
  const GcColorSpace &space = a.in.format.space;
  bool linear = a.in.format.linear;

#pragma unroll 1
  for (int s = 0; s < a.n; s++) {
    const Point &point = a.points[s];
    GcVec before[N];

    gc_convert_all(space, pixels, linear, point.blend.linear);
    linear = point.blend.linear;
    GC_UNROLL
    for (int i = 0; i < N; i++)
      before[i] = pixels[i];
#define CASE(pixel, State)                                                                         \
  case KIND_##pixel:                                                                               \
    GC_UNROLL                                                                                      \
    for (int i = 0; i < N; i++)                                                                    \
      pixels[i] = pixel(&point.state.of_##pixel,                                                   \
                        {before[i], before[i], before[i], x + i, y, point.table});                 \
    break;
    switch (point.kind) { GC_EACH_POINT(CASE) }
    if (point.blend.opacity < 1 || point.blend.kept) {
      GC_UNROLL
      for (int i = 0; i < N; i++)
        pixels[i] = gc_blend(&space, point.blend, before[i], pixels[i]);
    }
  }
  gc_convert_all(space, pixels, linear, a.out.format.linear);
}

__global__ void run_pixel(const Args a) {
  int x, y;

  if (!gc_find_pixel(a.rect, x, y))
    return;
  GcVec pixel[] = {gc_load(&a.in.format, gc_view_at(&a.in, x, y))};
  run_points(a, x, y, pixel);
  gc_store(&a.out.format, gc_view_at(&a.out, x, y), pixel[0]);
}

/* Four pixels of 8-bit colour are whole words. */
template <int CHANNELS> __global__ void run_quad(const Args a) {
  using Bytes = GcAccess<GC_RGBA8>;
  uint32_t words[CHANNELS];
  GcVec pixels[4];
  int x, y;

  if (!gc_find_pixel({0, a.rect.y, a.rect.w / 4, a.rect.h}, x, y))
    return;
  x = a.rect.x + 4 * x;
  const auto *from = reinterpret_cast<const uint32_t *>(gc_view_at(&a.in, x, y));
  auto *to = reinterpret_cast<uint32_t *>(gc_view_at(&a.out, x, y));
  GC_UNROLL
  for (int i = 0; i < CHANNELS; i++)
    words[i] = from[i];
  GC_UNROLL
  for (int i = 0; i < 4; i++) {
    pixels[i][3] = 1;
    GC_UNROLL
    for (int c = 0, at = i * CHANNELS; c < CHANNELS; c++, at++)
      pixels[i][c] = Bytes::sample(words[at / 4], at % 4);
  }
  run_points(a, x, y, pixels);
  GC_UNROLL
  for (int i = 0; i < CHANNELS; i++) {
    GcVec samples;

    GC_UNROLL
    for (int c = 0, at = 4 * i; c < 4; c++, at++)
      samples[c] = pixels[at / CHANNELS][at % CHANNELS];
    to[i] = Bytes::pack(samples);
  }
}

void set_point(GcRun *run, const GcStage *stage, Point *point) {
  point->blend = gc_stage_blend(stage);
  if (stage->table)
    point->table = static_cast<const float *>(gc_cuda_table(run, stage->table, stage->table_bytes));
#define TAKE(pixel, State)                                                                         \
  if (stage->step->filter->point == &pixel##_map) {                                                \
    point->kind = KIND_##pixel;                                                                    \
    point->state.of_##pixel = *static_cast<const State *>(stage->state);                           \
  }
  GC_EACH_POINT(TAKE)
}

bool has_quads(const GcView *view, GcRect rect) {
  return view->format.type == GC_U8 && view->format.channels >= 3 && rect.w >= 4 &&
         gc_view_column(view, rect.x) % 4 == 0;
}

} // namespace

void gc_cuda_points(GcRun *run, const GcPoints *points, const GcView *in, const GcView *out,
                    GcRect rect) {
  Args args = {*in, *out, rect, points->n, {}};

  for (int i = 0; i < points->n; i++)
    set_point(run, points->stages[i], &args.points[i]);
  if (has_quads(in, rect) && has_quads(out, rect)) {
    gc_launch_pixels(run, in->format.alpha ? run_quad<4> : run_quad<3>, {0, 0, rect.w / 4, rect.h},
                     args);
    args.rect = {rect.x + rect.w / 4 * 4, rect.y, rect.w % 4, rect.h};
  }
  if (args.rect.w > 0)
    gc_launch_pixels(run, run_pixel, args.rect, args);
}
