/* Text files as editors and spreadsheets save them, turned into UTF-8 with LF line ends. */
#include "engine/base/text.h"

#include "engine/base/error.h"
#include "engine/base/readers.h"

#include <errno.h>
#include <gio/gio.h>
#include <glib/gi18n-lib.h>
#include <glib/gstdio.h>
#include <unicode/ucsdet.h>

static gboolean fail_too_long(GError **error) {
  return gc_fail(error, GC_ERROR_INPUT, _("the text is longer than the limit of %d MB"),
                 (int)(GC_TEXT_MAX_BYTES >> 20));
}

/* The interned name of the encoding, or NULL if ICU cannot detect it. */
static const char *detect_encoding(const char *bytes, gsize length) {
  /* ICU gives this confidence to any encoding that the bytes do not rule out. */
  enum { MERELY_POSSIBLE = 10 };
  UErrorCode status = U_ZERO_ERROR;
  UCharsetDetector *detector = ucsdet_open(&status);

  ucsdet_setText(detector, bytes, (int32_t)length, &status);

  const UCharsetMatch *match = ucsdet_detect(detector, &status);
  const char *name = match && ucsdet_getConfidence(match, &status) > MERELY_POSSIBLE
                         ? g_intern_string(ucsdet_getName(match, &status))
                         : NULL;

  ucsdet_close(detector);
  return name;
}

/* Leaves LF line ends and no byte-order mark. FALSE at a control character that no text has. */
static gboolean normalise_text(char *text, gsize length) {
  const char *in = text, *end = text + length;
  char *out = text;

  while (g_str_has_prefix(in, "\xef\xbb\xbf"))
    in += 3;
  if (end > in && end[-1] == '\x1a') /* DOS's end-of-file mark */
    end--;
  for (; in < end; in++) {
    if ((guchar)*in < ' ' && (*in < '\t' || *in > '\r'))
      return FALSE;
    if (*in != '\r')
      *out++ = *in;
    else if (in[1] != '\n')
      *out++ = '\n';
  }
  *out = '\0';
  return TRUE;
}

char *gc_text_decode(const char *bytes, gsize length, GError **error) {
  if (length == 0)
    return g_strdup("");
  if (length > GC_TEXT_MAX_BYTES) {
    fail_too_long(error);
    return NULL;
  }

  const char *encoding = detect_encoding(bytes, length);
  gsize written = 0;
  g_autofree char *text =
      encoding ? g_convert(bytes, (gssize)length, "UTF-8", encoding, NULL, &written, NULL) : NULL;

  if (text && normalise_text(text, written) && g_utf8_validate(text, -1, NULL))
    return g_steal_pointer(&text);
  gc_fail(error, GC_ERROR_INPUT,
          _("this is binary data, or text in an encoding that cannot be detected; save it as UTF-8 "
            "text or CSV"));
  return NULL;
}

/* Look before opening: merely opening a pipe or a device can block, or have an effect.
 * g_file_query_info() would load the desktop's GVfs modules for that. */
static gboolean check_file(const char *path, GError **error) {
  GStatBuf status;

  if (g_stat(path, &status) != 0)
    return gc_fail(error, GC_ERROR_INPUT, "%s", g_strerror(errno));
  if (S_ISDIR(status.st_mode))
    return gc_fail(error, GC_ERROR_INPUT, _("this is a folder, not a file"));
  if (!S_ISREG(status.st_mode))
    return gc_fail(error, GC_ERROR_INPUT, _("this is a pipe or a device, not an ordinary file"));
  if ((guint64)status.st_size > GC_TEXT_MAX_BYTES)
    return fail_too_long(error);
  return TRUE;
}

static char *read_file(const char *path, gsize *length, GError **error) {
  g_autoptr(GFile) file = g_vfs_get_file_for_path(g_vfs_get_local(), path);
  g_autoptr(GError) cause = NULL;

  if (!check_file(path, error))
    return NULL;
  /* The file may be growing. One byte past the limit is enough to have it refused. */
  g_autofree char *bytes = g_malloc(GC_TEXT_MAX_BYTES + 1);
  g_autoptr(GFileInputStream) stream = g_file_read(file, NULL, &cause);
  if (!stream || !g_input_stream_read_all(G_INPUT_STREAM(stream), bytes, GC_TEXT_MAX_BYTES + 1,
                                          length, NULL, &cause)) {
    gc_fail(error, GC_ERROR_INPUT, "%s", cause->message);
    return NULL;
  }
  return g_steal_pointer(&bytes);
}

char *gc_text_load(const char *path, GError **error) {
  gsize length = 0;
  g_autofree char *bytes = read_file(path, &length, error);
  char *text = bytes ? gc_text_decode(bytes, length, error) : NULL;

  if (!text) {
    g_autofree char *name = g_filename_display_name(path);

    g_prefix_error(error, "%s: ", name);
  }
  return text;
}
