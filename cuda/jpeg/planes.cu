/* Chroma resampling and colour conversion, with libjpeg's constants and rounding. nvJPEG's own
 * differ by levels, and repeat chroma samples where libjpeg interpolates, which shows as blocks. */
#include "cuda/jpeg/kernels.h"
#include "cuda/parts/launch.cuh"

namespace {

constexpr int MCU_SIDE = 16, PITCH_ALIGN = 256;

struct Conversion {
  GcJpegPlanes planes;
  GcView picture;
  GcRect rect;
  int orientation;
};

GC_DEVICE uint8_t &sample(const GcJpegPlanes &planes, int c, int x, int y) {
  return planes.data[c][size_t(y) * planes.pitch + x];
}

GC_DEVICE uint8_t *pixel(const GcView &picture, int x, int y) {
  return reinterpret_cast<uint8_t *>(picture.data) + size_t(y) * picture.pitch +
         size_t(x) * picture.format.channels;
}

/* The second nearest chroma sample to a pixel, along a side of @length pixels. */
GC_DEVICE int further(int at, int factor, int length) {
  return factor == 1 ? at : min(max(at / 2 + (at & 1 ? 1 : -1), 0), (length - 1) / 2);
}

/* libjpeg's "fancy upsampling": weights of 3/4 and 1/4 on each axis. Halves round up and down
 * alternately. */
GC_DEVICE int chroma(const GcJpegPlanes &planes, int c, int x, int y) {
  const GcJpegShape &shape = planes.shape;
  const int x0 = x >> (shape.h_subsampling - 1), x1 = further(x, shape.h_subsampling, shape.width);
  const int y0 = y >> (shape.v_subsampling - 1), y1 = further(y, shape.v_subsampling, shape.height);
  const int sum = 9 * sample(planes, c, x0, y0) + 3 * sample(planes, c, x1, y0) +
                  3 * sample(planes, c, x0, y1) + sample(planes, c, x1, y1);
  const int half = shape.h_subsampling == shape.v_subsampling
                       ? 8 - (x & 1)
                       : 4 + 4 * ((shape.v_subsampling == 1 ? x : y) & 1);

  return ((sum + half) >> 4) - 128;
}

GC_DEVICE uint8_t add_to_luma(int luma, int fixed) {
  return uint8_t(min(max(luma + ((fixed + (1 << 15)) >> 16), 0), 255));
}

__global__ void jpeg_join(const Conversion c) {
  int column, row;

  if (!gc_find_pixel(c.rect, column, row))
    return;

  const int o = c.orientation;
  int x = o >= 5 ? row : column, y = o >= 5 ? column : row;

  if (o == 2 || o == 3 || o >= 7)
    x = c.planes.shape.width - 1 - x;
  if (o == 3 || o == 4 || o == 6 || o == 7)
    y = c.planes.shape.height - 1 - y;

  uint8_t *out = pixel(c.picture, column, row);
  const int luma = sample(c.planes, 0, x, y);

  if (c.planes.shape.channels == 1) {
    *out = uint8_t(luma);
    return;
  }
  const int cb = chroma(c.planes, 1, x, y), cr = chroma(c.planes, 2, x, y);
  out[0] = add_to_luma(luma, 91881 * cr);
  out[1] = add_to_luma(luma, -22554 * cb - 46802 * cr);
  out[2] = add_to_luma(luma, 116130 * cb);
}

/* A thread has the pixels that share their chroma. Those beyond the picture repeat its edge. */
__global__ void jpeg_split(const Conversion c) {
  constexpr int CENTRE = (128 << 16) + (1 << 15) - 1;
  const GcJpegShape &shape = c.planes.shape;
  int column, row, cb = 0, cr = 0;

  if (!gc_find_pixel(c.rect, column, row))
    return;
  for (int y = row * shape.v_subsampling; y < (row + 1) * shape.v_subsampling; y++) {
    for (int x = column * shape.h_subsampling; x < (column + 1) * shape.h_subsampling; x++) {
      const uint8_t *in = pixel(c.picture, min(x, shape.width - 1), min(y, shape.height - 1));

      if (shape.channels == 1) {
        sample(c.planes, 0, x, y) = *in;
        return;
      }
      const int r = in[0], g = in[1], b = in[2];
      sample(c.planes, 0, x, y) = uint8_t((19595 * r + 38470 * g + 7471 * b + (1 << 15)) >> 16);
      cb += (-11059 * r - 21709 * g + 32768 * b + CENTRE) >> 16;
      cr += (32768 * r - 27439 * g - 5329 * b + CENTRE) >> 16;
    }
  }
  const int n = shape.h_subsampling * shape.v_subsampling;
  const int half = shape.h_subsampling == 2 ? n / 2 - 1 + (column & 1) : n / 2;
  sample(c.planes, 1, column, row) = uint8_t((cb + half) / n);
  sample(c.planes, 2, column, row) = uint8_t((cr + half) / n);
}

GcRect chroma_bounds(const GcJpegShape &shape) {
  return {0, 0, gc_div_up(shape.width, MCU_SIDE) * MCU_SIDE / shape.h_subsampling,
          gc_div_up(shape.height, MCU_SIDE) * MCU_SIDE / shape.v_subsampling};
}

} // namespace

GcJpegPlanes gc_jpeg_planes(GcRun *run, const GcJpegShape *shape) {
  GcJpegPlanes planes = {*shape, {}, gc_align(size_t(shape->width), PITCH_ALIGN)};

  for (int c = 0; c < shape->channels; c++) {
    size_t rows = size_t(chroma_bounds(*shape).h) * (c == 0 ? shape->v_subsampling : 1);

    planes.data[c] = static_cast<uint8_t *>(gc_run_scratch(run, planes.pitch * rows));
  }
  return planes;
}

void gc_jpeg_join_planes(GcRun *run, const GcJpegPlanes *planes, int orientation,
                         const GcView *picture) {
  gc_launch_pixels(run, jpeg_join, picture->region,
                   {*planes, *picture, picture->region, orientation});
}

void gc_jpeg_split_picture(GcRun *run, const GcView *picture, const GcJpegPlanes *planes) {
  const GcRect rect = chroma_bounds(planes->shape);

  gc_launch_pixels(run, jpeg_split, rect, {*planes, *picture, rect, 1});
}
