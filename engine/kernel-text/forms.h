/* The readers of each written form of a kernel. Each starts at the cursor and leaves it after the
 * last thing that it understood; parse.c chooses one and deals with what is left. */
#pragma once

#include "engine/kernel-text/detect.h"

/* What the file's name and the lines above a table say about it. */
typedef struct {
  gboolean spreadsheet; /* a line is a row, whatever separates its cells */
  char separator;       /* from a `sep=;` line, or 0 */
  const char *heading;  /* the last line of words above the table, or NULL */
} GcTableHints;

/* Moves past titles, column headings and `name =`, to where the kernel starts. */
gboolean gc_kernel_skip_titles(GcScan *scan, GcTableHints *hints);

/* Refuses a heading that is more likely a row of @width weights with a typo or a note in it. */
gboolean gc_kernel_check_heading(GcScan *scan, const char *heading, int width);

/* Reads a name of @length characters under the cursor, and returns that kernel's text. */
const char *gc_kernel_read_name(GcScan *scan, size_t length);

/* Rows without brackets: plain grids, CSV and TSV. */
GcKernel *gc_kernel_read_table(GcScan *scan, const GcTableHints *hints);

/* Lists in brackets: MATLAB, NumPy, JSON, C and G'MIC. */
GcKernel *gc_kernel_read_brackets(GcScan *scan);

/* Moves past the bracket that closes @opener. */
gboolean gc_kernel_close_bracket(GcScan *scan, const char *opener);

/* A JSON object with the matrix as one of its members. */
GcKernel *gc_kernel_read_object(GcScan *scan);

/* ImageMagick's `3x3+1+1: ...`. */
GcKernel *gc_kernel_read_magick(GcScan *scan);

/* libvips's `width height scale offset` and rows. */
GcKernel *gc_kernel_read_vips(GcScan *scan);

/* The `Columns 1 through 7` blocks in which MATLAB and Octave display a wide matrix. */
GcKernel *gc_kernel_read_blocks(GcScan *scan);
