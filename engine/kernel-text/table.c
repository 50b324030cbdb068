/* Rows without brackets: plain grids and spreadsheets. One pass finds out what separates the cells,
 * and a second reads them. */
#include "engine/kernel-text/forms.h"
#include "engine/kernel-text/grid.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>

#define PUNCTUATION ",;|"

/* What stands between the numbers of a line. */
typedef struct {
  int lines;
  gboolean spaces, tabs, inner_tabs, bars;
  gboolean semicolons, inner_semicolons; /* anywhere; before a number */
  gboolean separating_commas;            /* some comma cannot be a decimal mark */
  const char *first_comma;
} Survey;

typedef struct {
  GcScan *scan;
  GcGrid *grid;
  char separator; /* a space stands for any run of blanks */
  gboolean semicolon_ends_row;
  GcNumberFlags flags;
  int columns[GC_KERNEL_MAX_SIDE]; /* the spreadsheet column of each weight in the first row */
  int last_column;                 /* of the first row, empty cells included */
  /* The first number with each decimal mark, and whether all could be thousands instead. */
  const char *point, *comma;
  gboolean proven_decimal;
  /* The first cell that could form one number with the next, and how many look like `1 1/2`. */
  const char *split;
  int mixed_numbers;
} Table;

static void survey_gap(Survey *survey, const char *gap, size_t length, gboolean inner) {
  survey->inner_semicolons |= memchr(gap, ';', length) != NULL;
  survey->bars |= memchr(gap, '|', length) != NULL;
  survey->tabs |= memchr(gap, '\t', length) != NULL && (inner || !survey->first_comma);
  survey->inner_tabs |= inner && memchr(gap, '\t', length) != NULL;
  survey->spaces |= inner && strspn(gap, " ") >= length && !gc_scan_is(gap[length], "%/*");
}

/* Surveys one line, and returns where it ends. */
static const char *survey_line(Survey *survey, const char *p) {
  for (int cells = 0;; cells++) {
    size_t gap = strspn(p, GC_BLANKS PUNCTUATION);
    const char *comma = memchr(p, ',', gap), *cell = p + gap;

    survey->semicolons |= memchr(p, ';', gap) != NULL;
    survey->separating_commas |= comma != NULL;
    if (comma && !survey->first_comma)
      survey->first_comma = comma;
    if (!*cell || gc_scan_is(*cell, "\n/*"))
      return cell + strcspn(cell, "\n");
    survey_gap(survey, p, gap, cells > 0);
    survey->lines += cells == 0;

    const char *end = gc_scan_number_end(cell, GC_NUMBER_DECIMAL_COMMA);

    if (end && !survey->first_comma)
      survey->first_comma = memchr(cell, ',', (size_t)(end - cell));
    p = *cell == '"' ? cell + 1 + strcspn(cell + 1, "\"\n") : end ? end : cell;
    p += strcspn(p, GC_SPACE PUNCTUATION);
  }
}

/* Whether the table stops at the line @p: at a factor, or at MATLAB's next block of columns. */
static gboolean ends_table(const char *p) {
  p += strspn(p, GC_BLANKS);
  return !*p || gc_scan_is(*p, "/*") || g_str_has_prefix(p, "Column");
}

static Survey survey_table(const char *p) {
  Survey survey = {0};

  while (!ends_table(p)) {
    p = survey_line(&survey, p);
    p += *p == '\n';
  }
  return survey;
}

