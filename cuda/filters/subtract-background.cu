/* The rolling ball. A thread makes a run of results down one column of one colour. For each pair of
 * columns that mirror each other, their lesser values slide through its registers. */
#include "cuda/parts/access.cuh"
#include "engine/filters/rank/subtract-background.h"

namespace {

constexpr int RUN = 16, WARPS = 4;

/* A plane of heights for each colour, over the rectangle and its margins. */
struct Args {
  GcBall ball;
  GcView in, tops;
  float *heights;
  int pitch, colours;
  size_t step;
  GcRect slice;
};

__global__ void read_heights(const Args a) {
  const GcRect rect = a.tops.region;
  const int r = a.ball.radius;
  int x, y;

  if (!gc_find_pixel({0, 0, a.pitch, rect.h + 2 * r}, x, y))
    return;
  GcVec p =
      gc_sample<GC_ANY>(a.in, gc_plain_reading(a.ball.linear), rect.x - r + x, rect.y - r + y);
  GC_UNROLL
  for (int c = 0; c < 3; c++)
    if (c < a.colours)
      a.heights[c * a.step + size_t(y) * a.pitch + x] = gc_ball_height(&a.ball, p, c);
}

/* Takes tap @J of a round of RUN. The window is a ring, whose oldest entry is J. */
template <int J>
GC_DEVICE void take_tap(float (&least)[RUN], const float (&window)[RUN], float drop) {
  GC_UNROLL
  for (int i = 0; i < RUN; i++)
    least[i] = fminf(least[i], window[(J + i) % RUN] + drop);
}

/* Up to RUN of the @n taps that are left. */
template <int J = 0, typename Next>
GC_DEVICE void take_taps(float (&least)[RUN], float (&window)[RUN], const float *drops, int n,
                         Next next) {
  if constexpr (J < RUN) {
    /* Four at a time, so that their loads are in flight together. */
    const float fresh[] = {next(), next(), next(), next()};

    take_tap<J>(least, window, drops[J]);
    window[J] = fresh[0];
    take_tap<J + 1>(least, window, J + 1 < n ? drops[J + 1] : INFINITY);
    window[J + 1] = fresh[1];
    take_tap<J + 2>(least, window, J + 2 < n ? drops[J + 2] : INFINITY);
    window[J + 2] = fresh[2];
    take_tap<J + 3>(least, window, J + 3 < n ? drops[J + 3] : INFINITY);
    window[J + 3] = fresh[3];
    if (J + 4 < n)
      take_taps<J + 4>(least, window, drops, n, next);
  }
}

__global__ void __launch_bounds__(32 * WARPS) roll(const Args a) {
  const int r = a.ball.radius, c = gc_block_row() % a.colours;
  const int x = a.slice.x + int(blockIdx.x * 32 + threadIdx.x);
  const int y = a.slice.y + (gc_block_row() / a.colours * WARPS + int(threadIdx.y)) * RUN;
  const int count = a.slice.y + a.slice.h - y;
  float least[RUN], window[RUN];

  if (x >= a.slice.x + a.slice.w || count <= 0)
    return;
  GC_UNROLL
  for (float &top : least)
    top = INFINITY;
  for (int dx = 0; dx <= r; dx++) {
    const int extent = a.ball.extent[dx];
    const float *drops = a.ball.drops + dx * (2 * r + 1) + (r - extent);
    const float *left = a.heights + c * a.step + size_t(y + r - extent) * a.pitch + (x + r - dx);
    const float *right = left + 2 * dx;
    auto next = [&] {
      float height = fminf(*left, *right);

      left += a.pitch;
      right += a.pitch;
      return height;
    };

    GC_UNROLL
    for (float &height : window)
      height = next();
    for (int n = 2 * extent + 1; n > 0; n -= RUN, drops += RUN)
      take_taps(least, window, drops, n, next);
  }
  GC_UNROLL
  for (int i = 0; i < RUN; i++) {
    if (i >= count)
      break;
    GcVec *to = gc_plane_at(&a.tops, a.tops.region.x + x, a.tops.region.y + y + i);

    if (a.colours == 1)
      *to = gc_splat(least[i]);
    else
      (*to)[c] = least[i];
  }
}

void roll_ball(GcRun *run, const GcBall *ball, const GcView *in, const GcView *tops) {
  const int r = ball->radius;
  const GcRect padded = gc_rect_pad(tops->region, r);
  /* Unwritten padding rows are read, but lie outside the ball or give results that are unused. */
  Args a = {*ball,
            *in,
            *tops,
            nullptr,
            padded.w,
            gc_is_grey(&in->format) ? 1 : 3,
            size_t(padded.w) * (padded.h + RUN + 4),
            {}};

  a.ball.extent = static_cast<const int *>(gc_cuda_table(run, ball->extent, sizeof(int) * (r + 1)));
  a.ball.drops = static_cast<const float *>(
      gc_cuda_table(run, ball->drops, sizeof(float) * (r + 1) * (2 * r + 1)));
  a.heights = static_cast<float *>(gc_run_scratch(run, sizeof(float) * a.step * a.colours));
  gc_launch_pixels(run, read_heights, padded, a);
  gc_for_slices_if_costly(
      run, {0, 0, tops->region.w, tops->region.h}, 5.0 * a.colours * (r + 4) * r,
      [&](GcRect slice) {
        a.slice = slice;
        gc_launch(run, roll,
                  gc_grid(gc_div_up(slice.w, 32), gc_div_up(slice.h, RUN * WARPS) * a.colours),
                  dim3(32, WARPS), 0, a);
      });
}

void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out, GcRect rect) {
  gc_ball_apply(run, roll_ball, stage, in, out, rect);
}

} // namespace

extern "C" const GcEntry gc_subtract_background_cuda = {apply, nullptr};
