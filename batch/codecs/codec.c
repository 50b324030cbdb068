#include "batch/codecs/codec.h"

#include "batch/metadata/rules.h"
#include "batch/picture/measured.h"
#include "batch/picture/stated-colours.h"
#include "icc/profiles.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <sys/mman.h>
#include <unistd.h>

/* A side plus a step's offset or margin then stays below G_MAXINT. */
enum { LONGEST_SIDE = 1 << 30 };

/* In the order in which they are asked whether a file is theirs. */
static const GcCodec *const codecs[GC_N_CODECS] = {
    [GC_JPEG_CODEC] = &gc_jpeg_codec, [GC_PNG_CODEC] = &gc_png_codec,
    [GC_TIFF_CODEC] = &gc_tiff_codec, [GC_WEBP_CODEC] = &gc_webp_codec,
    [GC_GIF_CODEC] = &gc_gif_codec,   [GC_AVIF_CODEC] = &gc_avif_codec,
    [GC_HEIC_CODEC] = &gc_heic_codec,
#ifdef HAVE_JXL
    [GC_JXL_CODEC] = &gc_jxl_codec,
#endif
    [GC_PNM_CODEC] = &gc_pnm_codec,   [GC_RADIANCE_CODEC] = &gc_radiance_codec,
    [GC_EXR_CODEC] = &gc_exr_codec,   [GC_FITS_CODEC] = &gc_fits_codec,
    [GC_RAW_CODEC] = &gc_raw_codec,   [GC_MAGICK_CODEC] = &gc_magick_codec,
};