static gboolean choose_separator(Table *table, const Survey *survey, const GcTableHints *hints) {
  gboolean single_cells = !survey->spaces && !survey->tabs && !survey->separating_commas;

  if (hints->separator)
    table->separator = hints->separator;
  else if ((survey->inner_semicolons && survey->lines > 1) ||
           (survey->semicolons && single_cells && hints->spreadsheet))
    table->separator = ';';
  else if (survey->semicolons && single_cells && survey->first_comma)
    return gc_scan_refuse(table->scan, survey->first_comma,
                          _("this comma could be a decimal mark or a separator; write decimals "
                            "with a point, or put the rows in brackets"));
  else if (survey->bars)
    table->separator = '|';
  else if (survey->tabs && !survey->spaces && !survey->separating_commas)
    table->separator = '\t';
  else
    table->separator = survey->first_comma ? ',' : ' ';
  table->semicolon_ends_row = table->separator != ';';
  if (gc_scan_is(table->separator, ";\t|"))
    table->flags = GC_NUMBER_DECIMAL_COMMA;
  return TRUE;
}

static void note_decimal_mark(Table *table, const char *cell) {
  const char *digits = cell + strspn(cell, "\"' +-"), *mark = digits + strspn(digits, GC_DIGITS);

  if (mark >= table->scan->at || !gc_scan_is(*mark, ".,"))
    return;
  if (*mark == '.' && !table->point)
    table->point = cell;
  if (*mark == ',' && !table->comma)
    table->comma = cell;
  table->proven_decimal |= *digits == '0' || mark == digits || mark - digits > 3 ||
                           strspn(mark + 1, GC_DIGITS) != 3 || gc_scan_is(mark[4], "eE");
}

/* 1,296 and 1.296 are a thousand or one, depending on the country. */
static gboolean check_decimal_marks(const Table *table) {
  const char *ambiguous = table->separator == ';' ? table->point : table->comma;

  if (table->point && table->comma)
    return gc_scan_refuse(table->scan, MAX(table->point, table->comma),
                          _("some numbers have a decimal point and others a comma; use one mark, "
                            "and no thousands separators"));
  if (ambiguous && !table->proven_decimal)
    return gc_scan_refuse(table->scan, ambiguous,
                          _("this number could have three decimals or a thousands separator; add "
                            "a fourth decimal, or remove the separator"));
  return TRUE;
}

/* A spreadsheet writes 1.5 as `1 1/2`, and in some countries 1296 as `1 296`. */
static void note_split_number(Table *table, const char *previous, const char *cell) {
  const char *whole = previous + gc_scan_is(*previous, "+-");
  size_t before = strspn(whole, GC_DIGITS), after = strspn(cell, GC_DIGITS);

  if (before == 0 || *whole == '0' || whole + before + strspn(whole + before, " ") != cell)
    return;

  gboolean mixed = after > 0 && cell[after] == '/' &&
                   g_ascii_strtoull(cell, NULL, 10) < g_ascii_strtoull(cell + after + 1, NULL, 10);

  table->mixed_numbers += mixed;
  if (!table->split && (mixed || (before <= 3 && after == 3 && cell == whole + before + 1)))
    table->split = previous;
}

static gboolean check_split_numbers(const Table *table, const Survey *survey,
                                    const GcKernel *kernel) {
  gboolean all_mixed =
      table->mixed_numbers > 1 && 2 * table->mixed_numbers == kernel->width * kernel->height;

  if (!table->split || !(survey->inner_tabs || all_mixed))
    return TRUE;
  return gc_scan_refuse(table->scan, table->split,
                        _("this could be one number with a space in it, or two; write a decimal, "
                          "or put the rows in brackets"));
}

/* Checks that the cell in spreadsheet @column leaves no hole. Empty columns around the kernel are
 * harmless, and so are extra tabs that every row has. */
static gboolean check_column(Table *table, int column) {
  const GcGrid *grid = table->grid;
  int i = grid->count;

  if (table->separator == ' ' || i == GC_KERNEL_MAX_SIDE || (grid->height > 0 && i >= grid->width))
    return TRUE;
  if (grid->height == 0)
    table->columns[i] = i == 0 || table->separator == '\t' ? column : table->columns[i - 1] + 1;
  if (table->columns[i] != column)
    return gc_scan_refuse(table->scan, table->scan->at,
                          _("a cell before or above this one is empty; write 0 for no weight"));
  return TRUE;
}

