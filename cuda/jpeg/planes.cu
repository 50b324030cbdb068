/* Between a picture and its planes: colour conversion and chroma resampling, with libjpeg's
 * constants and rounding. A thread has four pixels in a row, which are whole words. */
#include "cuda/jpeg/frame.cuh"

namespace {

constexpr int RUN = 4;

struct Args {
  GcJpegShape shape;
  GcJpegPlanes planes;
  GcView picture;
  GcRect threads;
  int orientation;
};

/* The second nearest chroma sample to a pixel, along a side of @length pixels. */
GC_DEVICE int further(int at, int length) {
  return min(max(at / 2 + (at & 1 ? 1 : -1), 0), (length - 1) / 2);
}

/* libjpeg's "fancy upsampling": weights of 3/4 and 1/4 on each axis that is halved. Halves round up
 * and down alternately. In rows of one or two samples it only repeats them. */
template <int H, int V> GC_DEVICE int chroma(const Args &a, int channel, int x, int y) {
  const uint8_t *near = a.planes.at(channel, 0, y / V);

  if (H * V == 1 || (H == 2 && a.shape.width <= 4))
    return near[x / H] - 128;

  const uint8_t *far = a.planes.at(channel, 0, further(y, a.shape.height));
  auto column = [&](int i) { return V == 2 ? 3 * near[i] + far[i] : 4 * near[i]; };
  const int sum = H == 2 ? 3 * column(x / 2) + column(further(x, a.shape.width)) : 4 * column(x);
  const int half = H == V ? 8 - (x & 1) : 4 + 4 * ((H == 2 ? x : y) & 1);

  return ((sum + half) >> 4) - 128;
}

GC_DEVICE uint32_t add_to_luma(int luma, int fixed) {
  return min(max(luma + ((fixed + (1 << 15)) >> 16), 0), 255);
}

/* Sets the samples of the upright picture's pixel. */
template <int CHANNELS, int H, int V>
GC_DEVICE void join_pixel(const Args &a, int column, int row, uint32_t *samples) {
  const int o = a.orientation;
  int x = o >= 5 ? row : column, y = o >= 5 ? column : row;

  if (o == 2 || o == 3 || o >= 7)
    x = a.shape.width - 1 - x;
  if (o == 3 || o == 4 || o == 6 || o == 7)
    y = a.shape.height - 1 - y;

  const int luma = *a.planes.at(0, x, y);

  if constexpr (CHANNELS == 1) {
    samples[0] = luma;
  } else {
    const int cb = chroma<H, V>(a, 1, x, y), cr = chroma<H, V>(a, 2, x, y);

    samples[0] = add_to_luma(luma, 91881 * cr);
    samples[1] = add_to_luma(luma, -22554 * cb - 46802 * cr);
    samples[2] = add_to_luma(luma, 116130 * cb);
  }
}

GC_DEVICE uint32_t pack(const uint32_t *samples) {
  return samples[0] | samples[1] << 8 | samples[2] << 16 | samples[3] << 24;
}

/* A warp's threads follow the planes' rows, however the picture is turned. */
template <int CHANNELS, int H, int V> __global__ void jpeg_join(const Args a) {
  uint32_t samples[RUN * CHANNELS];
  int across, down;

  if (!gc_find_pixel(a.threads, across, down))
    return;

  const int x = RUN * (a.orientation >= 5 ? down : across), y = a.orientation >= 5 ? across : down;
  const int count = min(a.picture.width - x, RUN);
  const GcType type = a.picture.format.type;
  char *to = gc_view_at(&a.picture, x, y);

  GC_UNROLL
  for (int i = 0; i < RUN; i++)
    join_pixel<CHANNELS, H, V>(a, x + min(i, count - 1), y, samples + size_t(i) * CHANNELS);
  if (type == GC_U8 && count == RUN) {
    GC_UNROLL
    for (size_t i = 0; i < CHANNELS; i++)
      reinterpret_cast<uint32_t *>(to)[i] = pack(samples + 4 * i);
    return;
  }
  GC_UNROLL
  for (int i = 0; i < RUN * CHANNELS; i++) {
    if (i < count * CHANNELS && type == GC_FLOAT)
      reinterpret_cast<float *>(to)[i] = float(samples[i]) / 255;
    else if (i < count * CHANNELS)
      gc_store_bits(type, to, i, uint64_t(samples[i]) * 257);
  }
}

/* Pixels beyond the picture repeat its edge. */
template <int CHANNELS>
GC_DEVICE void load_run(const Args &a, int x, int y, uint32_t (&samples)[RUN * CHANNELS]) {
  const auto *row =
      reinterpret_cast<const uint8_t *>(gc_view_row(&a.picture, min(y, a.shape.height - 1)));

  if (x + RUN <= a.shape.width) {
    GC_UNROLL
    for (int i = 0; i < RUN * CHANNELS; i++)
      samples[i] =
          reinterpret_cast<const uint32_t *>(row)[x / RUN * CHANNELS + i / 4] >> i % 4 * 8 & 255;
  } else {
    GC_UNROLL
    for (int i = 0; i < RUN * CHANNELS; i++)
      samples[i] = row[min(x + i / CHANNELS, a.shape.width - 1) * CHANNELS + i % CHANNELS];
  }
}

/* A thread has the V rows that share their chroma. Below the picture, chroma repeats its own last
 * row, and luma the picture's. */
template <int CHANNELS, int H, int V> __global__ void jpeg_split(const Args a) {
  constexpr uint32_t CENTRE = (128 << 16) + (1 << 15) - 1;
  uint32_t samples[RUN * CHANNELS], luma[RUN], sums[2][RUN / H] = {};
  int run, row;

  if (!gc_find_pixel(a.threads, run, row))
    return;

  const int x = RUN * run, last = (a.shape.height - 1) / V;

  GC_UNROLL
  for (int line = 0; line < V; line++) {
    load_run<CHANNELS>(a, x, min(row, last) * V + line, samples);
    GC_UNROLL
    for (size_t i = 0; i < RUN; i++) {
      if constexpr (CHANNELS == 1) {
        luma[i] = samples[i];
      } else {
        const uint32_t r = samples[3 * i], g = samples[3 * i + 1], b = samples[3 * i + 2];

        luma[i] = (19595 * r + 38470 * g + 7471 * b + (1 << 15)) >> 16;
        sums[0][i / H] += (CENTRE + 32768 * b - 11059 * r - 21709 * g) >> 16;
        sums[1][i / H] += (CENTRE + 32768 * r - 27439 * g - 5329 * b) >> 16;
      }
    }
    *reinterpret_cast<uint32_t *>(a.planes.at(0, x, row * V + line)) = pack(luma);
  }
  if (V == 2 && row > last)
    *reinterpret_cast<uint32_t *>(a.planes.at(0, x, row * V)) = pack(luma);
  GC_UNROLL
  for (int c = 1; c < CHANNELS; c++) {
    GC_UNROLL
    for (int i = 0; i < RUN / H; i++)
      a.planes.at(c, x / H, row)[i] =
          uint8_t((sums[c - 1][i] + H * V / 2 - (H == 2 && i == 0)) / (H * V));
  }
}

/* The instance of a kernel template for a shape. */
// NOLINTBEGIN(bugprone-macro-parentheses): the name of a template cannot stand in parentheses
#define FOR_SHAPE(shape, kernel)                                                                   \
  ((shape).channels == 1 ? kernel<1, 1, 1>                                                         \
   : (shape).h_subsampling == 1                                                                    \
       ? ((shape).v_subsampling == 1 ? kernel<3, 1, 1> : kernel<3, 1, 2>)                          \
       : ((shape).v_subsampling == 1 ? kernel<3, 2, 1> : kernel<3, 2, 2>))
// NOLINTEND(bugprone-macro-parentheses)

} // namespace

