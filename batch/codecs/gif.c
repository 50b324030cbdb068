/* GIF. giflib reads the structure and writes, libvips composes the frames, and libimagequant
 * chooses each frame's palette. */
#include "batch/codecs/vips.h"

#include <gif_lib.h>
#include <glib/gi18n-lib.h>
#include <libimagequant.h>

enum { PALETTE = 256, MS_PER_TICK = 10, LOOP_BYTES = 3 };

#define LOOP_APPLICATION "NETSCAPE2.0"

typedef struct {
  GcDocument *document;
  size_t at;
  GraphicsControlBlock control; /* of the next frame */
  GcPage *extensions;           /* whose blocks go to the first page */
} Census;

static gboolean recognise(const GcDocument *document) {
  return gc_vips_recognises("gifload_source", document);
}

static int read_bytes(GifFileType *gif, GifByteType *to, int wanted) {
  Census *census = gif->UserData;
  size_t count = MIN((size_t)wanted, census->document->size - census->at);

  memcpy(to, census->document->data + census->at, count);
  census->at += count;
  return (int)count;
}

static gboolean skip_frame(GifFileType *gif, Census *census) {
  GifByteType *data = NULL;
  int code_size = 0;

  if (!DGifGetImageDesc(gif) || !DGifGetCode(gif, &code_size, &data))
    return FALSE;
  while (data)
    if (!DGifGetCodeNext(gif, &data))
      return FALSE;

  GcPage *page = gc_document_add_page(census->document);

  page->model = GC_INDEXED;
  page->delay_ms = census->control.DelayTime * MS_PER_TICK;
  census->control.DelayTime = 0;
  return TRUE;
}

/* An extension's block stores its pieces, each after its length. */
static gboolean read_extension(GifFileType *gif, Census *census) {
  g_autoptr(GByteArray) text = g_byte_array_new();
  GifByteType *piece = NULL;
  size_t start = census->at + 1;
  int code = 0;

  if (!DGifGetExtension(gif, &code, &piece))
    return FALSE;
  while (piece) {
    g_byte_array_append(text, piece + 1, piece[0]);
    if (!DGifGetExtensionNext(gif, &piece))
      return FALSE;
  }
  if (code == GRAPHICS_EXT_FUNC_CODE)
    return DGifExtensionToGCB(text->len, text->data, &census->control);
  if (text->len == strlen(LOOP_APPLICATION) + LOOP_BYTES &&
      memcmp(text->data, LOOP_APPLICATION, strlen(LOOP_APPLICATION)) == 0) {
    int repeats = (int)gc_unpack(text->data + text->len - 2, 2, FALSE);

    census->document->plays = repeats ? repeats + 1 : 0;
    return TRUE;
  }

  gboolean comment = code == COMMENT_EXT_FUNC_CODE;
  GcBlock *block =
      gc_page_add(census->extensions, comment ? GC_BLOCK_COMMENT : GC_BLOCK_METADATA,
                  comment ? NULL : _("GIF extension"), g_bytes_new(text->data, text->len));

  block->id = (guint32)code;
  block->stored = gc_document_slice(census->document, start, census->at - start);
  return TRUE;
}

static gboolean read_records(GifFileType *gif, Census *census) {
  for (GifRecordType type = UNDEFINED_RECORD_TYPE; type != TERMINATE_RECORD_TYPE;) {
    if (!DGifGetRecordType(gif, &type))
      return FALSE;
    if (type == IMAGE_DESC_RECORD_TYPE && !skip_frame(gif, census))
      return FALSE;
    if (type == EXTENSION_RECORD_TYPE && !read_extension(gif, census))
      return FALSE;
  }
  return TRUE;
}

static gboolean read_structure(GcDocument *document, GError **error) {
  g_autoptr(GcPage) extensions = gc_page_new();
  Census census = {.document = document, .extensions = extensions};
  int cause = 0;
  GifFileType *gif = DGifOpen(&census, read_bytes, &cause);
  gboolean whole = gif && read_records(gif, &census);

  if (gif) {
    cause = gif->Error;
    DGifCloseFile(gif, NULL);
  }
  if (!whole && census.at == document->size)
    return gc_fail_cut_short(error);
  if (!whole)
    return gc_fail_to_decode(error, cause ? GifErrorString(cause) : _("its data is damaged"));
  if (document->pages->len > 0)
    g_ptr_array_extend_and_steal(gc_document_page(document, 0)->blocks,
                                 g_ptr_array_ref(extensions->blocks));
  gc_document_add_trailer(document, census.at);
  return TRUE;
}

