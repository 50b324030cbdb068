#include "batch/direct/leaks.h"

#include "batch/codecs/jpeg/library.h"
#include "batch/metadata/strip-gps.h"

#include <glib/gi18n-lib.h>

static gboolean is_jpeg(const guint8 *data, size_t size) {
  g_auto(GcJpegReader) reader = {0};

  return gc_jpeg_reader_open(&reader, data, size);
}

/* Searches in chunks, so that a long stack is never resident as a whole. */
static gboolean holds_jpeg(const GcDocument *file, size_t from, size_t to) {
  enum { CHUNK = 1 << 22, SIGNATURE = 3 };

  while (from + SIGNATURE <= to) {
    const size_t length = MIN(to - from, CHUNK);
    const guint8 *found = memmem(file->data + from, length, "\xff\xd8\xff", SIGNATURE);

    from = found ? (size_t)(found - file->data) + 1 : from + length - (SIGNATURE - 1);
    if (found && is_jpeg(found, file->size - (from - 1)))
      return TRUE;
    if (!found && length == CHUNK)
      gc_document_release(file);
  }
  return FALSE;
}

gboolean gc_check_for_leaks(const GcFilePlan *plan, const GcDocument *result, GError **error) {
  const GcOutputOptions *options = &plan->request->output;

  for (guint i = 0; options->strip_gps && i < result->pages->len; i++)
    if (gc_page_holds_gps(result->pages->pdata[i]))
      return gc_fail(
          error, GC_ERROR_FAILED,
          _("The result would still hold a GPS position. --strip leaves out all metadata."));
  if (!plan->copies && !options->keep_attachments &&
      (holds_jpeg(result, 1, result->pixels_at) ||
       holds_jpeg(result, result->pixels_end, result->size)))
    return gc_fail(
        error, GC_ERROR_FAILED,
        _("The result would still hold an old picture. --strip leaves out all metadata."));
  return TRUE;
}