GcJpegPlanes gc_jpeg_planes(GcRun *run, const GcJpegFrame &frame) {
  GcJpegPlanes planes = {};

  for (int c = 0; c < frame.shape.channels; c++) {
    const int width = frame.mcus_across * GC_DCT_SIDE * (c ? 1 : frame.shape.h_subsampling);
    const int height = frame.mcus_down * GC_DCT_SIDE * (c ? 1 : frame.shape.v_subsampling);

    planes.pitch[c] = int(gc_align(width, GC_ROW_ALIGN));
    planes.data[c] = gc_scratch_array<uint8_t>(run, size_t(planes.pitch[c]) * height);
  }
  return planes;
}

void gc_jpeg_join_planes(GcRun *run, const GcJpegShape &shape, const GcJpegPlanes &planes,
                         int orientation, const GcView &picture) {
  const int runs = gc_div_up(picture.width, RUN);
  const GcRect threads =
      orientation >= 5 ? GcRect{0, 0, picture.height, runs} : GcRect{0, 0, runs, picture.height};

  gc_launch_pixels(run, FOR_SHAPE(shape, jpeg_join), threads,
                   {shape, planes, picture, threads, orientation});
}

GcJpegPlanes gc_jpeg_split_picture(GcRun *run, const GcJpegFrame &frame, const GcView &picture) {
  const GcJpegPlanes planes = gc_jpeg_planes(run, frame);
  const GcRect threads = {0, 0, frame.mcus_across * frame.shape.h_subsampling * GC_DCT_SIDE / RUN,
                          frame.mcus_down * GC_DCT_SIDE};

  gc_launch_pixels(run, FOR_SHAPE(frame.shape, jpeg_split), threads,
                   {frame.shape, planes, picture, threads, 1});
  return planes;
}
