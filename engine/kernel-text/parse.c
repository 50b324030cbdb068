/* Finds out which form a kernel is written in, and reads the factors around it. */
#include "engine/kernel-text/parse.h"

#include "engine/base/readers.h"
#include "engine/kernel-text/forms.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>

typedef struct {
  double times, over;
  gboolean is_gain; /* FALSE for MATLAB's `1.0e-03 *`, which only shortens a display */
} Factor;

/* The end of the number or `(number)` at @at, or NULL. */
static const char *operand_end(const char *at) {
  if (*at != '(')
    return gc_scan_number_end(at, GC_NUMBER_SPACED_FRACTION);

  const char *end = gc_scan_number_end(at + 1 + strspn(at + 1, " "), GC_NUMBER_SPACED_FRACTION);

  return end && end[strspn(end, " ")] == ')' ? end + strspn(end, " ") + 1 : NULL;
}

static gboolean read_operand(GcScan *scan, double *value) {
  const char *end = operand_end(scan->at);

  if (!end)
    return gc_scan_unexpected(scan, scan->at);
  gc_scan_skip(scan, "( ");
  if (!gc_scan_number(scan, GC_NUMBER_SPACED_FRACTION, value))
    return FALSE;
  scan->at = end;
  return TRUE;
}

/* Reads `1/16 *`, or `1/16` or `-` before a bracket, if that is under the cursor. */
static gboolean read_leading_factor(GcScan *scan, Factor *factor) {
  const char *start = scan->at + strspn(scan->at, GC_BLANKS), *end = operand_end(start);

  if (*start == '-' && gc_kernel_is_brackets(start + 1) && !operand_end(start + 1)) {
    factor->times = -1;
    scan->at = start + 1;
  }
  if (!end)
    return TRUE;

  const char *sign = end + strspn(end, GC_BLANKS), *after = sign + (sign[0] == '.');
  gboolean star = *after == '*';

  after = star || *sign == 'x' ? after + 1 : sign;

  const char *next = after + strspn(after, GC_SPACE);

  if (!gc_kernel_is_brackets(next) && !(star && next > after))
    return TRUE;
  scan->at = start;
  factor->is_gain = !g_str_has_prefix(start, "1.0e") || gc_kernel_is_brackets(next);
  if (!read_operand(scan, &factor->times))
    return FALSE;
  scan->at = next;
  return TRUE;
}

/* Reads `/ 16` or `* 0.5`, if that is next. */
static gboolean read_trailing_factor(GcScan *scan, Factor *factor) {
  gc_scan_skip(scan, GC_SPACE);

  const char *start = scan->at;
  gboolean divides = gc_scan_take(scan, "/") || gc_scan_take(scan, "./");
  double value = 1;

  if (!divides && !gc_scan_take(scan, "*") && !gc_scan_take(scan, ".*"))
    return TRUE;
  gc_scan_skip(scan, GC_BLANKS);

  const char *operand = scan->at;

  if (!read_operand(scan, &value))
    return FALSE;
  if (divides && value == 0)
    return gc_scan_refuse(scan, start, _("this divides by zero"));
  if (divides && *operand != '(' && memchr(operand, '/', (size_t)(scan->at - operand)))
    return gc_scan_refuse(scan, operand, _("to divide by a fraction, put it in parentheses"));
  *(divides ? &factor->over : &factor->times) *= value;
  factor->is_gain = TRUE;
  return TRUE;
}

static gboolean apply_factor(GcScan *scan, const char *start, const Factor *factor,
                             GcKernel *kernel) {
  double magnitude = 0;

  for (int i = 0; i < kernel->width * kernel->height; i++) {
    kernel->weights[i] = kernel->weights[i] * factor->times / factor->over;
    magnitude += fabs(kernel->weights[i]);
  }
  if (!isfinite(magnitude))
    return gc_scan_refuse(scan, start, _("the weights are too large to add up"));
  /* The automatic divisor would undo the factor. Where the sum is 0 it is 1 already. */
  if (factor->is_gain && !kernel->has_divisor && gc_kernel_sum(kernel) != 0) {
    kernel->has_divisor = TRUE;
    kernel->divisor = 1;
  }
  return TRUE;
}

/* The length of the text at @at if all of it could be a kernel's name, or else 0. */
static size_t name_length(const char *at) {
  size_t length = g_ascii_isalpha(*at) ? strspn(at, GC_LETTERS GC_DIGITS "-_") : 0;

  if (length > 0 && at[length] == ' ' && g_ascii_isalpha(at[length + 1])) /* `Sobel X` */
    length += 1 + strspn(at + length + 1, GC_LETTERS);

  return at[length + strspn(at + length, GC_SPACE)] ? 0 : length;
}

