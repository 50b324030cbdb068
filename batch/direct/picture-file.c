#include "batch/direct/picture-file.h"

#include "batch/codecs/vips.h"
#include "batch/direct/filter.h"
#include "batch/direct/lettering.h"
#include "batch/picture/fit.h"
#include "batch/plan/files.h"
#include "readers/picture.h"

#include <glib/gi18n-lib.h>
#include <stdio.h>

static GcPage *decode(GcDocument *document, gint64 max_pixels, GError **error) {
  const GcPage *first = gc_document_page(document, 0);

  if ((gint64)first->width * first->height > max_pixels) {
    gc_fail(error, GC_ERROR_INPUT, _("it is %d x %d, which is too large for this"), first->width,
            first->height);
    return NULL;
  }

  g_autoptr(GcPage) page = gc_document_decode_upright(document, 0, error);

  if (page)
    page->has_no_data = FALSE;
  return page ? gc_page_to_count(page, error) : NULL;
}

/* @error says why, if there is no @page. */
static int print(const GcPage *page, int n_pages, GError **error) {
  g_auto(GcPageSource) source = {0};

  if (!page || !gc_page_source_init(&source, page, NULL, NULL, error)) {
    g_autofree char *cause = gc_printable((*error)->message);

    fputs(cause, stdout);
    return (*error)->code == GC_ERROR_UNAVAILABLE ? GC_EXIT_NO_PICTURE : GC_EXIT_BAD_PICTURE;
  }
  source.memory.format.space = GC_SRGB;

  const GcPictureFile header = {source.memory.format, page->width, page->height, n_pages, NULL};

  fwrite(&header, sizeof header, 1, stdout);
  fwrite(source.memory.packed, gc_pixel_bytes(&header.format) * (size_t)page->width,
         (size_t)page->height, stdout);
  return EXIT_SUCCESS;
}

int gc_picture_file_print(const char *path, gint64 max_pixels, gboolean in_srgb) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GcDocument) document =
      gc_document_open(path, gc_file_format_find(gc_file_extension(path)), &error);
  g_autoptr(GcPage) page = document ? decode(document, max_pixels, &error) : NULL;

  if (page && in_srgb && !gc_page_fit_output(page, GC_DEPTH_OWN, TRUE, FALSE, &error))
    g_clear_pointer(&page, gc_page_free);
  return print(page, document ? (int)document->pages->len : 0, &error);
}

int gc_lettering_print(const char *text) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GcPage) page = gc_lettering_new(text, &error);

  return print(page, 1, &error);
}
