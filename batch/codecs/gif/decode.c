/* Reads GIF. giflib reads the structure and a still's indices, and libvips composes frames. */
#include "batch/codecs/gif/gif.h"
#include "batch/codecs/vips.h"

#include <glib/gi18n-lib.h>

typedef struct {
  GcDocument *document;
  size_t at;                    /* once the file is open, the end of its records */
  GraphicsControlBlock control; /* of the next frame */
  GcPage *extensions;           /* whose blocks go to the first page */
  GArray *cuts;                 /* each extension's start and end offsets */
  gboolean covers;              /* the first frame is all of the screen */
  VipsImage *frames;            /* NULL for a still that covers the screen */
} Inventory;

static gboolean recognise(const GcDocument *document) {
  return gc_vips_recognises("gifload_source", document);
}

static int read_bytes(GifFileType *gif, GifByteType *to, int wanted) {
  Inventory *inventory = gif->UserData;
  size_t count = MIN((size_t)wanted, inventory->document->size - inventory->at);

  memcpy(to, inventory->document->data + inventory->at, count);
  inventory->at += count;
  return (int)count;
}

static void read_palette(GcPage *page, const ColorMapObject *map, int clear) {
  GcPaletteEntry entries[GC_GIF_PALETTE] = {{{0}}};
  const int count = MIN(MAX(map->ColorCount, clear + 1), GC_GIF_PALETTE);

  for (int i = 0; i < MIN(count, map->ColorCount); i++)
    entries[i] = (GcPaletteEntry){
        {map->Colors[i].Red * 257, map->Colors[i].Green * 257, map->Colors[i].Blue * 257, 0}};
  for (int i = 0; i < count; i++)
    entries[i].rgba[3] = i == clear ? 0 : G_MAXUINT16;
  gc_page_add(page, GC_BLOCK_PALETTE, NULL, g_bytes_new(entries, (size_t)count * sizeof *entries));
}

static gboolean skip_frame(GifFileType *gif, Inventory *inventory) {
  GifByteType *data = NULL;
  int code_size = 0;

  if (!DGifGetImageDesc(gif) || !DGifGetCode(gif, &code_size, &data))
    return FALSE;
  while (data)
    if (!DGifGetCodeNext(gif, &data))
      return FALSE;

  GcPage *page = gc_document_add_page(inventory->document);
  const ColorMapObject *map = gif->Image.ColorMap ? gif->Image.ColorMap : gif->SColorMap;

  page->width = gif->SWidth;
  page->height = gif->SHeight;
  page->model = GC_INDEXED;
  page->delay_ms = inventory->control.DelayTime * GC_GIF_MS_PER_TICK;
  if (page->index == 0 && map && gif->Image.Left == 0 && gif->Image.Top == 0 &&
      gif->Image.Width == page->width && gif->Image.Height == page->height) {
    inventory->covers = TRUE;
    read_palette(page, map, inventory->control.TransparentColor);
  }
  inventory->control = (GraphicsControlBlock){.TransparentColor = NO_TRANSPARENT_COLOR};
  return TRUE;
}

#define PROFILE_APPLICATION "ICCRGBG1012"

/* XMP lies between the application's name and a fixed trailer of 258 bytes. */
static GBytes *find_xmp(GBytes *stored) {
  enum { LADDER_BYTES = 258 };
  const gsize name = strlen(GC_GIF_XMP_APPLICATION), size = g_bytes_get_size(stored);

  return gc_bytes_start_with(stored, GC_GIF_XMP_APPLICATION, name) && size > name + LADDER_BYTES
             ? g_bytes_new_from_bytes(stored, name, size - name - LADDER_BYTES)
             : NULL;
}

/* The block's `stored` keeps the extension's raw sub-blocks, and its `data` their contents. */
static gboolean read_extension(GifFileType *gif, Inventory *inventory) {
  g_autoptr(GByteArray) text = g_byte_array_new();
  GifByteType *piece = NULL;
  size_t start = inventory->at + 1;
  int code = 0;

  if (!DGifGetExtension(gif, &code, &piece))
    return FALSE;
  while (piece) {
    g_byte_array_append(text, piece + 1, piece[0]);
    if (!DGifGetExtensionNext(gif, &piece))
      return FALSE;
  }
  if (code == GRAPHICS_EXT_FUNC_CODE)
    return DGifExtensionToGCB(text->len, text->data, &inventory->control);
  if (text->len == strlen(GC_GIF_LOOP_APPLICATION) + GC_GIF_LOOP_BYTES &&
      memcmp(text->data, GC_GIF_LOOP_APPLICATION, strlen(GC_GIF_LOOP_APPLICATION)) == 0) {
    int repeats = (int)gc_unpack(text->data + text->len - 2, 2, FALSE);

    inventory->document->plays = repeats ? repeats + 1 : 0;
    return TRUE;
  }

  GBytes *stored = gc_document_slice(inventory->document, start, inventory->at - start),
         *xmp = find_xmp(stored);
  const size_t name = strlen(PROFILE_APPLICATION);
  const gboolean is_profile = code == APPLICATION_EXT_FUNC_CODE && text->len > name &&
                              memcmp(text->data, PROFILE_APPLICATION, name) == 0;
  const size_t skipped = is_profile ? name : 0;
  const GcBlockKind kind = code == COMMENT_EXT_FUNC_CODE ? GC_BLOCK_COMMENT
                           : is_profile                  ? GC_BLOCK_PROFILE
                           : xmp                         ? GC_BLOCK_XMP
                                                         : GC_BLOCK_UNKNOWN;
  GcBlock *block = gc_page_add(
      inventory->extensions, kind, kind == GC_BLOCK_UNKNOWN ? _("GIF extension") : NULL,
      xmp ? xmp : g_bytes_new(skipped ? text->data + skipped : text->data, text->len - skipped));

  block->id = (guint32)code;
  block->stored = stored;
  g_array_append_vals(inventory->cuts, (const size_t[]){start - 2, inventory->at}, 2);
  return TRUE;
}

