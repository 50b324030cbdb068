#include "engine/kernel-text/scan.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <string.h>

#define SEPARATORS GC_SPACE ",;|)]}"

gboolean gc_scan_is(char c, const char *set) {
  return c && strchr(set, c);
}

static char simplify_character(gunichar c) {
  if (c < 0x80)
    return (char)(c == '\f' || c == '\v' ? ' ' : c);
  if (c >= 0xff01 && c <= 0xff5e) /* the full-width forms of East Asian keyboards */
    return (char)(c - 0xff01 + '!');
  if (c == 0x2212 || (c >= 0x2010 && c <= 0x2014))
    return '-';
  if (c == 0x2018 || c == 0x2019)
    return '\'';
  if (c >= 0x201c && c <= 0x201e)
    return '"';
  if (c == 0x2044 || c == 0x2215 || c == 0xf7)
    return '/';
  if (c == 0xd7)
    return 'x';
  if (c == 0x2028 || c == 0x2029)
    return '\n';
  if (g_unichar_isdigit(c) || g_unichar_type(c) == G_UNICODE_OTHER_NUMBER)
    return '?'; /* a row of signs such as one half must not pass for a title */
  return g_unichar_isspace(c) || g_unichar_type(c) == G_UNICODE_FORMAT ? ' ' : '_';
}

/* A cell such as #N/A or #DIV/0!, in any language, must not hide the rest of its row. It has
 * capitals and a sign, or it stands before another cell. A column that is too narrow shows ####. */
