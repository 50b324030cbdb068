/* Lists in brackets, as programs write them. Inner brackets make the rows if there are any, since
 * NumPy and JSON break lines anywhere. Otherwise semicolons and line breaks do. */
#include "engine/kernel-text/forms.h"
#include "engine/kernel-text/grid.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define CLOSERS "])}"

enum { MAX_DEPTH = 8, NUMPY_LINE_WIDTH = 75 };

gboolean gc_kernel_close_bracket(GcScan *scan, const char *opener) {
  char closer = CLOSERS[strchr(GC_OPENERS, *opener) - GC_OPENERS];

  if (!gc_scan_skip(scan, GC_SPACE))
    return gc_scan_refuse(scan, opener, _("this '%c' is never closed"), *opener);
  if (g_str_has_prefix(scan->at, "..."))
    return gc_scan_unexpected(scan, scan->at);
  if (*scan->at != closer)
    return gc_scan_refuse(scan, scan->at, _("'%c' is missing before this"), closer);
  scan->at++;
  return TRUE;
}

/* Reads numbers up to a closing bracket. The characters of @row_ends end a row. */
static gboolean read_list(GcGrid *grid, const char *row_ends) {
  GcScan *scan = grid->scan;
  gboolean after_number = FALSE;

  for (char c; (c = gc_scan_skip(scan, GC_BLANKS)) && !gc_scan_is(c, CLOSERS);) {
    if (c == '\n' || gc_scan_is(c, row_ends) || (c == ',' && after_number)) {
      if (gc_scan_is(c, row_ends) && !gc_grid_end_row(grid))
        return FALSE;
      after_number &= c == '\n';
      scan->at++;
    } else if (c == ',') {
      return gc_scan_refuse(scan, scan->at, _("a number is missing"));
    } else if (!gc_grid_read(grid, GC_NUMBER_SPACED_FRACTION)) {
      return FALSE;
    } else {
      after_number = TRUE;
    }
  }
  /* For a truncated text, the missing bracket is a better error than the short last row. */
  return !*scan->at || gc_grid_end_row(grid);
}

static gboolean read_rows(GcGrid *grid) {
  GcScan *scan = grid->scan;

  while (gc_scan_is(*scan->at, GC_OPENERS)) {
    const char *opener = scan->at++;
    int height = grid->height;

    if (!read_list(grid, "") || !gc_kernel_close_bracket(scan, opener))
      return FALSE;
    if (grid->height == height)
      return gc_scan_refuse(scan, opener, _("this row is empty"));
    gc_scan_skip(scan, GC_SPACE ",;");
  }
  return TRUE;
}

/* The layout of a list without inner brackets. */
typedef struct {
  int lines, most, last; /* lines with numbers; the numbers in the fullest line, and in the last */
  gboolean commas, semicolons;
  gboolean bare_breaks; /* some line ends without a comma, and another follows */
  gboolean wrapped;     /* every line but the last is as full as NumPy's print() makes it */
} Layout;

static Layout survey_list(const char *opener) {
  const char *end = opener + strcspn(opener, CLOSERS), *line = opener;
  Layout layout = {.commas = memchr(opener, ',', (size_t)(end - opener)) != NULL,
                   .semicolons = memchr(opener, ';', (size_t)(end - opener)) != NULL,
                   .wrapped = *opener == '['};

  for (gboolean bare = FALSE; line < end;) {
    const char *p = line + (line == opener), *filled = p;
    int count = 0;

    for (; (p += strspn(p, GC_BLANKS ",")) < end && *p != '\n'; count++)
      filled = p += strcspn(p, GC_SPACE "," CLOSERS);
    if (count > 0) {
      ptrdiff_t length = filled - line;

      layout.lines++;
      layout.bare_breaks |= bare;
      bare = filled[strspn(filled, GC_BLANKS)] != ',';
      layout.most = MAX(layout.most, count);
      layout.last = count;
      /* NumPy pads short numbers, so a full line may end two cells before the limit. */
      if (p < end)
        layout.wrapped &= count == layout.most && length < NUMPY_LINE_WIDTH && p[1] == ' ' &&
                          length + 2 * (length / count) >= NUMPY_LINE_WIDTH;
    }
    line = p + 1;
  }
  layout.wrapped &= layout.lines > 1 && !layout.commas && !layout.semicolons;
  return layout;
}

