#include "batch/plan/pattern.h"

#include "batch/plan/files.h"
#include "batch/plan/formats.h"
#include "engine/base/error.h"

#include <glib/gi18n-lib.h>

static const GcNameFields example = {"stem", .extension = "ext"};

/* NULL if a brace belongs to no field. */
static char *fill_in(const char *pattern, const GcNameFields *f) {
  const int day = f->taken.day, second = f->taken.millisecond / 1000;
  g_autofree char *width = g_strdup_printf("%d", f->width),
                  *height = g_strdup_printf("%d", f->height);
  g_autofree char *size = g_strdup_printf("%d", f->size),
                  *n = g_strdup_printf("%0*d", f->digits, f->number);
  g_autofree char *date =
      g_strdup_printf("%04d-%02d-%02d", day / 10000, day / 100 % 100, day % 100);
  g_autofree char *time =
      g_strdup_printf("%02d-%02d-%02d", second / 3600, second / 60 % 60, second % 60);
  const char *const fields[][2] = {{"{{", "{"},         {"}}", "}"},
                                   {"{stem}", f->stem}, {"{ext}", f->extension},
                                   {"{width}", width},  {"{height}", height},
                                   {"{size}", size},    {"{date}", date},
                                   {"{time}", time},    {"{n}", n}};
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
  g_autofree char *name = fill_in(pattern, &example), *shown = gc_printable(pattern);

  if (!name)
    return gc_fail(error, GC_ERROR_INPUT, _("--name is \"%s\", but its fields can only be: %s"),
                   shown, "{stem} {ext} {width} {height} {size} {date} {time} {n}");
  if (!stays_below(name))
    return gc_fail(error, GC_ERROR_INPUT,
                   _("--name is \"%s\", which is not a name inside the output folder"), shown);
  if (gc_file_format_find(gc_file_extension(name)))
    return gc_fail(error, GC_ERROR_INPUT,
                   _("--name is \"%s\", but takes no extension. --format chooses that."), shown);
  return TRUE;
}

gboolean gc_pattern_has(const char *pattern, GcNameField field) {
  GcNameFields other = example;

  other.width = other.height = field == GC_NAME_SIDES;
  other.size = field == GC_NAME_SIZE;
  other.taken.day = other.taken.millisecond = 1000 * (field == GC_NAME_MOMENT);
  other.number = field == GC_NAME_NUMBER;

  g_autofree char *first = fill_in(pattern ? pattern : "", &example),
                  *second = fill_in(pattern ? pattern : "", &other);

  return !g_str_equal(first, second);
}

char *gc_pattern_expand(const char *pattern, const GcNameFields *fields) {
  g_autofree char *name = fill_in(pattern, fields);

  return stays_below(name) ? g_steal_pointer(&name) : NULL;
}
