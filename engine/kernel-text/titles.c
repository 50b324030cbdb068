/* The lines above a kernel. Skipping a row of weights would be a silent misreading, so a line is
 * a title only if it is mostly words. */
#include "engine/kernel-text/forms.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#define BETWEEN_WORDS GC_BLANKS ",;|\""

typedef struct {
  int words, numbers;
  int typos; /* words that are a mistyped number */
  int longest_word;
  int longest_run; /* of numbers with no word between them */
  const char *first_word;
} Tally;

static gboolean is_one_of(const char *word, size_t length, const char *const *list) {
  for (; *list; list++)
    if (strlen(*list) == length && g_ascii_strncasecmp(word, *list, length) == 0)
      return TRUE;
  return FALSE;
}

/* Whether @word is a number, or is meant as one. A size such as `3x3` or a date is not. */
static gboolean stands_for_number(const char *word, size_t length) {
  static const char *const missing[] = {"nan", "inf", "na", "n/a", "null", "none", NULL};
  const char *end = gc_scan_number_end(word, GC_NUMBER_PLAIN);

  if (end)
    return g_str_has_prefix(word, "0x") || !(gc_scan_is(*end, "xX:-/.") && g_ascii_isdigit(end[1]));
  return (length > 1 && gc_scan_is(*word, "+-#.'") && !gc_scan_is(word[1], "-")) ||
         is_one_of(word, length, missing);
}

/* Letters that are typed or scanned for 0 and 1, and LibreOffice's errors, such as Err:502. */
static gboolean is_typo(const char *word, size_t length) {
  const char *colon = memchr(word, ':', length);

  return strspn(word, "OolI." GC_DIGITS) >= length ||
         (colon && word + length == colon + 4 && strspn(colon + 1, GC_DIGITS) == 3);
}

static Tally tally_line(const char *line) {
  Tally tally = {0};
  const char *p = line + strspn(line, BETWEEN_WORDS);

  for (int run = 0; *p && *p != '\n'; p += strspn(p, BETWEEN_WORDS)) {
    size_t length = strcspn(p, BETWEEN_WORDS "\n");

    if (stands_for_number(p, length)) {
      tally.numbers++;
      run++;
    } else if (strcspn(p, GC_LETTERS "_\n" BETWEEN_WORDS) < length) {
      tally.first_word = tally.words++ ? tally.first_word : p;
      tally.typos += is_typo(p, length);
      tally.longest_word = MAX(tally.longest_word, (int)length);
      run = 0;
    }
    tally.longest_run = MAX(tally.longest_run, run);
    p += length;
  }
  return tally;
}

gboolean gc_kernel_check_heading(GcScan *scan, const char *heading, int width) {
  Tally tally = tally_line(heading);
  int cells = tally.words + tally.numbers;
  gboolean assigns = heading[strcspn(heading, "=\n")] == '=';
  gboolean only_typos =
      tally.typos == tally.words || (tally.numbers > 0 && tally.longest_word == 1);
  gboolean mistyped = (cells == width && tally.numbers >= tally.words) ||
                      (cells >= width && only_typos && !assigns);
  gboolean annotated = tally.longest_run >= width &&
                       (width > 1 || tally.first_word > heading + strspn(heading, BETWEEN_WORDS));

  if (mistyped || annotated)
    return gc_scan_unexpected(scan, tally.first_word);
  return TRUE;
}

/* Whether the line gives a value that changes the result, as `Divisor: 16` does. */
static gboolean states_setting(const char *line) {
  static const char *const settings[] = {"divisor", "scale", "factor", "offset", "bias", NULL};
  const char *word = line + strspn(line, BETWEEN_WORDS), *after = word + strspn(word, GC_LETTERS);

  return is_one_of(word, (size_t)(after - word), settings) &&
         gc_scan_number_end(after + strspn(after, BETWEEN_WORDS ":="), GC_NUMBER_PLAIN);
}

/* Where the value starts if the line assigns a kernel to a name, as `float k[3][3] =` does. */
static const char *assigned_value(const char *line) {
  const char *sign = line + strspn(line, GC_LETTERS GC_DIGITS GC_BLANKS "_.[]");

  if (!(g_ascii_isalpha(*line) || *line == '_') || !gc_scan_is(*sign, "=:"))
    return NULL;

  const char *value = sign + 1 + strspn(sign + 1, GC_BLANKS);
  const char *end = gc_scan_number_end(value, GC_NUMBER_SPACED_FRACTION);
  Tally tally = tally_line(value);

  /* `sigma = 1.5` is a title. */
  if (gc_kernel_is_brackets(value) || gc_kernel_is_magick(value) ||
      (tally.numbers > 1 && tally.words == 0) || (end && gc_scan_is(end[strspn(end, " ")], "*[")) ||
      (*value == '-' && gc_kernel_is_brackets(value + 1)))
    return value;
  return NULL;
}

/* Whether a factor such as `1/16 * np.array(` starts the line, which has words but is no title. */
static gboolean starts_with_factor(const char *line) {
  const char *end = gc_scan_number_end(line, GC_NUMBER_SPACED_FRACTION);

  return end ? gc_kernel_is_brackets(end + strspn(end, " *x"))
             : *line == '-' && gc_kernel_is_brackets(line + 1);
}

static gboolean is_title(const char *line) {
  Tally tally = tally_line(line);

  return tally.words > 0 && tally.words >= tally.numbers && !gc_kernel_is_brackets(line) &&
         !gc_kernel_is_object(line) && !gc_kernel_is_magick(line) && !gc_kernel_is_blocks(line) &&
         !starts_with_factor(line);
}

/* Whether the line underlines a heading, as `-----` and Markdown's `|:--|:--|` do. */
static gboolean is_rule(const char *line) {
  const char *first = line + strspn(line, "|: ");

  return line[strspn(line, "-=|: ")] == '\n' && gc_scan_is(first[0], "-=") && first[1] == first[0];
}

gboolean gc_kernel_skip_titles(GcScan *scan, GcTableHints *hints) {
  const char *first_title = NULL;

  while (*scan->at) {
    const char *line = scan->at + strspn(scan->at, GC_BLANKS), *end = line + strcspn(line, "\n");
    const char *value = assigned_value(line), *option = line + (*line == '"');

    if (states_setting(line))
      return gc_scan_refuse(scan, line,
                            _("a divisor or an offset is not read from here; remove this line and "
                              "set the step's own"));
    if (value) {
      scan->at = value;
      return TRUE;
    }
    if (g_ascii_strncasecmp(option, "sep=", 4) == 0 && gc_scan_is(option[4], ",;|\t")) {
      hints->separator = option[4];
      hints->spreadsheet = TRUE;
    } else if (is_title(line)) {
      hints->heading = scan->at;
      first_title = first_title ? first_title : line;
    } else if (line + strspn(line, BETWEEN_WORDS) < end && !is_rule(line)) {
      return TRUE;
    }
    scan->at = end + (*end == '\n');
  }
  if (first_title)
    return gc_scan_refuse(scan, first_title,
                          _("this is neither rows of numbers nor a kernel's name"));
  return TRUE;
}