static gboolean read_row(Table *table) {
  GcScan *scan = table->scan;
  const char *blanks = table->separator == '\t' ? " " : GC_BLANKS, *previous = NULL;
  int column = 0;

  for (char c; (c = gc_scan_skip(scan, blanks)) && !gc_scan_is(c, "\n/*");) {
    const char *cell = scan->at;

    if (c == ';' && table->semicolon_ends_row)
      break;
    if (c == table->separator) {
      scan->at++;
      column++;
      previous = NULL;
    } else if (!gc_scan_take(scan, "\"\"")) {
      if (previous && table->separator != ' ' && gc_scan_number_end(cell, table->flags))
        return gc_scan_refuse(scan, cell,
                              _("only a space comes before this number, but other cells have a "
                                "separator; use one kind of separator, and decimal points"));
      if (!check_column(table, column) || !gc_grid_read(table->grid, table->flags))
        return FALSE;
      note_decimal_mark(table, cell);
      if (previous)
        note_split_number(table, previous, cell);
      previous = cell;
    }
  }
  if (table->grid->height == 0)
    table->last_column = column;
  return gc_grid_end_row(table->grid);
}

/* Whether @count weights, @stride apart, count up from @first as the labels of a table do. */
static gboolean counts_from(const double *weights, int count, int stride, int first) {
  for (int i = 0; i < count; i++)
    if (weights[(size_t)i * (size_t)stride] != first + i)
      return FALSE;
  return TRUE;
}

static gboolean rows_are_numbered(const GcKernel *kernel) {
  return kernel->width > 1 && (counts_from(kernel->weights, kernel->height, kernel->width, 0) ||
                               counts_from(kernel->weights, kernel->height, kernel->width, 1));
}

/* The number of cells after the first in @line, if none of those is empty. */
static int count_labels(const char *line, char separator) {
  int labels = 0;
  const char cell_ends[] = {separator, '\n', '\0'};

  if (!line || separator == ' ')
    return 0;
  for (line += strcspn(line, cell_ends); *line == separator; labels++) {
    line += 1 + strspn(line + 1, "\" ");
    if (!*line || *line == '\n' || *line == separator)
      return 0;
    line += strcspn(line, cell_ends);
  }
  return labels;
}

/* Moves past pandas's `,0,1,2` if the next line starts with the row label 0. */
static const char *take_numbered_heading(GcScan *scan, char separator) {
  const char *line = scan->at, *p = line;
  int count = 0;

  for (char *end = NULL; *p == separator && separator != ' '; p = end, count++)
    if (!g_ascii_isdigit(p[1]) || g_ascii_strtoll(p + 1, &end, 10) != count)
      return NULL;
  p += strspn(p, " ");
  if (count == 0 || p[0] != '\n' || p[1] != '0' || p[2] != separator)
    return NULL;
  scan->at = p + 1;
  return line;
}

static GcKernel *without_first_column(const GcKernel *kernel) {
  GcKernel *rest = gc_kernel_new(kernel->width - 1, kernel->height);

  for (int y = 0; y < rest->height; y++)
    for (int x = 0; x < rest->width; x++)
      rest->weights[y * rest->width + x] = kernel->weights[y * kernel->width + x + 1];
  return rest;
}

