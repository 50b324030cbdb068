#include "plugin/batch/psd.h"

#include <gio/gio.h>

static guint64 read_length(GDataInputStream *in, gboolean wide) {
  return wide ? g_data_input_stream_read_uint64(in, NULL, NULL)
              : g_data_input_stream_read_uint32(in, NULL, NULL);
}

static gboolean skip(GDataInputStream *in, guint64 length) {
  return length <= G_MAXSSIZE &&
         (length == 0 ||
          (g_seekable_seek(G_SEEKABLE(in), (goffset)length - 1, G_SEEK_CUR, NULL, NULL) &&
           g_buffered_input_stream_read_byte(G_BUFFERED_INPUT_STREAM(in), NULL, NULL) >= 0));
}

gboolean gc_psd_is_whole(const char *path) {
  enum { SIGNATURE = 4, RESERVED = 6, MODE = 2, RAW = 0, PACKED = 1 };
  g_autoptr(GFile) file = g_file_new_for_path(path);
  g_autoptr(GFileInputStream) bytes = g_file_read(file, NULL, NULL);
  g_autoptr(GDataInputStream) in = bytes ? g_data_input_stream_new(G_INPUT_STREAM(bytes)) : NULL;

  if (!in || !skip(in, SIGNATURE))
    return FALSE;

  const gboolean is_psb = g_data_input_stream_read_uint16(in, NULL, NULL) == 2;
  const guint64 channels = skip(in, RESERVED) ? g_data_input_stream_read_uint16(in, NULL, NULL) : 0;
  const guint64 rows = channels * read_length(in, FALSE), width = read_length(in, FALSE);
  const guint64 bits = g_data_input_stream_read_uint16(in, NULL, NULL);

  /* The palette, the resources and the layers. The merged picture follows them. */
  if (!skip(in, MODE) || !skip(in, read_length(in, FALSE)) || !skip(in, read_length(in, FALSE)) ||
      !skip(in, read_length(in, is_psb)))
    return FALSE;

  const int compression = g_data_input_stream_read_uint16(in, NULL, NULL);
  guint64 length = compression == RAW ? rows * ((width * bits + 7) / 8) : 0;

  for (guint64 row = 0; compression == PACKED && row < rows; row++) {
    const guint64 count =
        is_psb ? read_length(in, FALSE) : g_data_input_stream_read_uint16(in, NULL, NULL);

    if (count == 0)
      return FALSE;
    length += count;
  }
  return skip(in, length);
}
