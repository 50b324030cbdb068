/* JPEG on the card: what a client tells the worker of a file, and of the file that it wants. */
#pragma once

#include "engine/base/format.h"
#include "engine/base/geometry.h"

#include <glib.h>

G_BEGIN_DECLS

typedef struct {
  int width, height;
  int channels;                     /* 1 for grey, 3 for YCbCr */
  int h_subsampling, v_subsampling; /* of the chroma: 1 or 2 */
} GcJpegShape;

/* As a DHT segment has it: how many codes have each length from 1, and what they stand for. */
typedef struct {
  guint8 counts[16], symbols[256];
} GcHuffmanTable;

/* How one channel is coded. */
typedef struct {
  guint16 steps[64]; /* of the quantisation, row by row */
  GcHuffmanTable dc, ac;
} GcJpegTables;

/* A baseline file with one scan. */
typedef struct {
  GcJpegShape shape;
  int orientation;          /* EXIF's 1 to 8, from which the picture is turned upright */
  GcType type;              /* of the picture's samples: GC_U8, GC_U16 or GC_FLOAT */
  int restart_interval;     /* in MCUs, or 0 */
  int scan_start, scan_end; /* of its compressed data, which the EOI marker follows */
  GcJpegTables tables[3];
} GcJpegInput;

typedef struct {
  GcJpegShape shape;
  GcJpegTables tables[2]; /* for luma, and for chroma */
} GcJpegOutput;

/* Whether the card's codec takes such a picture. */
gboolean gc_jpeg_shape_is_valid(const GcJpegShape *shape);
gboolean gc_jpeg_input_is_valid(const GcJpegInput *input);

/* The upright picture, from (0, 0). */
GcRect gc_jpeg_input_bounds(const GcJpegInput *input);

G_END_DECLS
