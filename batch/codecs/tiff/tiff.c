#include "batch/codecs/tiff/tiff.h"

static char message[256];

static G_GNUC_PRINTF(2, 0) void on_error(const char *module G_GNUC_UNUSED, const char *format,
                                         va_list args) {
  if (!*message)
    g_vsnprintf(message, sizeof message, format, args);
}

/* libtiff's codecs only warn when they make up the rest of a strip. */
static G_GNUC_PRINTF(2, 0) void on_warning(const char *module, const char *format, va_list args) {
  if (module && (strstr(module, "JPEGLib") || g_str_has_prefix(module, "Fax")))
    on_error(module, format, args);
}

void gc_tiff_reset_error(void) {
  *message = '\0';
  TIFFSetErrorHandler(on_error);
  TIFFSetWarningHandler(on_warning);
}

const char *gc_tiff_error(void) {
  return message;
}

static gboolean recognise(const GcDocument *document) {
  GcIfdReader reader;

  return gc_ifd_reader_init(&reader, document->bytes);
}

static void follow(GcPage *page, const GcEdit *edit) {
  gc_tiff_follow_description(page, edit);
  gc_imagej_follow(page, edit);
  gc_geotiff_follow(page, edit);
}

const GcCodec gc_tiff_codec = {.recognise = recognise,
                               .open = gc_tiff_open,
                               .decode = gc_tiff_decode,
                               .decode_part = gc_tiff_decode_part,
                               .encode = gc_tiff_encode,
                               .encode_rows = gc_tiff_encode_rows,
                               .finish = gc_tiff_finish,
                               .copy = gc_tiff_copy,
                               .follow = follow};