static gboolean is_spreadsheet_error(const char *at) {
  size_t length = strspn(at + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"), hashes = strspn(at, "#");
  const char *end = at + MAX(1 + length, hashes);
  const char *next = end + strspn(end, GC_BLANKS ",;|");

  if ((length > 0 && gc_scan_is(*end, "/!?")) || g_str_has_prefix(at, "#NV"))
    return TRUE;
  return (length > 0 || hashes > 2) && gc_scan_is(*end, ",;|\t") &&
         (*next == '#' || gc_scan_number_end(next, GC_NUMBER_PLAIN));
}

/* @previous is the last character before @at that is not a blank. */
static gboolean starts_comment(const char *at, char previous, gboolean in_brackets) {
  if (*at == '#')
    return !is_spreadsheet_error(at) && (previous == '\n' || at[-1] == ' ' || at[1] == ' ');
  if (*at == '%') /* `25%` and `25 %` are percentages */
    return !g_ascii_isdigit(previous) || g_ascii_isalpha(at[1 + strspn(at + 1, " ")]) ||
           (in_brackets && at[-1] == ' ');
  return strncmp(at, "//", 2) == 0 || (previous == '\n' && g_str_has_prefix(at, "```"));
}

static void blank_comments(char *text) {
  gboolean quoted = FALSE, in_brackets = FALSE;
  char previous = '\n';

  for (char *p = text; *p; p++) {
    const char *end = p;

    if (!quoted && p[0] == '/' && p[1] == '*') {
      end = strstr(p + 2, "*/");
      if (!end)
        return;
      end += 2;
    } else if (!quoted && starts_comment(p, previous, in_brackets)) {
      end = p + strcspn(p, "\n");
    }
    for (char *c = p; c < end; c++)
      *c = *c == '\n' ? '\n' : ' ';
    quoted = *p != '\n' && quoted != (*p == '"');
    in_brackets = *p == '[' || (in_brackets && *p != ']');
    if (!gc_scan_is(*p, GC_BLANKS))
      previous = *p;
  }
}

char *gc_scan_simplify(const char *source) {
  GString *text = g_string_new(NULL);

  for (const char *p = source; *p; p = g_utf8_next_char(p)) {
    if (*p == '\r') {
      g_string_append_c(text, p[1] == '\n' ? ' ' : '\n');
    } else if (p[0] == '\\' && p[1] == 'n') { /* the end of a row in an ImageJ macro */
      g_string_append(text, "; ");
      p++;
    } else {
      g_string_append_c(text, simplify_character(g_utf8_get_char(p)));
    }
  }
  blank_comments(text->str);
  return g_string_free(text, FALSE);
}

static const char *in_source(const GcScan *scan, const char *at) {
  return g_utf8_offset_to_pointer(scan->source, at - scan->text);
}

GcKernel *gc_scan_fail(GcScan *scan, const char *at, const char *format, ...) {
  va_list args;

  va_start(args, format);
  g_autofree char *cause = g_strdup_vprintf(format, args);
  va_end(args);
  gc_text_fail(scan->error, scan->where, scan->source, in_source(scan, at), "%s", cause);
  return NULL;
}

gboolean gc_scan_unexpected(GcScan *scan, const char *at) {
  size_t length = strcspn(at, SEPARATORS "\"");
  const char *start = in_source(scan, at);

  if (!*at || *at == '\n')
    return gc_scan_refuse(scan, at, _("a number is missing"));
  if (g_str_has_prefix(at, "...") || g_str_has_prefix(start, "\xe2\x80\xa6"))
    return gc_scan_refuse(scan, at,
                          _("'...' stands for weights that are left out; write them all, as "
                            "numpy.savetxt does"));
  if (length == 1 && gc_scan_is(*at, "+-"))
    return gc_scan_refuse(scan, at, _("a sign must touch its number, as in -1"));

  g_autofree char *word = g_utf8_substring(start, 0, (glong)CLAMP(length, 1, 24));

  if (length == 0)
    return gc_scan_refuse(scan, at, _("'%s' is out of place"), word);
  return gc_scan_refuse(scan, at, _("'%s' is not a number"), word);
}

char gc_scan_skip(GcScan *scan, const char *set) {
  scan->at += strspn(scan->at, set);
  return *scan->at;
}

gboolean gc_scan_take(GcScan *scan, const char *word) {
  if (g_ascii_strncasecmp(scan->at, word, strlen(word)) != 0)
    return FALSE;
  scan->at += strlen(word);
  return TRUE;
}

/* Stricter than strtod(), which also takes hexadecimal, `inf` and `nan`. */
static const char *decimal_end(const char *p, GcNumberFlags flags) {
  p += gc_scan_is(*p, "+-");

  size_t digits = strspn(p, GC_DIGITS);

  p += digits;
  if (*p == '.' || (*p == ',' && (flags & GC_NUMBER_DECIMAL_COMMA) && g_ascii_isdigit(p[1]))) {
    size_t decimals = strspn(++p, GC_DIGITS);

    digits += decimals;
    p += decimals;
  }
  if (digits == 0)
    return NULL;
  if (gc_scan_is(*p, "eE")) {
    const char *exponent = p + 1 + gc_scan_is(p[1], "+-");

    if (g_ascii_isdigit(*exponent))
      p = exponent + strspn(exponent, GC_DIGITS);
  }
  return p + gc_scan_is(*p, "fF"); /* C's suffix */
}

static double decimal_value(const char *start, GcNumberFlags flags) {
  g_autofree char *copy = g_strndup(start, (gsize)(decimal_end(start, flags) - start));

  return g_ascii_strtod(g_strdelimit(copy, ",", '.'), NULL);
}

/* Where the denominator starts, if one follows the numerator that ends at @p. */
static const char *denominator(const char *p, GcNumberFlags flags) {
  const char *blanks = flags & GC_NUMBER_SPACED_FRACTION ? " " : "";

  p += strspn(p, blanks);
  if (*p != '/')
    return NULL;
  p += 1 + strspn(p + 1, blanks);
  return decimal_end(p, flags) ? p : NULL;
}

const char *gc_scan_number_end(const char *at, GcNumberFlags flags) {
  const char *end = decimal_end(at, flags), *below = end ? denominator(end, flags) : NULL;

  if (!end || below)
    return below ? decimal_end(below, flags) : NULL;

  const char *sign = end + (*end == ' ');

  return *sign == '%' ? sign + 1 : end;
}

gboolean gc_scan_number(GcScan *scan, GcNumberFlags flags, double *value) {
  const char *start = scan->at, *end = gc_scan_number_end(start, flags);

  if (!end)
    return gc_scan_unexpected(scan, start);

  const char *below = denominator(decimal_end(start, flags), flags);
  double divisor = below ? decimal_value(below, flags) : end[-1] == '%' ? 100 : 1;

  if (divisor == 0)
    return gc_scan_refuse(scan, start, _("this divides by zero"));
  *value = decimal_value(start, flags) / divisor;
  if (!isfinite(*value) || !isfinite(divisor))
    return gc_scan_refuse(scan, start, _("this number is too large"));
  scan->at = end;
  return TRUE;
}

gboolean gc_scan_cell(GcScan *scan, GcNumberFlags flags, double *value) {
  const char *start = scan->at;
  gboolean quoted = gc_scan_is(*start, "\"'");

  if (quoted) {
    flags |= GC_NUMBER_DECIMAL_COMMA | GC_NUMBER_SPACED_FRACTION;
    scan->at++;
    gc_scan_skip(scan, " ");
  }
  if (!gc_scan_number(scan, flags, value))
    return FALSE;
  if (quoted && gc_scan_skip(scan, " ") == *start)
    scan->at++;
  else if (quoted && *start == '"')
    return gc_scan_refuse(scan, start, _("a cell in quotes must hold one number"));
  if (*scan->at && !gc_scan_is(*scan->at, SEPARATORS))
    return gc_scan_unexpected(scan, start);
  return TRUE;
}

gboolean gc_scan_side(GcScan *scan, int *side) {
  guint64 number = g_ascii_isdigit(*scan->at) ? g_ascii_strtoull(scan->at, NULL, 10) : 0;

  if (number < 1 || number > GC_KERNEL_MAX_SIDE)
    return gc_scan_refuse(scan, scan->at, _("a kernel's width and height must be from 1 to %d"),
                          GC_KERNEL_MAX_SIDE);
  *side = (int)number;
  gc_scan_skip(scan, GC_DIGITS);
  return TRUE;
}
