/* Runs neighbouring point steps as one kernel, which holds every function that the filters' headers
 * declare with GC_POINT. */
#include "generated/maps.h"

#include "cuda/filters/maps.h"
#include "cuda/parts/access.cuh"

namespace {

constexpr int LEVELS = 256, LONGEST_RUN = 8;
static_assert(GC_BLOCK_W * GC_BLOCK_H == LEVELS, "a thread tabulates one level");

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
  int run;              /* the rows that a thread of run_quads has */
  int n, n_per_channel; /* all points, and the leading ones that take each colour alone */
  Point points[GC_MAX_POINTS];
};

/* The space that the pixels are in before a point, or after the last. */
GC_DEVICE bool is_linear_at(const Args &a, int index) {
  return index < a.n ? a.points[index].blend.linear : a.out.format.linear;
}

/* Takes pixels that are in the space @linear through the points from @first to @end. */
template <int N>
GC_DEVICE void run_points(const Args &a, int first, int end, bool linear, int x, int y,
                          GcVec (&pixels)[N]) {
  const GcColorSpace &space = a.in.format.space;

#pragma unroll 1
  for (int s = first; s < end; s++) {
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
  gc_convert_all(space, pixels, linear, is_linear_at(a, end));
}

__global__ void run_pixel(const Args a) {
  int x, y;

  if (!gc_find_pixel(a.rect, x, y))
    return;
  GcVec pixel[] = {gc_load(&a.in.format, gc_view_at(&a.in, x, y))};
  run_points(a, 0, a.n, a.in.format.linear, x, y, pixel);
  gc_store(&a.out.format, gc_view_at(&a.out, x, y), pixel[0]);
}

/* What each 8-bit level is after the points that take each colour alone. A block has a thread for
 * each level. */
GC_DEVICE void tabulate(const Args &a) {
  GcVec level[] = {gc_splat(GcAccess<GC_RGBA8>::sample(gc_thread(), 0))};

  level[0][3] = 1;
  run_points(a, 0, a.n_per_channel, a.in.format.linear, 0, 0, level);
  GC_UNROLL
  for (int c = 0; c < 3; c++)
    gc_shared<float>()[c * LEVELS + gc_thread()] = level[0][c];
  __syncthreads();
}

/* Sample @at of four pixels. */
template <int CHANNELS> GC_DEVICE float unpack(const uint32_t (&quad)[CHANNELS], int at) {
  return at % CHANNELS == 3 ? GcAccess<GC_RGBA8>::sample(quad[at / 4], at % 4)
                            : gc_shared<float>()[at % CHANNELS * LEVELS +
                                                 __byte_perm(quad[at / 4], 0, 0x4440 + at % 4)];
}

template <int CHANNELS> GC_DEVICE float unpack(const uint2 (&quad)[CHANNELS], int at) {
  return gc_unpack_words(quad[at / 4])[at % 4];
}

GC_DEVICE void pack(GcVec samples, uint32_t *to) {
  *to = GcAccess<GC_RGBA8>::pack(samples);
}

GC_DEVICE void pack(GcVec samples, uint2 *to) {
  *to = gc_pack_words(samples);
}

/* A Raw is four samples, so four pixels are CHANNELS Raws. A thread has four pixels in each of a
 * run of rows. */
template <typename Raw, int CHANNELS>
__global__ void __launch_bounds__(LEVELS, 4) run_quads(const Args a) {
  constexpr bool BYTES = sizeof(Raw) == 4;
  const int x = a.rect.x + 4 * int(blockIdx.x * GC_BLOCK_W + threadIdx.x);
  const int end = a.rect.y + MIN(a.rect.h, (gc_block_row() + 1) * GC_BLOCK_H * a.run);
  int y = a.rect.y + gc_block_row() * GC_BLOCK_H * a.run + int(threadIdx.y);
  const bool inside = x + 4 <= a.rect.x + a.rect.w && y < end;
  const char *from = gc_view_at(&a.in, x, y);
  char *to = gc_view_at(&a.out, x, y);
  Raw quad[CHANNELS] = {};
  auto fetch = [&] {
    GC_UNROLL
    for (int i = 0; i < CHANNELS; i++)
      quad[i] = reinterpret_cast<const Raw *>(from)[i];
    from += GC_BLOCK_H * a.in.pitch;
  };

  if (inside)
    fetch();
  for (int row = 0; inside && y + row + GC_BLOCK_H < end; row += GC_BLOCK_H)
    gc_prefetch(from + row * a.in.pitch);
  if (BYTES)
    tabulate(a);

  const int first = BYTES ? a.n_per_channel : 0;
  const bool linear = BYTES ? is_linear_at(a, first) : a.in.format.linear;
#pragma unroll 1
  for (; inside && y < end; y += GC_BLOCK_H, to += GC_BLOCK_H * a.out.pitch) {
    GcVec pixels[4];

    GC_UNROLL
    for (int i = 0; i < 16; i++)
      pixels[i / 4][i % 4] = i % 4 < CHANNELS ? unpack(quad, i / 4 * CHANNELS + i % 4) : 1;
    if (y + GC_BLOCK_H < end)
      fetch();
    run_points(a, first, a.n, linear, x, y, pixels);
    GC_UNROLL
    for (int i = 0; i < CHANNELS; i++) {
      GcVec samples;

      GC_UNROLL
      for (int c = 0, at = 4 * i; c < 4; c++, at++)
        samples[c] = pixels[at / CHANNELS][at % CHANNELS];
      pack(samples, reinterpret_cast<Raw *>(to) + i);
    }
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
  return view->format.type <= GC_U16 && view->format.channels >= 3 && rect.w >= 4 &&
         gc_view_column(view, rect.x) % 4 == 0;
}

} // namespace

void gc_cuda_points(GcRun *run, const GcPoints *points, const GcView *in, const GcView *out,
                    GcRect rect) {
  /* Long runs would leave a small band too few blocks to fill the card. */
  const int64_t rounds =
      int64_t(rect.w) * rect.h / (16 * LEVELS * gc_cuda(run)->device->n_processors);
  Args args = {*in, *out, rect, int(CLAMP(rounds, 1, LONGEST_RUN)), points->n, 0, {}};

  for (int i = 0; i < points->n; i++)
    set_point(run, points->stages[i], &args.points[i]);
  while (args.n_per_channel < args.n && points->stages[args.n_per_channel]->per_channel)
    args.n_per_channel++;
  if (has_quads(in, rect) && has_quads(out, rect)) {
    static void (*const kernels[][2])(Args) = {{run_quads<uint32_t, 3>, run_quads<uint32_t, 4>},
                                               {run_quads<uint2, 3>, run_quads<uint2, 4>}};

    gc_launch(run, kernels[in->format.type == GC_U16][in->format.alpha],
              gc_grid({0, 0, rect.w / 4, rect.h}, GC_BLOCK_W, GC_BLOCK_H * args.run),
              dim3(GC_BLOCK_W, GC_BLOCK_H), 3 * LEVELS * sizeof(float), args);
    args.rect = {rect.x + rect.w / 4 * 4, rect.y, rect.w % 4, rect.h};
  }
  if (args.rect.w > 0)
    gc_launch_pixels(run, run_pixel, args.rect, args);
}