static gboolean open_gif(GcDocument *document, GError **error) {
  VipsImage *frames = NULL;

  document->plays = 1;
  document->lossless = TRUE;
  if (!read_structure(document, error))
    return FALSE;
  if (vips_gifload_buffer((void *)document->data, document->size, &frames, "n", -1, "access",
                          VIPS_ACCESS_SEQUENTIAL, "fail_on", VIPS_FAIL_ON_ERROR, NULL) != 0)
    return gc_vips_fail(gc_fail_to_decode, error);
  document->state = frames;
  document->free_state = g_object_unref;
  document->animated = document->pages->len > 1;
  for (guint i = 0; i < document->pages->len; i++) {
    GcPage *page = document->pages->pdata[i];

    page->width = frames->Xsize;
    page->height = vips_image_get_page_height(frames);
    page->alpha = frames->Bands == 4;
  }
  return TRUE;
}

static int write_bytes(GifFileType *gif, const GifByteType *data, int size) {
  gc_writer_put(gif->UserData, data, (size_t)size);
  return size;
}

static void close_encoder(gpointer gif) {
  EGifCloseFile(gif, NULL);
}

static void put_extensions(GifFileType *gif, GcWriter *writer, const GcPage *page) {
  for (guint i = 0; i < page->blocks->len; i++) {
    const GcBlock *block = page->blocks->pdata[i];

    if (gc_writer_stored(writer, block) && block->id != GC_TRAILER_ID) {
      gc_writer_put(writer, (const guint8[]){'!', (guint8)block->id}, 2);
      gc_writer_put_bytes(writer, block->stored);
    } else if (block->kind == GC_BLOCK_COMMENT && g_bytes_get_size(block->data) > 0) {
      g_autofree char *text =
          g_strndup(g_bytes_get_data(block->data, NULL), g_bytes_get_size(block->data));

      EGifPutComment(gif, text);
    }
  }
}

static gboolean start_file(GcWriter *writer, const GcPage *page) {
  const GcDocument *source = writer->source;
  GifFileType *gif = writer->state = EGifOpen(writer, write_bytes, NULL);
  guint8 loop[LOOP_BYTES] = {1};

  writer->free_state = close_encoder;
  if (!gif)
    return FALSE;
  EGifSetGifVersion(gif, true);
  EGifPutScreenDesc(gif, page->width, page->height, 8, 0, NULL);
  if (source->animated && source->plays != 1) {
    gc_pack(loop + 1, 2, FALSE, (guint64)CLAMP(source->plays - 1, 0, G_MAXUINT16));
    EGifPutExtensionLeader(gif, APPLICATION_EXT_FUNC_CODE);
    EGifPutExtensionBlock(gif, (int)strlen(LOOP_APPLICATION), LOOP_APPLICATION);
    EGifPutExtensionBlock(gif, sizeof loop, loop);
    EGifPutExtensionTrailer(gif);
  }
  put_extensions(gif, writer, page);
  return TRUE;
}

/* A pixel of a GIF is there or not. */
static void load_row(liq_color *row, int y, int width, void *data) {
  const GcPage *page = data;
  const guint8 *pixel = gc_page_row(page, y);

  for (int x = 0; x < width; x++, pixel += gc_page_bands(page))
    row[x] = page->alpha && pixel[3] < 128 ? (liq_color){0}
                                           : (liq_color){pixel[0], pixel[1], pixel[2], 255};
}

/* FALSE if the page has more colours than a palette. @indices may be NULL. */
static gboolean index_exactly(const GcPage *page, liq_palette *palette, guint8 *indices) {
  g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
  g_autofree liq_color *row = g_new(liq_color, page->width);

  for (int y = 0; y < page->height; y++) {
    load_row(row, y, page->width, (void *)page);
    for (int x = 0; x < page->width; x++) {
      gpointer key = GUINT_TO_POINTER(gc_unpack(&row[x], 4, FALSE)), index = NULL;

      if (!g_hash_table_lookup_extended(known, key, NULL, &index)) {
        if (palette->count == PALETTE)
          return FALSE;
        index = GUINT_TO_POINTER(palette->count);
        palette->entries[palette->count++] = row[x];
        g_hash_table_insert(known, key, index);
      }
      if (indices)
        *indices++ = (guint8)GPOINTER_TO_UINT(index);
    }
  }
  return TRUE;
}

