/* JPEG on the card: what a client tells the worker of a file, and of the file that it wants. */
#pragma once

#include "engine/base/format.h"
#include "engine/base/geometry.h"

#include <glib.h>

G_BEGIN_DECLS

typedef enum {
  GC_JPEG_NOT_ON_CARD,
  GC_JPEG_IN_KERNELS,  /* nvJPEG works, with the CPU for the Huffman codes */
  GC_JPEG_IN_HARDWARE, /* with the card's hardware decoder */
} GcJpegSupport;

/* How many of its first rows a decoded picture sends back, for the client to check. */
#define GC_JPEG_SAMPLE_ROWS 16

typedef struct {
  int width, height;
  int channels;                     /* 1 for grey, 3 for YCbCr */
  int h_subsampling, v_subsampling; /* of the chroma: 1 or 2 */
} GcJpegShape;

/* As a DHT segment has it: how many codes have each length from 1, and what they stand for. */
typedef struct {
  guint8 counts[16], symbols[256];
} GcHuffmanTable;

/* A baseline file with one scan. */
typedef struct {
  GcJpegShape shape;
  int orientation;             /* EXIF's 1 to 8, from which the picture is turned upright */
  int restart_interval;        /* in MCUs, or 0 */
  int scan_start, scan_end;    /* of its compressed data, which the EOI marker follows */
  GcHuffmanTable tables[3][2]; /* each channel's for DC, and for AC */
} GcJpegInput;

typedef struct {
  int h_subsampling, v_subsampling;
  GBytes *model; /* any JPEG with the wanted quantisation tables */
} GcJpegOutput;

/* Whether the card's codec takes such a picture. */
gboolean gc_jpeg_shape_is_valid(const GcJpegShape *shape);
gboolean gc_jpeg_input_is_valid(const GcJpegInput *input);

/* The upright picture, from (0, 0). */
GcRect gc_jpeg_input_bounds(const GcJpegInput *input);

G_END_DECLS
