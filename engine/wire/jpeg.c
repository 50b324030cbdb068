#include "engine/wire/jpeg.h"

/* libjpeg's JPEG_MAX_DIMENSION, and the first EXIF orientation that swaps the axes. */
enum { LONGEST_SIDE = 65500, FIRST_TRANSPOSED = 5 };

/* The worker holds a whole file, and counts its bits with an int. */
#define MAX_BYTES (250 << 20)

static gboolean within(int value, int min, int max) {
  return value >= min && value <= max;
}

gboolean gc_jpeg_shape_is_valid(const GcJpegShape *shape) {
  int max_subsampling = shape->channels == 3 ? 2 : 1;

  return within(shape->width, 1, LONGEST_SIDE) && within(shape->height, 1, LONGEST_SIDE) &&
         (shape->channels == 1 || shape->channels == 3) &&
         within(shape->h_subsampling, 1, max_subsampling) &&
         within(shape->v_subsampling, 1, max_subsampling);
}

gboolean gc_jpeg_input_is_valid(const GcJpegInput *input) {
  return gc_jpeg_shape_is_valid(&input->shape) && within(input->orientation, 1, 8) &&
         (input->type == GC_U8 || input->type == GC_U16 || input->type == GC_FLOAT) &&
         within(input->restart_interval, 0, G_MAXUINT16) && within(input->scan_end, 2, MAX_BYTES) &&
         within(input->scan_start, 1, input->scan_end - 1);
}

GcRect gc_jpeg_input_bounds(const GcJpegInput *input) {
  const GcJpegShape *shape = &input->shape;

  return input->orientation >= FIRST_TRANSPOSED ? (GcRect){0, 0, shape->height, shape->width}
                                                : (GcRect){0, 0, shape->width, shape->height};
}