/* Frames that are laid over each other can have more colours than any one whole frame can. */
static gboolean decode(GcDocument *document, GcPage *page, GError **error) {
  if (!gc_vips_read(document->state, page->index * page->height, page, error))
    return FALSE;
  if (page->index > 0 && document->lossless)
    document->lossless = index_exactly(page, &(liq_palette){0}, NULL);
  return TRUE;
}

static gboolean quantise(const GcPage *page, liq_palette *palette, guint8 *indices) {
  liq_attr *options = liq_attr_create();
  liq_image *image =
      liq_image_create_custom(options, load_row, (void *)page, page->width, page->height, 0);
  liq_result *result = NULL;
  gboolean done = image && liq_image_quantize(image, options, &result) == LIQ_OK;

  if (done) {
    liq_set_dithering_level(result, 0);
    done = liq_write_remapped_image(result, image, indices,
                                    (size_t)page->width * (size_t)page->height) == LIQ_OK;
    *palette = *liq_get_palette(result);
    liq_result_destroy(result);
  }
  g_clear_pointer(&image, liq_image_destroy);
  liq_attr_destroy(options);
  return done;
}

static gboolean put_frame(GifFileType *gif, const GcPage *page, const liq_palette *palette,
                          guint8 *indices) {
  GraphicsControlBlock control = {.DisposalMode = DISPOSE_BACKGROUND,
                                  .DelayTime = (page->delay_ms + MS_PER_TICK / 2) / MS_PER_TICK,
                                  .TransparentColor = NO_TRANSPARENT_COLOR};
  GifColorType colours[PALETTE] = {{0}};
  int bits = GifBitSize((int)palette->count + (page->alpha && palette->count < PALETTE));
  GifByteType extension[4];

  /* Readers clear a frame to nothing only if it has an index for that. */
  if (page->alpha && palette->count < PALETTE)
    control.TransparentColor = (int)palette->count;
  for (guint i = 0; i < palette->count; i++) {
    const liq_color *entry = &palette->entries[i];

    colours[i] = (GifColorType){entry->r, entry->g, entry->b};
    if (entry->a < 128)
      control.TransparentColor = (int)i;
  }
  EGifPutExtension(gif, GRAPHICS_EXT_FUNC_CODE, (int)EGifGCBToExtension(&control, extension),
                   extension);
  if (!EGifPutImageDesc(
          gif, 0, 0, page->width, page->height, false,
          &(ColorMapObject){.ColorCount = 1 << bits, .BitsPerPixel = bits, .Colors = colours}))
    return FALSE;
  for (size_t y = 0; y < (size_t)page->height; y++)
    if (!EGifPutLine(gif, indices + y * (size_t)page->width, page->width))
      return FALSE;
  return TRUE;
}

static gboolean encode(GcWriter *writer, const GcPage *page, GError **error) {
  if (MAX(page->width, page->height) > G_MAXUINT16)
    return gc_fail_too_large(writer, G_MAXUINT16, error);
  if (!writer->state && !start_file(writer, page))
    return gc_fail_to_encode(error, "giflib");

  g_autofree guint8 *indices = g_malloc_n((gsize)page->width, (gsize)page->height);
  liq_palette palette = {0};

  if (!index_exactly(page, &palette, indices)) {
    gc_note(writer->notes,
            writer->same_codec && !writer->source->lossless ? GC_NOTE_LOSS : GC_NOTE_CHANGE,
            _("reduced to %d colours for %s"), PALETTE, "GIF");
    if (!quantise(page, &palette, indices))
      return gc_fail_to_encode(error, "libimagequant");
  }
  if (!put_frame(writer->state, page, &palette, indices))
    return gc_fail_to_encode(error, "giflib");
  return TRUE;
}

static gboolean finish(GcWriter *writer, GError **error G_GNUC_UNUSED) {
  gc_writer_clear(writer);
  return TRUE;
}

const GcCodec gc_gif_codec = {
    .recognise = recognise, .open = open_gif, .decode = decode, .encode = encode, .finish = finish};