/* Drops row numbers under an empty corner, and refuses numbers that only might be labels. */
static GcKernel *without_labels(const Table *table, const GcKernel *kernel, const char *heading,
                                const char *start) {
  int labels = count_labels(heading, table->separator);

  if (labels > 0 && labels == kernel->width - 1 && rows_are_numbered(kernel) &&
      heading[strspn(heading, "\" ")] == table->separator && table->columns[0] == 0)
    return without_first_column(kernel);
  if (labels > table->columns[kernel->width - 1] && labels == table->last_column &&
      table->separator != '|')
    return gc_scan_fail(table->scan, heading,
                        _("the last column has a heading but is empty; write 0 for no weight"));
  if (heading && kernel->height > 2 && kernel->width == kernel->height + 1 &&
      rows_are_numbered(kernel))
    return gc_scan_fail(table->scan, start,
                        _("the first column could be weights or row numbers; remove it, or remove "
                          "the heading"));
  if (table->separator != ' ' && kernel->width > 2 && kernel->height == kernel->width + 1 &&
      counts_from(kernel->weights, kernel->width, 1, 0))
    return gc_scan_fail(table->scan, start,
                        _("the first row could be weights or column numbers; remove it, or put "
                          "'%dx%d:' before it"),
                        kernel->width, kernel->height);
  return gc_kernel_copy(kernel);
}

/* Whether two columns such as `0,25` over `0,5` are more likely one with decimal commas. */
static gboolean looks_like_decimals(const GcKernel *kernel) {
  gboolean all_below_one = TRUE;

  for (int y = 0; y < kernel->height; y++) {
    const double *row = &kernel->weights[2 * (size_t)y];

    if (row[0] == 0 && row[1] > 1)
      return TRUE;
    all_below_one &= row[0] == 0;
  }
  return all_below_one;
}

static gboolean check_commas(const Table *table, const Survey *survey, const GcTableHints *hints,
                             const GcKernel *kernel) {
  if (table->separator != ',' || !survey->first_comma || hints->separator)
    return TRUE;
  if (kernel->width == 2 && !survey->separating_commas && looks_like_decimals(kernel))
    return gc_grid_refuse_comma(table->scan, survey->first_comma);
  return kernel->height > 1 || hints->spreadsheet ||
         gc_grid_check_not_square(table->scan, table->grid->cells[0], kernel->width);
}

/* In `1 2 1/4` the only fraction is the last weight, and its denominator is the sum. */
static gboolean check_last_fraction(const Table *table, const GcKernel *kernel, const char *start) {
  const char *last = table->grid->cells[kernel->width - 1], *slash = strchr(start, '/');
  int count = kernel->width * kernel->height;

  if (count < 3 || !slash || slash < last || slash >= last + strcspn(last, GC_SPACE))
    return TRUE;

  double sum = gc_kernel_sum(kernel) - kernel->weights[count - 1] + g_ascii_strtod(last, NULL);

  if (fabs(sum - g_ascii_strtod(slash + 1, NULL)) > 1e-6)
    return TRUE;
  return gc_scan_refuse(table->scan, slash,
                        _("this could divide the last weight or all of them; put a space before it "
                          "to divide all, or write a decimal"));
}

GcKernel *gc_kernel_read_table(GcScan *scan, const GcTableHints *hints) {
  g_autoptr(GcGrid) grid = gc_grid_new(scan);
  Table table = {.scan = scan, .grid = grid};
  Survey survey = survey_table(scan->at);

  if (!choose_separator(&table, &survey, hints))
    return NULL;

  const char *numbers = take_numbered_heading(scan, table.separator), *start = scan->at;

  while (!ends_table(scan->at)) {
    if (!read_row(&table))
      return NULL;
    scan->at += gc_scan_is(*scan->at, "\n;");
  }
  gc_scan_skip(scan, GC_BLANKS);

  g_autoptr(GcKernel) kernel = gc_grid_finish(grid);

  if (!kernel || !check_decimal_marks(&table) || !check_last_fraction(&table, kernel, start) ||
      !check_split_numbers(&table, &survey, kernel) ||
      !check_commas(&table, &survey, hints, kernel) ||
      (hints->heading && !gc_kernel_check_heading(scan, hints->heading, kernel->width)))
    return NULL;
  if (numbers &&
      (!rows_are_numbered(kernel) || count_labels(numbers, table.separator) != kernel->width - 1))
    return gc_scan_fail(scan, numbers, _("the first cell is empty; write 0 for no weight"));
  return without_labels(&table, kernel, numbers ? numbers : hints->heading, start);
}
