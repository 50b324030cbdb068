#include "batch/plan/pattern.h"

#include "batch/plan/files.h"
#include "batch/plan/formats.h"
#include "engine/base/error.h"

#include <glib/gi18n-lib.h>

/* NULL if a brace belongs to no field. */
static char *fill_in(const char *pattern, const char *stem, int width, int height) {
  g_autofree char *w = g_strdup_printf("%d", width), *h = g_strdup_printf("%d", height);
  const char *const fields[][2] = {
      {"{{", "{"}, {"}}", "}"}, {"{stem}", stem}, {"{width}", w}, {"{height}", h}};
  g_autoptr(GString) name = g_string_new(NULL);

  while (*pattern) {
    size_t plain = strcspn(pattern, "{}"), i = 0;

    g_string_append_len(name, pattern, (gssize)plain);
    pattern += plain;
    if (!*pattern)
      break;
    while (i < G_N_ELEMENTS(fields) && !g_str_has_prefix(pattern, fields[i][0]))
      i++;
    if (i == G_N_ELEMENTS(fields))
      return NULL;
    g_string_append(name, fields[i][1]);
    pattern += strlen(fields[i][0]);
  }
  return g_string_free(g_steal_pointer(&name), FALSE);
}

/* Whether no component of the path is empty, "." or "..". */
static gboolean stays_below(const char *name) {
  return !g_regex_match_simple("(^|/)\\.{0,2}(/|\\z)", name, G_REGEX_RAW, 0);
}

gboolean gc_pattern_check(const char *pattern, GError **error) {
  g_autofree char *name = fill_in(pattern, "stem", 1, 1), *shown = gc_printable(pattern);

  if (!name)
    return gc_fail(error, GC_ERROR_INPUT,
                   _("--name is \"%s\", but its fields can only be {stem}, {width} and {height}"),
                   shown);
  if (!stays_below(name))
    return gc_fail(error, GC_ERROR_INPUT,
                   _("--name is \"%s\", which is not a name inside the output folder"), shown);
  if (gc_file_format_find(gc_file_extension(name)))
    return gc_fail(error, GC_ERROR_INPUT,
                   _("--name is \"%s\", but takes no extension. --format chooses that."), shown);
  return TRUE;
}

gboolean gc_pattern_needs_size(const char *pattern) {
  g_autofree char *small = fill_in(pattern, "", 1, 1), *large = fill_in(pattern, "", 2, 2);

  return !g_str_equal(small, large);
}

char *gc_pattern_expand(const char *pattern, const char *stem, int width, int height) {
  g_autofree char *name = fill_in(pattern, stem, width, height);

  return stays_below(name) ? g_steal_pointer(&name) : NULL;
}
