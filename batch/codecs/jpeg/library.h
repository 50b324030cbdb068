/* What JPEG's decoder and encoder share of libjpeg. */
#pragma once

#include "batch/codecs/jpeg/segments.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

G_BEGIN_DECLS

enum { GC_JPEG_ROWS_A_CALL = 16 };

/* An error, and a warning of damage, jump to `escape`. */
typedef struct {
  struct jpeg_error_mgr manager;
  jmp_buf escape;
  char message[JMSG_LENGTH_MAX];
  gboolean lacks_end; /* the file has no end marker, which alone is no damage */
  char **warning;     /* gets a flaw that costs no pixel; if NULL, such flaws are errors */
} GcJpegErrors;

struct jpeg_error_mgr *gc_jpeg_catch_errors(GcJpegErrors *errors);

/* A JPEG document's state. */
typedef struct {
  struct jpeg_decompress_struct jpeg;
  GcJpegErrors errors;
  GcJpegOutline outline;
  /* The file's luma and chroma quantisation tables. */
  JQUANT_TBL tables[2];
  int h_subsampling, v_subsampling;
} GcJpegReader;

/* Reads the header of a file in memory, into a reader of all zeros. */
gboolean gc_jpeg_reader_open(GcJpegReader *reader, const guint8 *data, size_t size);
void gc_jpeg_reader_clear(GcJpegReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GcJpegReader, gc_jpeg_reader_clear)

GcJpegTables gc_jpeg_copy_tables(const JQUANT_TBL *steps, const JHUFF_TBL *dc, const JHUFF_TBL *ac);

/* Fills @rows for one libjpeg call, and returns their count. */
JDIMENSION gc_jpeg_point_to_rows(const GcPage *page, JDIMENSION first, JSAMPROW *rows);

G_END_DECLS
