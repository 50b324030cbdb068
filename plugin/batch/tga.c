#include "plugin/batch/tga.h"

#include "batch/plan/files.h"
#include "engine/base/error.h"
#include "plugin/common/drawable.h"

#include <glib/gi18n-lib.h>
#include <stdio.h>

enum { BAND_ROWS = 128, TYPE_COLOUR = 2, TYPE_GREY = 3, TOP_ROW_FIRST = 0x20 };

static void write_pixels(GcSource *source, FILE *file) {
  size_t channels = (size_t)source->format.channels, pitch = channels * (size_t)source->width;
  g_autofree guint8 *band = g_malloc(pitch * BAND_ROWS);

  for (int y = 0; y < source->height; y += BAND_ROWS) {
    int rows = MIN(BAND_ROWS, source->height - y);
    size_t bytes = pitch * (size_t)rows;

    source->read(source, (GcRect){0, y, source->width, rows}, band, pitch, NULL);
    /* TGA has blue first. */
    for (size_t at = 0; channels >= 3 && at < bytes; at += channels) {
      guint8 red = band[at];

      band[at] = band[at + 2];
      band[at + 2] = red;
    }
    fwrite(band, 1, bytes, file);
  }
}

gboolean gc_tga_write(GcObject layer, const char *path, GError **error) {
  g_autoptr(GcDrawable) drawable = gc_drawable_open(layer, FALSE, error);

  if (!drawable)
    return FALSE;

  GcSource *source = gc_drawable_source(drawable);
  const GcFormat *format = &source->format;
  const guint8 header[18] = {
      [2] = gc_is_grey(format) ? TYPE_GREY : TYPE_COLOUR,
      [12] = (guint8)source->width,
      (guint8)(source->width >> 8),
      (guint8)source->height,
      (guint8)(source->height >> 8),
      (guint8)(8 * format->channels),
      TOP_ROW_FIRST | (format->alpha ? 8 : 0),
  };
  /* The only signature that the format has. */
  static const char footer[] = "\0\0\0\0\0\0\0\0TRUEVISION-XFILE.";

  if (MAX(source->width, source->height) > G_MAXUINT16)
    return gc_fail(error, GC_ERROR_FAILED, _("TGA cannot hold a side over %d pixels"), G_MAXUINT16);

  FILE *file = fopen(path, "wbe");

  if (!file)
    return gc_fail_on_file(error, _("Cannot write \"%s\""), path);
  fwrite(header, 1, sizeof header, file);
  write_pixels(source, file);
  fwrite(footer, 1, sizeof footer, file);

  gboolean failed = ferror(file);

  return (fclose(file) == 0 && !failed) || gc_fail_on_file(error, _("Cannot write \"%s\""), path);
}
