/* Collects weights row by row, and refuses rows that are unequal, too long or too many. */
#pragma once

#include "engine/kernel-text/scan.h"

typedef struct {
  GcScan *scan;
  GArray *weights;
  int width, height;                     /* of the rows that have ended */
  int count;                             /* weights in the current row */
  const char *cells[GC_KERNEL_MAX_SIDE]; /* where each of its cells starts */
} GcGrid;

GcGrid *gc_grid_new(GcScan *scan);
void gc_grid_free(GcGrid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcGrid, gc_grid_free)

gboolean gc_grid_read(GcGrid *grid, GcNumberFlags flags);

/* Ends the current row at the cursor. An empty row is ignored. */
gboolean gc_grid_end_row(GcGrid *grid);

/* The kernel of the rows that have ended; an error if there are none. */
GcKernel *gc_grid_finish(GcGrid *grid);

/* Refuses, at @at, a flat list of @count weights if that could be a square as well as a row. */
gboolean gc_grid_check_not_square(GcScan *scan, const char *at, int count);

/* Refuses the comma at @at, which could separate numbers or be a decimal mark. */
gboolean gc_grid_refuse_comma(GcScan *scan, const char *at);