static gboolean read_records(GifFileType *gif, Inventory *inventory) {
  for (GifRecordType type = UNDEFINED_RECORD_TYPE; type != TERMINATE_RECORD_TYPE;) {
    if (!DGifGetRecordType(gif, &type))
      return FALSE;
    if (type == IMAGE_DESC_RECORD_TYPE && !skip_frame(gif, inventory))
      return FALSE;
    if (type == EXTENSION_RECORD_TYPE && !read_extension(gif, inventory))
      return FALSE;
  }
  return TRUE;
}

static gboolean fail_to_read(const Inventory *inventory, int cause, GError **error) {
  if (inventory->at == inventory->document->size)
    return gc_fail_cut_short(error);
  return gc_fail_to_decode(error, cause ? GifErrorString(cause) : _("its data is damaged"));
}

static gboolean read_structure(Inventory *inventory, GError **error) {
  int cause = 0;
  GifFileType *gif = DGifOpen(inventory, read_bytes, &cause);
  const gboolean whole = gif && read_records(gif, inventory);

  if (gif) {
    cause = gif->Error;
    DGifCloseFile(gif, NULL);
  }
  return whole || fail_to_read(inventory, cause, error);
}

static void inventory_free(gpointer data) {
  Inventory *inventory = data;

  g_clear_object(&inventory->frames);
  g_array_unref(inventory->cuts);
  gc_page_free(inventory->extensions);
  g_free(inventory);
}

static gboolean open_frames(GcDocument *document, Inventory *inventory, GError **error) {
  if (vips_gifload_buffer((void *)document->data, document->size, &inventory->frames, "n", -1,
                          "access", VIPS_ACCESS_SEQUENTIAL, "fail_on", VIPS_FAIL_ON_ERROR,
                          NULL) != 0)
    return gc_vips_fail(gc_fail_to_decode, error);
  for (guint i = 0; i < document->pages->len; i++) {
    GcPage *page = document->pages->pdata[i];

    gc_page_remove(page, GC_BLOCK_PALETTE);
    page->model = GC_RGB;
    page->width = inventory->frames->Xsize;
    page->height = vips_image_get_page_height(inventory->frames);
    page->alpha = inventory->frames->Bands == 4;
  }
  return TRUE;
}

static gboolean open_gif(GcDocument *document, GError **error) {
  Inventory *inventory = document->state = g_new(Inventory, 1);

  *inventory = (Inventory){.document = document,
                           .control.TransparentColor = NO_TRANSPARENT_COLOR,
                           .extensions = gc_page_new(),
                           .cuts = g_array_new(FALSE, FALSE, sizeof(size_t))};
  document->free_state = inventory_free;
  document->plays = 1;
  document->lossless = document->copyable = TRUE;
  if (!read_structure(inventory, error))
    return FALSE;
  if (document->pages->len == 0)
    return TRUE;
  g_ptr_array_extend_and_steal(gc_document_page(document, 0)->blocks,
                               g_ptr_array_ref(inventory->extensions->blocks));
  gc_document_add_trailer(document, inventory->at);
  document->animated = document->pages->len > 1;
  return (inventory->covers && !document->animated) || open_frames(document, inventory, error);
}

static gboolean read_indices(GcDocument *document, GcPage *page, GError **error) {
  Inventory cursor = {.document = document};
  int cause = 0;
  GifFileType *gif = DGifOpen(&cursor, read_bytes, &cause);
  const gboolean done = gif && DGifSlurp(gif);

  if (done)
    memcpy(page->pixels, gif->SavedImages->RasterBits, (size_t)page->width * (size_t)page->height);
  if (gif) {
    cause = gif->Error;
    DGifCloseFile(gif, NULL);
  }
  return done || fail_to_read(&cursor, cause, error);
}

static gboolean decode(GcDocument *document, GcPage *page, GError **error) {
  const Inventory *inventory = document->state;

  if (!inventory->frames)
    return read_indices(document, page, error);
  if (!gc_vips_read(inventory->frames, page->index * page->height, page, error))
    return FALSE;

  /* A frame laid over the earlier ones may show more than 256 colours. */
  g_autofree GcGifColour *colours = document->lossless ? gc_gif_colours(page) : NULL;

  if (colours)
    document->lossless = gc_gif_index_exactly(colours, (size_t)page->width * (size_t)page->height,
                                              &(GcGifPalette){0}, NULL);
  return TRUE;
}

static gboolean copy(GcWriter *writer, GError **error G_GNUC_UNUSED) {
  const Inventory *inventory = writer->source->state;
  const guint8 *data = writer->source->data;
  size_t at = 0;

  for (guint i = 0; i < inventory->cuts->len; i += 2) {
    gc_writer_put(writer, data + at, g_array_index(inventory->cuts, size_t, i) - at);
    if (i == 0)
      gc_gif_put_extensions(writer, writer->planned->pdata[0]);
    at = g_array_index(inventory->cuts, size_t, i + 1);
  }
  gc_writer_put(writer, data + at, inventory->at - at);
  return TRUE;
}

const GcCodec gc_gif_codec = {.recognise = recognise,
                              .open = open_gif,
                              .decode = decode,
                              .encode = gc_gif_encode,
                              .finish = gc_gif_finish,
                              .copy = copy};
