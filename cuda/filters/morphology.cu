/* Erosion. A thread keeps the vertical minima of a few pixels of one column, and widens their span
 * by a row at each end in turn. When the span equals a column of the window, the minima go through
 * shared memory to the threads that need them. */
#include "cuda/filters/morphology-small.cuh"

namespace {

/* A plane of keys for each colour, over the rectangle and its margins. */
template <typename Key> struct Args {
  GcErosion erosion;
  Key *keys, *least;
  int pitch, colours;
  size_t step;
  GcRect slice;
};

template <typename Key> __global__ void read_keys(const Args<Key> a) {
  const GcErosion &e = a.erosion;
  const GcFormat &format = e.in.format;
  int x, y;

  if (!gc_find_pixel({0, 0, a.pitch, e.rect.h + 2 * e.radius}, x, y))
    return;
  const char *pixel =
      gc_view_find(&e.in, e.border, e.rect.x - e.radius + x, e.rect.y - e.radius + y);
  Key *to = a.keys + size_t(y) * a.pitch + x;
  for (int c = 0; c < a.colours; c++) {
#define READ(type) to[c * a.step] = Key(gc_erosion_key(type, &format, e.dilate, pixel, c))
    GC_SWITCH_TYPE(format.type, READ);
  }
}

/* The outer `radius` threads of a block only serve the windows of the inner ones. The planes are
 * padded to whole runs. */
template <typename Key, int RUN = 32 / sizeof(Key)>
__global__ void __launch_bounds__(1024) erode(const Args<Key> a) {
  const GcErosion &e = a.erosion;
  const int lane = int(threadIdx.x), span = int(blockDim.x), r = e.radius;
  const int x = a.slice.x + int(blockIdx.x) * (span - 2 * r) + lane;
  const int y = a.slice.y + gc_block_row() / a.colours * RUN;
  const size_t plane = gc_block_row() % a.colours * a.step;
  const bool inner = lane >= r && lane < span - r && x - r < a.slice.x + a.slice.w;
  const Key *column = a.keys + plane + size_t(y + r) * a.pitch + MIN(x, a.pitch - 1);
  Key *shared = gc_shared<Key>() + lane, minima[RUN], least[RUN];

  if (y >= a.slice.y + a.slice.h)
    return;
  GC_UNROLL
  for (int i = 0; i < RUN; i++)
    least[i] = minima[i] = column[i * a.pitch];
  for (int dx = r, height = 0; dx >= 0;) {
    for (; height < e.extent[dx]; height++) {
      const Key lower = column[(RUN + height) * a.pitch];
      Key before = column[-(height + 1) * a.pitch];

      GC_UNROLL
      for (int i = 0; i < RUN; i++) {
        const Key own = minima[i], after = i + 1 < RUN ? minima[(i + 1) % RUN] : lower;

        minima[i] = MIN(MIN(before, after), own);
        before = own;
      }
    }
    __syncthreads();
    GC_UNROLL
    for (int i = 0; i < RUN; i++)
      shared[i * span] = minima[i];
    __syncthreads();
    for (; dx >= 0 && e.extent[dx] == height; dx--) {
      GC_UNROLL
      for (int i = 0; inner && i < RUN; i++)
        least[i] = MIN(least[i], MIN(shared[i * span - dx], shared[i * span + dx]));
    }
  }
  GC_UNROLL
  for (int i = 0; inner && i < RUN; i++)
    a.least[plane + size_t(y + i) * a.pitch + (x - r)] = least[i];
}

template <typename Key> __global__ void write_pixels(const Args<Key> a) {
  const GcErosion &e = a.erosion;
  int x, y;

  if (!gc_find_pixel(e.rect, x, y))
    return;
  const Key *from = a.least + size_t(y - e.rect.y) * a.pitch + (x - e.rect.x);
  const size_t step = a.colours > 1 ? a.step : 0;
  const uint64_t keys[] = {from[0], from[step], from[2 * step]};
#define WRITE(type) gc_erosion_put(&e, type, x, y, keys)
  GC_SWITCH_TYPE(e.in.format.type, WRITE);
}

template <typename Key, int RUN = 32 / sizeof(Key)>
void launch(GcRun *run, const GcErosion *erosion) {
  const int r = erosion->radius, span = r <= 16 ? 256 : r <= 64 ? 512 : 1024;
  const GcRect padded = gc_rect_pad(erosion->rect, r);
  Args<Key> a = {*erosion,
                 nullptr,
                 nullptr,
                 padded.w,
                 gc_is_grey(&erosion->in.format) ? 1 : 3,
                 size_t(padded.w) * (padded.h + RUN),
                 {}};

  a.erosion.extent =
      static_cast<const int *>(gc_cuda_table(run, erosion->extent, (r + 1) * sizeof(int)));
  a.keys = static_cast<Key *>(gc_run_scratch(run, sizeof(Key) * a.step * a.colours));
  a.least = static_cast<Key *>(gc_run_scratch(run, sizeof(Key) * a.step * a.colours));
  gc_launch_pixels(run, read_keys<Key>, padded, a);
  gc_for_slices_if_costly(
      run, {0, 0, erosion->rect.w, erosion->rect.h}, 30.0 * (r + 1) * span / (span - 2 * r),
      [&](GcRect slice) {
        a.slice = slice;
        gc_launch(run, erode<Key>,
                  gc_grid(gc_div_up(slice.w, span - 2 * r), gc_div_up(slice.h, RUN) * a.colours),
                  span, sizeof(Key) * RUN * span, a);
      });
  gc_launch_pixels(run, write_pixels<Key>, erosion->rect, a);
}

void run_erosion(GcRun *run, const GcErosion *erosion) {
  if (small::supports(*erosion))
    small::launch(run, *erosion);
  else if (erosion->in.format.type == GC_DOUBLE)
    launch<uint64_t>(run, erosion);
  else
    launch<uint32_t>(run, erosion);
}

void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out, GcRect rect) {
  gc_morphology_apply(run, run_erosion, stage, in, out, rect);
}

} // namespace

extern "C" const GcEntry gc_morphology_cuda = {apply, nullptr};
