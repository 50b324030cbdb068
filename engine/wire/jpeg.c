#include "engine/wire/jpeg.h"

enum { LONGEST_SIDE = 65500, FIRST_TRANSPOSED = 5 };

/* The worker holds a whole file, and counts its blocks with an int. */
#define MOST_BYTES (250 << 20)

static gboolean within(int value, int min, int max) {
  return value >= min && value <= max;
}

gboolean gc_jpeg_shape_is_valid(const GcJpegShape *shape) {
  int most_sharing = shape->channels == 3 ? 2 : 1;

  return within(shape->width, 1, LONGEST_SIDE) && within(shape->height, 1, LONGEST_SIDE) &&
         (shape->channels == 1 || shape->channels == 3) && within(shape->across, 1, most_sharing) &&
         within(shape->down, 1, most_sharing);
}

gboolean gc_jpeg_input_is_valid(const GcJpegInput *input) {
  return gc_jpeg_shape_is_valid(&input->shape) && within(input->orientation, 1, 8) &&
         within(input->restart_interval, 0, G_MAXUINT16) &&
         within(input->scan_end, 2, MOST_BYTES) &&
         within(input->scan_start, 1, input->scan_end - 1);
}

GcRect gc_jpeg_input_bounds(const GcJpegInput *input) {
  const GcJpegShape *shape = &input->shape;

  return input->orientation >= FIRST_TRANSPOSED ? (GcRect){0, 0, shape->height, shape->width}
                                                : (GcRect){0, 0, shape->width, shape->height};
}
