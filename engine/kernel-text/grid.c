#include "engine/kernel-text/grid.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>

GcGrid *gc_grid_new(GcScan *scan) {
  GcGrid *grid = g_new0(GcGrid, 1);

  grid->scan = scan;
  grid->weights = g_array_new(FALSE, FALSE, sizeof(double));
  return grid;
}

void gc_grid_free(GcGrid *grid) {
  g_array_unref(grid->weights);
  g_free(grid);
}

gboolean gc_grid_read(GcGrid *grid, GcNumberFlags flags) {
  const char *start = grid->scan->at;
  double weight = 0;

  if (!gc_scan_cell(grid->scan, flags, &weight))
    return FALSE;
  if (grid->count == GC_KERNEL_MAX_SIDE)
    return gc_scan_refuse(grid->scan, start, _("a kernel can have at most %d columns"),
                          GC_KERNEL_MAX_SIDE);
  if (grid->height == GC_KERNEL_MAX_SIDE)
    return gc_scan_refuse(grid->scan, start, _("a kernel can have at most %d rows"),
                          GC_KERNEL_MAX_SIDE);
  grid->cells[grid->count++] = start;
  g_array_append_val(grid->weights, weight);
  return TRUE;
}

gboolean gc_grid_refuse_comma(GcScan *scan, const char *at) {
  return gc_scan_refuse(scan, at,
                        _("this comma could be a decimal mark or a separator; write decimals with "
                          "a point, or put a space after each separating comma"));
}

/* Whether only a comma separates the digits of cells @i - 1 and @i. */
static gboolean could_be_decimals(const GcGrid *grid, int i) {
  const char *before = grid->cells[i - 1], *cell = grid->cells[i];

  before += gc_scan_is(*before, "+-");
  return before + strspn(before, GC_DIGITS) == cell - 1 && cell[-1] == ',' &&
         g_ascii_isdigit(*cell) && !gc_scan_is(cell[strspn(cell, GC_DIGITS)], "./");
}

/* Finds rows such as `0,25 0,5` and `0,05,1`, whose author took the comma for a decimal mark. */
static gboolean check_commas(GcGrid *grid) {
  const double *row = &g_array_index(grid->weights, double, grid->weights->len - grid->count);
  const char *first = NULL;
  gboolean spaced = FALSE, chained = FALSE, after_zero = FALSE;
  int pairs = 0;

  for (int i = 1; i < grid->count; i++) {
    const char *cell = grid->cells[i];

    spaced |= gc_scan_is(cell[-1], GC_BLANKS);
    if (!could_be_decimals(grid, i))
      continue;
    if (cell[0] == '0' && g_ascii_isdigit(cell[1]))
      return gc_grid_refuse_comma(grid->scan, cell - 1);
    chained |= i > 1 && could_be_decimals(grid, i - 1);
    after_zero |= row[i - 1] == 0 && row[i] != 0;
    first = first ? first : cell - 1;
    pairs++;
  }
  if (spaced && !chained && (after_zero || 2 * pairs == grid->count))
    return gc_grid_refuse_comma(grid->scan, first);
  return TRUE;
}

gboolean gc_grid_end_row(GcGrid *grid) {
  if (grid->count == 0)
    return TRUE;
  if (!check_commas(grid))
    return FALSE;
  if (grid->height > 0 && grid->count != grid->width)
    return gc_scan_refuse(grid->scan,
                          grid->count > grid->width ? grid->cells[grid->width] : grid->scan->at,
                          _("rows differ in length: row %d has %d, but row 1 has %d"),
                          grid->height + 1, grid->count, grid->width);
  grid->width = grid->count;
  grid->height++;
  grid->count = 0;
  return TRUE;
}

GcKernel *gc_grid_finish(GcGrid *grid) {
  if (grid->height == 0)
    return gc_scan_fail(grid->scan, grid->scan->at, _("the kernel has no weights"));

  GcKernel *kernel = gc_kernel_new(grid->width, grid->height);

  memcpy(kernel->weights, grid->weights->data, grid->weights->len * sizeof(double));
  return kernel;
}

gboolean gc_grid_check_not_square(GcScan *scan, const char *at, int count) {
  int side = (int)sqrt(count);

  if (side < 2 || side * side != count)
    return TRUE;
  return gc_scan_refuse(scan, at,
                        _("these %d numbers could be a square or one row; put '%dx%d:' or '%dx1:' "
                          "before them"),
                        count, side, side, count);
}
