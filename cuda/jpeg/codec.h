/* Baseline JPEG on the card, with the very pixels and bytes of libjpeg-turbo.
 *
 * Both calls only queue work on the run's stream, and take their memory from the run, which may be
 * dry. Once the stream is idle, the report says what came of it. A report lies on the card. */
#pragma once

#include "cuda/runtime/cuda-run.h"
#include "engine/wire/jpeg.h"

G_BEGIN_DECLS

typedef struct {
  guint32 bad_markers;
  guint32 unsettled; /* it needs more effort, and `bad_codes` means nothing yet */
  guint32 bad_codes; /* or numbers so large that builds of libjpeg would disagree */
} GcJpegDecoding;

/* The effort that settles a photograph, and the most that is worth spending. Where a picture is
 * flat its codes repeat, and each unit of effort gets through only 6 kB of them. */
enum { GC_JPEG_USUAL_EFFORT = 3, GC_JPEG_MOST_EFFORT = 3 << 6 };

/* Fills @layer, upright. @scan is the file from the input's `scan_start` to its end marker, on the
 * host. */
const GcJpegDecoding *gc_jpeg_decode(GcRun *run, const GcJpegInput *input, const guint8 *scan,
                                     int effort, const GcView *layer);

typedef struct {
  guint64 length; /* of the scan. If it exceeds the room, it is only a lower bound. */
} GcJpegEncoding;

/* Room for the scan of all but the noisiest pictures at the best qualities. */
size_t gc_jpeg_usual_room(const GcJpegShape *shape);

/* Sets *@scan to @room bytes on the card, for the compressed data of @picture. */
const GcJpegEncoding *gc_jpeg_encode(GcRun *run, const GcView *picture, const GcJpegOutput *output,
                                     size_t room, const guint8 **scan);

G_END_DECLS
