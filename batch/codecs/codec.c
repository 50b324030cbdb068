#include "batch/codecs/codec.h"

#include "batch/metadata/exif.h"
#include "icc/profiles.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
  DEFAULT_QUALITY = 90,
  GREY = GC_HOLDS_GREY,
  ALPHA = GC_HOLDS_ALPHA,
  PROFILE = GC_HOLDS_PROFILE,
  FLOAT = GC_HOLDS_FLOAT,
  MEASURED = GC_HOLDS_FLOAT | GC_HOLDS_SIGNED | GC_HOLDS_PAGES,
  LIGHT = GC_HOLDS_FLOAT | GC_NEEDS_LIGHT,
};

static const GcDirectFormat formats[] = {
    {.extension = "jpg", .codec = &gc_jpeg_codec, .traits = GREY | PROFILE, .max_bits = 8},
    {.extension = "png", .codec = &gc_png_codec, .traits = GREY | ALPHA | PROFILE, .max_bits = 16},
    {.extension = "tif",
     .codec = &gc_tiff_codec,
     .traits = GREY | ALPHA | PROFILE | MEASURED | GC_HOLDS_BANDS,
     .max_bits = 32},
    {.extension = "webp",
     .codec = &gc_webp_codec,
     .traits = ALPHA | PROFILE | GC_HOLDS_FRAMES,
     .max_bits = 8},
    {.extension = "gif",
     .codec = &gc_gif_codec,
     .traits = ALPHA | GC_HOLDS_FRAMES | GC_NEEDS_PALETTE,
     .max_bits = 8},
    {.extension = "heic",
     .codec = &gc_heif_codec,
     .traits = ALPHA | PROFILE,
     .max_bits = 12,
     .encoder_bytes = 25},
    {.extension = "avif",
     .codec = &gc_heif_codec,
     .traits = ALPHA | PROFILE,
     .max_bits = 12,
     .encoder_bytes = 36},
#ifdef HAVE_JXL
    {.extension = "jxl",
     .codec = &gc_jxl_codec,
     .traits = GREY | ALPHA | PROFILE | FLOAT | GC_HOLDS_FRAMES,
     .max_bits = 16,
     .encoder_bytes = 125},
#endif
    {.extension = "pfm", .codec = &gc_pnm_codec, .traits = GREY | LIGHT},
    {.extension = "pnm", .codec = &gc_pnm_codec, .traits = GREY, .max_bits = 16},
    {.extension = "ppm", .codec = &gc_pnm_codec, .max_bits = 16},
    {.extension = "pgm", .codec = &gc_pnm_codec, .traits = GREY | GC_NEEDS_GREY, .max_bits = 16},
    {.extension = "pbm",
     .codec = &gc_pnm_codec,
     .traits = GREY | GC_NEEDS_GREY | GC_NEEDS_TWO_COLOURS,
     .max_bits = 8},
    {.extension = "hdr", .codec = &gc_radiance_codec, .traits = LIGHT},
    {.extension = "exr",
     .codec = &gc_exr_codec,
     .traits = GREY | ALPHA | LIGHT | GC_NEEDS_PREMULTIPLIED},
    {.extension = "fits", .codec = &gc_fits_codec, .traits = GREY | MEASURED, .max_bits = 32},
};

const GcDirectFormat *gc_direct_format_find(const char *extension) {
  const GcFileFormat *named = gc_file_format_find(extension);

  for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
    if (gc_file_format_find(formats[i].extension) == named)
      return &formats[i];
  return NULL;
}

const char *gc_direct_format_name(const GcDirectFormat *format) {
  return gc_file_format_find(format->extension)->name;
}

static gboolean map_file(GcDocument *document, const char *path, GError **error) {
  document->fd = open(path, O_RDONLY | O_CLOEXEC);
  if (document->fd < 0)
    return gc_fail(error, GC_ERROR_FAILED, "%s", g_strerror(errno));

  g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(document->fd, FALSE, error);

  if (!mapped)
    return FALSE;
  document->path = g_strdup_printf("/proc/self/fd/%d", document->fd);
  document->bytes = g_mapped_file_get_bytes(mapped);
  document->data = g_bytes_get_data(document->bytes, &document->size);
  if (document->size == 0)
    return gc_fail(error, GC_ERROR_FAILED, _("The file is empty"));
  return TRUE;
}

static gboolean complete_pages(GcDocument *document, GError **error) {
  if (document->pages->len == 0)
    return gc_fail(error, GC_ERROR_FAILED, _("It holds no picture"));

  /* The frames of an animation share its profile and its orientation. */
  GBytes *profile = gc_page_data(gc_document_page(document, 0), GC_BLOCK_PROFILE);

  for (guint i = 0; i < document->pages->len; i++) {
    GcPage *page = document->pages->pdata[i];

    if (page->width <= 0 || page->height <= 0)
      return gc_fail(error, GC_ERROR_FAILED, _("Its header gives an impossible size"));
    if (document->animated && i > 0 && profile)
      gc_page_add(page, GC_BLOCK_PROFILE, NULL, g_bytes_ref(profile));
    gc_metadata_read(page);
    if (document->animated)
      page->orientation = gc_document_page(document, 0)->orientation;
    if (gc_page_data(page, GC_BLOCK_PROFILE))
      page->linear = gc_profile_is_linear(gc_page_data(page, GC_BLOCK_PROFILE));
  }
  return TRUE;
}