static gboolean read_flat(GcGrid *grid, const char *opener, gboolean in_call) {
  GcScan *scan = grid->scan;
  Layout layout = survey_list(opener);
  /* Python's array([...]) has one dimension; MATLAB's single([...]) may have a row a line. */
  gboolean is_vector = in_call && !layout.bare_breaks;

  if (layout.semicolons)
    return read_list(grid, ";\n");
  if (!is_vector && layout.wrapped && layout.last == layout.most)
    return gc_scan_refuse(
        scan, opener,
        _("these lines could be rows, or one row that NumPy wrapped; put '%dx%d:' "
          "or '%dx1:' before them"),
        layout.most, layout.lines, layout.most * layout.lines);

  gboolean one_row = is_vector || layout.wrapped || (layout.commas && layout.most == 1);

  if (!read_list(grid, one_row ? "" : "\n"))
    return FALSE;
  /* JavaScript and C often keep a square kernel in a flat array. G'MIC's (...) is never one. */
  if (is_vector || !layout.commas || *opener == '(' || grid->height != 1 || grid->width < 9)
    return TRUE;
  return gc_grid_check_not_square(scan, opener, grid->width);
}

/* Moves past `, dtype=np.float32`. Other arguments could change the weights or the shape. */
static void skip_type_argument(GcScan *scan) {
  if (gc_scan_skip(scan, GC_SPACE) != ',')
    return;
  gc_scan_skip(scan, GC_SPACE ",");
  if (g_ascii_isalpha(*scan->at) || gc_scan_is(*scan->at, "'\""))
    gc_scan_skip(scan, GC_IDENTIFIER GC_SPACE "=:'\"");
}

/* Calls that only make an array of their argument. */
static gboolean is_constructor(const char *name, const char *end) {
  g_autofree char *lower = g_ascii_strdown(name, end - name);
  static const char *const known[] = {"array",  "matrix", "tensor", "float",
                                      "double", "single", "int",    "constant"};

  for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
    if (strstr(lower, known[i]))
      return TRUE;
  return FALSE;
}

/* Whether the list at @inner is a row, and not a whole matrix in a spare pair of brackets. */
static gboolean is_row(const char *inner, char outer) {
  const char *end = inner + strcspn(inner, CLOSERS ";");

  if (!gc_scan_is(*end, CLOSERS))
    return !*end;
  return outer != '(' || gc_scan_is(end[1 + strspn(end + 1, GC_SPACE ",;")], GC_OPENERS);
}

static GcKernel *transposed(const GcKernel *kernel) {
  GcKernel *result = gc_kernel_new(kernel->height, kernel->width);

  for (int y = 0; y < kernel->height; y++)
    for (int x = 0; x < kernel->width; x++)
      result->weights[x * result->width + y] = kernel->weights[y * kernel->width + x];
  return result;
}

GcKernel *gc_kernel_read_brackets(GcScan *scan) {
  g_autoptr(GcGrid) grid = gc_grid_new(scan);
  const char *openers[MAX_DEPTH];
  int depth = 0, lists = 0; /* the open brackets, and those of them that are not a call's */

  for (const char *opener; (opener = gc_kernel_find_opener(scan->at));
       gc_scan_skip(scan, GC_SPACE)) {
    gboolean call = opener != scan->at && *opener == '(';

    if (call && !is_constructor(scan->at, opener))
      return gc_scan_fail(scan, scan->at, _("functions are not evaluated; paste their result"));
    if (depth == MAX_DEPTH)
      return gc_scan_fail(scan, opener, _("a kernel has only rows and columns"));
    lists = call ? 0 : lists + 1;
    openers[depth++] = opener;
    scan->at = opener + 1;
  }
  if (depth == 0)
    return gc_scan_fail(scan, scan->at, _("a list in brackets must start here"));

  if (lists > 1 && is_row(openers[depth - 1], *openers[depth - 2])) {
    scan->at = openers[--depth];
    if (!read_rows(grid))
      return NULL;
  } else if (!read_flat(grid, openers[depth - 1], depth > 1)) {
    return NULL;
  }
  while (depth-- > 0) {
    const char *next = scan->at + strspn(scan->at, GC_SPACE ",");

    if (gc_scan_is(*next, GC_OPENERS))
      return gc_scan_fail(scan, next, _("a kernel has only rows and columns"));
    if (*openers[depth] == '(')
      skip_type_argument(scan);
    if (!gc_kernel_close_bracket(scan, openers[depth]))
      return NULL;
  }

  g_autoptr(GcKernel) kernel = gc_grid_finish(grid);

  if (kernel && (gc_scan_take(scan, "'") || gc_scan_take(scan, ".'"))) /* MATLAB's transpose */
    return transposed(kernel);
  return g_steal_pointer(&kernel);
}