const GcCodec *gc_codec_of(const GcFileFormat *format) {
  return codecs[format->codec];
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

/* The frames of an animation share its colours and its orientation. */
static void share_with_frame(const GcPage *first, GcPage *frame) {
  for (guint i = 0; i < first->blocks->len; i++) {
    const GcBlock *block = first->blocks->pdata[i];

    if (block->kind == GC_BLOCK_PROFILE || block->kind == GC_BLOCK_COLOUR ||
        (block->kind == GC_BLOCK_HINT && block->id))
      gc_page_add(frame, block->kind, block->name, g_bytes_ref(block->data))->id = block->id;
  }
  frame->orientation = first->orientation;
}

static void find_meaning(const GcDocument *document, GcPage *page) {
  g_autoptr(GBytes) profile = gc_page_stated_profile(page);

  if (profile)
    page->linear = gc_profile_is_linear(profile);
  if (page->meaning == GC_PHOTOGRAPH && !document->states_srgb && gc_page_looks_measured(page)) {
    page->meaning = GC_MEASUREMENT;
    /* Pixels per centimetre are a calibration; scanners give DPI. */
    page->calibrated = page->resolution.unit == GC_PER_CENTIMETRE;
  }
}

static gboolean complete_pages(GcDocument *document, GError **error) {
  if (document->pages->len == 0)
    return gc_fail(error, GC_ERROR_FAILED, _("It holds no picture"));
  for (guint i = 0; i < document->pages->len; i++) {
    GcPage *page = document->pages->pdata[i];

    if (MIN(page->width, page->height) <= 0 || MAX(page->width, page->height) > LONGEST_SIDE)
      return gc_fail(error, GC_ERROR_FAILED, _("Its header gives an impossible size"));
    if (document->animated && i > 0)
      share_with_frame(gc_document_page(document, 0), page);
    gc_metadata_read(page);
    find_meaning(document, page);
  }
  return TRUE;
}

static GcDocument *open_document(const char *path, const char *name, const GcCodec *codec,
                                 const GcFileFormat *format, gboolean may_presume, GError **error) {
  g_autoptr(GcDocument) document = g_new(GcDocument, 1);

  *document = (GcDocument){.format = format,
                           .codec = codec,
                           .named = format,
                           .name = g_strdup(name),
                           .may_presume = may_presume,
                           .pages = g_ptr_array_new_with_free_func((GDestroyNotify)gc_page_free)};
  if (!map_file(document, path, error))
    return NULL;
  for (GcCodecId id = 0; id < GC_N_CODECS && !document->codec; id++)
    if (codecs[id] && codecs[id]->recognise(document)) {
      document->codec = codecs[id];
      document->format = gc_file_format_of(id);
    }
  if (!document->codec) {
    gc_fail(error, GC_ERROR_UNAVAILABLE, _("Its format cannot be read without GIMP"));
    return NULL;
  }
  if (!document->codec->open(document, error) || !complete_pages(document, error))
    return NULL;
  return g_steal_pointer(&document);
}

GcDocument *gc_document_open(const char *path, const GcFileFormat *named, GError **error) {
  return open_document(path, path, NULL, named, FALSE, error);
}

GcDocument *gc_document_open_presuming(const char *path, const GcFileFormat *named,
                                       GError **error) {
  return open_document(path, path, NULL, named, TRUE, error);
}

GcDocument *gc_document_open_as(const char *path, const GcCodec *codec, const GcFileFormat *format,
                                GError **error) {
  return open_document(path, path, codec, format, FALSE, error);
}

GcDocument *gc_document_reopen(const GcDocument *document, GError **error) {
  return open_document(document->path, document->name, document->codec, document->format, FALSE,
                       error);
}

void gc_document_free(GcDocument *document) {
  if (document->state)
    document->free_state(document->state);
  g_ptr_array_unref(document->pages);
  g_bytes_unref(document->bytes);
  if (document->fd >= 0)
    close(document->fd);
  g_free(document->path);
  g_free(document->name);
  g_free(document->warning);
  g_free(document);
}

GcBlock *gc_page_add_empty(GcPage *page, GcBlockKind kind, const char *name) {
  return gc_page_add(page, kind, name, g_bytes_new(NULL, 0));
}

guint8 *gc_page_pixel_at(const GcPage *page, int x, int y) {
  return gc_page_row(page, y) + gc_page_row_bytes(page) / (size_t)page->width * (size_t)x;
}

GcPage *gc_document_add_page(GcDocument *document) {
  GcPage *page = gc_page_new();

  page->index = (int)document->pages->len;
  g_ptr_array_add(document->pages, page);
  return page;
}

GcPage *gc_document_add_like(GcDocument *document, const GcPage *model) {
  GcPage *page = gc_document_add_page(document);
  const GcPage own = *page;

  *page = *model;
  page->index = own.index;
  page->blocks = own.blocks;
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
  if (!gc_page_allocate(page, error) || !document->codec->decode(document, page, error))
    return NULL;
  gc_document_release(document);
  return g_steal_pointer(&page);
}

void gc_document_release(const GcDocument *document) {
  madvise((void *)document->data, document->size, MADV_DONTNEED);
}

gboolean gc_document_holds(const GcDocument *document, guint64 offset, guint64 length) {
  return offset <= document->size && length <= document->size - offset;
}

GBytes *gc_document_slice(const GcDocument *document, size_t offset, size_t length) {
  return g_bytes_new_from_bytes(document->bytes, offset, length);
}

void gc_document_add_trailer(GcDocument *document, size_t end) {
  size_t at = end;

  while (at < document->size && (document->data[at] == 0 || document->data[at] == 0xff ||
                                 g_ascii_isspace(document->data[at])))
    at++;
  if (at < document->size && document->pages->len > 0)
    gc_page_add_stored(gc_document_page(document, 0), GC_BLOCK_UNKNOWN, _("data after the picture"),
                       GC_TRAILER_ID, gc_bytes_from(document->bytes, end));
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

int gc_writer_quality(const GcWriter *writer) {
  return writer->output.quality ? writer->output.quality : GC_DEFAULT_QUALITY;
}

gboolean gc_writer_keeps_lossless(const GcWriter *writer) {
  return writer->same_codec && writer->source->lossless && !writer->output.quality;
}

gconstpointer gc_writer_source_state(const GcWriter *writer) {
  return writer->same_codec ? writer->source->state : NULL;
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

gboolean gc_fail_unsupported(GError **error, const char *cause) {
  return gc_fail(error, GC_ERROR_INPUT, _("It cannot be read: %s"), cause);
}

gboolean gc_fail_to_encode(GError **error, const char *cause) {
  return gc_fail(error, GC_ERROR_FAILED, _("The result cannot be written: %s"), cause);
}

gboolean gc_fail_too_large(const GcWriter *writer, int longest_side, GError **error) {
  return gc_fail(error, GC_ERROR_FAILED, _("%s cannot hold a side over %d pixels"),
                 writer->format->name, longest_side);
}