GcDocument *gc_document_open(const char *path, GError **error) {
  g_autoptr(GcDocument) document = g_new0(GcDocument, 1);

  document->pages = g_ptr_array_new_with_free_func((GDestroyNotify)gc_page_free);
  if (!map_file(document, path, error))
    return NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(formats) && !document->format; i++)
    if (formats[i].codec->recognise(document))
      document->format = &formats[i];
  if (!document->format) {
    gc_fail(error, GC_ERROR_UNAVAILABLE, _("It is not in a format that is read without GIMP"));
    return NULL;
  }
  if (!document->format->codec->open(document, error) || !complete_pages(document, error))
    return NULL;
  return g_steal_pointer(&document);
}

void gc_document_free(GcDocument *document) {
  if (document->state)
    document->free_state(document->state);
  g_ptr_array_unref(document->pages);
  g_bytes_unref(document->bytes);
  if (document->fd >= 0)
    close(document->fd);
  g_free(document->path);
  g_free(document->doubt);
  g_free(document);
}

GcPage *gc_document_add_page(GcDocument *document) {
  GcPage *page = gc_page_new();

  page->index = (int)document->pages->len;
  g_ptr_array_add(document->pages, page);
  return page;
}

GcPage *gc_document_page(const GcDocument *document, int index) {
  return document->pages->pdata[index];
}

GcPage *gc_document_decode(GcDocument *document, int index, GError **error) {
  return gc_document_decode_reduced(document, index, 1, error);
}

GcPage *gc_document_decode_reduced(GcDocument *document, int index, int divisor, GError **error) {
  g_autoptr(GcPage) page = gc_page_copy(gc_document_page(document, index));

  page->width /= divisor;
  page->height /= divisor;
  if (!gc_page_allocate(page, error) || !document->format->codec->decode(document, page, error))
    return NULL;
  /* Or a long stack would come to be resident as a whole. */
  madvise((void *)document->data, document->size, MADV_DONTNEED);
  return g_steal_pointer(&page);
}

gboolean gc_document_holds(const GcDocument *document, guint64 offset, guint64 length) {
  return offset <= document->size && length <= document->size - offset;
}

GBytes *gc_document_slice(const GcDocument *document, size_t offset, size_t length) {
  return g_bytes_new_from_bytes(document->bytes, offset, length);
}

void gc_document_add_trailer(GcDocument *document, size_t end) {
  enum { SMALLEST_PICTURE = 1024 };
  size_t at = end;

  while (at < document->size && (document->data[at] == 0 || document->data[at] == 0xff ||
                                 g_ascii_isspace(document->data[at])))
    at++;
  if (at < document->size && document->pages->len > 0)
    gc_page_add_stored(
        gc_document_page(document, 0),
        document->size - end < SMALLEST_PICTURE ? GC_BLOCK_OTHER : GC_BLOCK_ATTACHMENT,
        _("data after the picture"), GC_TRAILER_ID, gc_bytes_from(document->bytes, end));
}

void gc_writer_patch(GcWriter *writer, guint64 offset, const void *data, size_t size) {
  for (size_t done = 0; done < size && !writer->write_errno;) {
    ssize_t put =
        pwrite(writer->fd, (const char *)data + done, size - done, (off_t)(offset + done));

    if (put >= 0)
      done += (size_t)put;
    else if (errno != EINTR)
      writer->write_errno = errno;
  }
}

void gc_writer_put(GcWriter *writer, const void *data, size_t size) {
  enum { WRITEBACK_BYTES = 1 << 20 };
  guint64 started = writer->size / WRITEBACK_BYTES * WRITEBACK_BYTES;

  gc_writer_patch(writer, writer->size, data, size);
  writer->size += size;

  guint64 ready = writer->size / WRITEBACK_BYTES * WRITEBACK_BYTES;

  /* The disk works while we encode, which leaves little for the fsync() at the end. */
  if (ready > started)
    sync_file_range(writer->fd, (off_t)started, (off_t)(ready - started), SYNC_FILE_RANGE_WRITE);
}

void gc_writer_put_bytes(GcWriter *writer, GBytes *bytes) {
  gc_writer_put(writer, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

GBytes *gc_writer_stored(const GcWriter *writer, const GcBlock *block) {
  return writer->same_codec ? block->stored : NULL;
}

int gc_writer_quality(const GcWriter *writer) {
  return writer->delivery.quality ? writer->delivery.quality : DEFAULT_QUALITY;
}

void gc_writer_clear(GcWriter *writer) {
  g_clear_pointer(&writer->encoded, g_bytes_unref);
  if (writer->state)
    writer->free_state(g_steal_pointer(&writer->state));
}

gboolean gc_fail_cut_short(GError **error) {
  return gc_fail(error, GC_ERROR_FAILED, _("The file is cut short"));
}

gboolean gc_fail_to_decode(GError **error, const char *cause) {
  return gc_fail(error, GC_ERROR_FAILED, _("It cannot be read: %s"), cause);
}

gboolean gc_fail_to_encode(GError **error, const char *cause) {
  return gc_fail(error, GC_ERROR_FAILED, _("The result cannot be written: %s"), cause);
}

gboolean gc_fail_too_large(const GcWriter *writer, int longest_side, GError **error) {
  return gc_fail(error, GC_ERROR_FAILED, _("%s cannot hold a side over %d pixels"),
                 gc_direct_format_name(writer->format), longest_side);
}

gboolean gc_fail_animated(const GcDocument *document, GError **error) {
  return gc_fail(error, GC_ERROR_FAILED,
                 _("It is an animated %s, whose frames would be lost. Convert it to WebP or GIF "
                   "with another program first."),
                 gc_direct_format_name(document->format));
}