/* `run("Convolve...", "text1=[...] normalize");`, with the cursor on the bracket. */
static GcKernel *read_imagej_macro(GcScan *scan) {
  g_autoptr(GcKernel) kernel = gc_kernel_read_brackets(scan);

  if (!kernel)
    return NULL;
  gc_scan_skip(scan, GC_BLANKS);
  if (!gc_scan_take(scan, "normalize") && *scan->at == '"') {
    kernel->has_divisor = TRUE;
    kernel->divisor = 1;
  }
  gc_scan_skip(scan, GC_BLANKS);
  gc_scan_take(scan, "stack");
  gc_scan_skip(scan, "\")");
  return g_steal_pointer(&kernel);
}

static GcKernel *read_weights(GcScan *scan, const GcTableHints *hints) {
  const char *row = scan->at;

  gc_scan_skip(scan, GC_SPACE);
  if (gc_kernel_is_object(scan->at))
    return gc_kernel_read_object(scan);
  if (gc_kernel_is_brackets(scan->at))
    return gc_kernel_read_brackets(scan);
  if (gc_kernel_is_magick(scan->at))
    return gc_kernel_read_magick(scan);
  if (gc_kernel_is_blocks(scan->at))
    return gc_kernel_read_blocks(scan);
  scan->at = row; /* tabs before the first number may be empty cells */
  return gc_kernel_read_table(scan, hints);
}

static gboolean has_suffix(const char *path, const char *suffix) {
  const char *dot = path ? strrchr(path, '.') : NULL;

  return dot && g_ascii_strcasecmp(dot, suffix) == 0;
}

static GcKernel *read_any_form(GcScan *scan, const char *path, Factor *factor) {
  GcTableHints hints = {.spreadsheet = has_suffix(path, ".csv") || has_suffix(path, ".tsv")};
  const char *macro = strstr(scan->text, "text1=[");

  gc_scan_skip(scan, GC_SPACE);
  if (name_length(scan->at) > 0) {
    const char *named = gc_kernel_read_name(scan, name_length(scan->at));

    return named ? gc_kernel_parse(named, NULL, scan->error) : NULL;
  }
  if (macro && (macro == scan->at || g_str_has_prefix(scan->at, "run("))) {
    scan->at = strchr(macro, '[');
    return read_imagej_macro(scan);
  }
  /* Octave saves text as .mat too, under comments that say so. */
  if (has_suffix(path, ".mat") && gc_kernel_is_vips(scan->at) && !strstr(scan->source, "# type: "))
    return gc_kernel_read_vips(scan);
  scan->at = scan->text;
  if (!gc_kernel_skip_titles(scan, &hints) || !read_leading_factor(scan, factor))
    return NULL;
  return read_weights(scan, &hints);
}

/* @path is NULL for text that comes from no file. */
static GcKernel *parse(const char *source, const char *path, GcPosition *where, GError **error) {
  const char *invalid = NULL;

  /* A file's length was checked before decoding. */
  if (!path && strnlen(source, GC_TEXT_MAX_BYTES + 1) > GC_TEXT_MAX_BYTES) {
    gc_text_fail(error, where, source, source, _("the text is longer than the limit of %d MB"),
                 (int)(GC_TEXT_MAX_BYTES >> 20));
    return NULL;
  }
  if (!g_utf8_validate(source, -1, &invalid)) {
    gc_text_fail(error, where, source, invalid, _("the text is not valid UTF-8"));
    return NULL;
  }

  g_autofree char *text = gc_scan_simplify(source);
  GcScan scan = {.source = source, .text = text, .at = text, .where = where, .error = error};
  Factor factor = {.times = 1, .over = 1};
  g_autoptr(GcKernel) kernel = read_any_form(&scan, path, &factor);

  if (!kernel || !read_trailing_factor(&scan, &factor))
    return NULL;
  if (gc_scan_skip(&scan, GC_SPACE ";,"))
    return gc_scan_fail(&scan, scan.at, _("the kernel has ended, but more text follows"));
  return apply_factor(&scan, text, &factor, kernel) ? g_steal_pointer(&kernel) : NULL;
}

GcKernel *gc_kernel_parse(const char *text, GcPosition *where, GError **error) {
  return parse(text, NULL, where, error);
}

GcKernel *gc_kernel_load(const char *path, GError **error) {
  g_autofree char *text = gc_text_load(path, error);
  GcKernel *kernel = text ? parse(text, path, NULL, error) : NULL;

  if (text && !kernel) {
    g_autofree char *name = g_filename_display_name(path);

    g_prefix_error(error, "%s: ", name);
  }
  return kernel;
}
