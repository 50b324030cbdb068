#include "engine/base/text.h"

#include "engine/base/error.h"

#include <glib/gi18n-lib.h>
#include <string.h>

static GcPosition find_position(const char *text, const char *at) {
  GcPosition position = {1, 1};

  for (const char *p = text; p < at; p++) {
    if (*p == '\n' || (*p == '\r' && p[1] != '\n'))
      position = (GcPosition){position.line + 1, 1};
    else if ((*p & 0xc0) != 0x80)
      position.column++;
  }
  return position;
}

gboolean gc_text_fail(GError **error, GcPosition *where, const char *text, const char *at,
                      const char *format, ...) {
  GcPosition position = find_position(text, at);
  va_list args;

  va_start(args, format);
  g_autofree char *cause = g_strdup_vprintf(format, args);
  va_end(args);
  if (where)
    *where = position;
  return gc_fail(error, GC_ERROR_INPUT, _("line %d, column %d: %s"), position.line, position.column,
                 cause);
}

void gc_text_append_number(GString *text, double number) {
  static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
  char buffer[G_ASCII_DTOSTR_BUF_SIZE];

  for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
    if (g_ascii_strtod(g_ascii_formatd(buffer, sizeof buffer, formats[i], number), NULL) == number)
      break;
  g_string_append(text, buffer);
}

/* Levenshtein's distance. @word is cut to a length that no name exceeds. */
static int edit_distance(const char *word, const char *name) {
  enum { LONGEST = 64 };
  int length = (int)strnlen(word, LONGEST), row[LONGEST + 1];

  for (int i = 0; i <= length; i++)
    row[i] = i;
  for (; *name; name++) {
    int diagonal = row[0]++;

    for (int i = 1; i <= length; i++) {
      int replace = diagonal + (g_ascii_tolower(word[i - 1]) != g_ascii_tolower(*name));

      diagonal = row[i];
      row[i] = MIN(replace, MIN(row[i], row[i - 1]) + 1);
    }
  }
  return row[length];
}

const char *gc_text_nearest(const char *word, const char *const *names) {
  const char *nearest = NULL;
  int least = G_MAXINT;

  for (; *names; names++) {
    /* Someone who types "blur" means a name that contains it. */
    int distance = strlen(word) > 2 && strcasestr(*names, word) ? 1 : edit_distance(word, *names);

    /* A third of the letters may be wrong. */
    if (distance < least && distance <= (int)(MAX(strlen(*names), 2) + 1) / 3) {
      least = distance;
      nearest = *names;
    }
  }
  return nearest;
}

char *gc_text_plain_label(const char *label) {
  g_autoptr(GRegex) mnemonic = g_regex_new("\\(_.\\)|_|\\.\\.\\.|…", 0, 0, NULL);

  return g_strchomp(g_regex_replace_literal(mnemonic, label, -1, 0, "", 0, NULL));
}
