#include "batch/cli/names.h"

#include "engine/base/error.h"
#include "engine/base/readers.h"

#include <glib/gi18n-lib.h>

static void split(const char *text, gsize size, char end, GPtrArray *names) {
  for (const char *name = text, *last = text + size; name < last;) {
    const char *found = memchr(name, end, (size_t)(last - name)), *stop = found ? found : last;
    gsize length = (gsize)(stop - name);

    if (end == '\n' && length > 0 && name[length - 1] == '\r')
      length--;
    if (length > 0)
      g_ptr_array_add(names, g_strndup(name, length));
    name = stop + 1;
  }
}

gboolean gc_names_read(FILE *stream, gboolean null, GPtrArray *names, GError **error) {
  g_autoptr(GString) list = g_string_new(NULL);
  char buffer[1 << 14];

  for (size_t got; (got = fread(buffer, 1, sizeof buffer, stream)) > 0;)
    g_string_append_len(list, buffer, (gssize)got);

  gboolean has_nul = memchr(list->str, '\0', list->len) != NULL;

  /* A name is bytes, so only a list that cannot be plain names is taken for encoded text. */
  if (null || !(has_nul || g_str_has_prefix(list->str, "\xef\xbb\xbf"))) {
    split(list->str, list->len, null ? '\0' : '\n', names);
    return TRUE;
  }

  g_autofree char *text = gc_text_decode(list->str, list->len, NULL);

  /* Names that end in NUL can pass for one line of UTF-16, without its byte-order mark. */
  if (!text || ((guchar)list->str[0] < 0xef && !strchr(text, '\n')))
    return gc_fail(error, GC_ERROR_INPUT,
                   _("The list on standard input is not text. If its names end in NUL, add -0."));
  split(text, strlen(text), '\n', names);
  return TRUE;
}
