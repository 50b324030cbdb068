/* WebP, through libwebp. */
#include "batch/codecs/vips.h"
#include "batch/metadata/exif.h"

#include <glib/gi18n-lib.h>
#include <webp/demux.h>
#include <webp/encode.h>
#include <webp/mux.h>

enum { RIFF_HEADER = 12, CHUNK_HEADER = 8, LOSSLESS = 2 };

typedef struct {
  WebPAnimDecoder *frames; /* NULL until one is decoded */
  guint32 background;
} Decoder;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(WebPDemuxer, WebPDemuxDelete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WebPPicture, WebPPictureFree)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WebPMemoryWriter, WebPMemoryWriterClear)

static const struct {
  const char *name;
  GcBlockKind kind;
} portable_chunks[] = {{"ICCP", GC_BLOCK_PROFILE}, {"EXIF", GC_BLOCK_EXIF}, {"XMP ", GC_BLOCK_XMP}};

static gboolean recognise(const GcDocument *document) {
  return gc_vips_recognises("webpload_source", document);
}

static void decoder_free(gpointer data) {
  WebPAnimDecoderDelete(((Decoder *)data)->frames);
  g_free(data);
}

static void read_chunk(GcPage *page, const char *name, GBytes *chunk) {
  static const char *const picture[] = {"VP8 ", "VP8L", "VP8X", "ALPH", "ANIM", "ANMF", NULL};

  if (g_strv_contains(picture, name))
    return;

  g_autofree char *label = g_strdup_printf(_("%s chunk"), name);
  GcBlock *block = gc_page_add_stored(page, GC_BLOCK_UNKNOWN, label,
                                      (guint32)gc_unpack(name, 4, TRUE), g_bytes_ref(chunk));

  for (size_t i = 0; i < G_N_ELEMENTS(portable_chunks); i++)
    if (g_str_equal(name, portable_chunks[i].name)) {
      block->kind = portable_chunks[i].kind;
      g_clear_pointer(&block->name, g_free);
    }
  if (block->kind == GC_BLOCK_EXIF) {
    g_bytes_unref(block->data);
    block->data = gc_exif_without_prefix(chunk);
  }
}

/* libwebp finds a chunk by its name, but does not list them. */
static void read_chunks(GcDocument *document) {
  gsize end = MIN(CHUNK_HEADER + gc_unpack(document->data + 4, 4, FALSE), document->size);

  for (gsize at = RIFF_HEADER, length = 0; at + CHUNK_HEADER <= end;
       at += CHUNK_HEADER + length + (length & 1)) {
    char name[5] = "";

    memcpy(name, document->data + at, 4);
    length = MIN(gc_unpack(document->data + at + 4, 4, FALSE), end - at - CHUNK_HEADER);

    g_autoptr(GBytes) chunk = gc_document_slice(document, at + CHUNK_HEADER, length);

    read_chunk(gc_document_page(document, 0), name, chunk);
  }
  gc_document_add_trailer(document, end);
}

static void add_frame(GcDocument *document, const WebPDemuxer *demuxer, const WebPIterator *frame) {
  GcPage *page = gc_document_add_page(document);
  WebPBitstreamFeatures features = {0};

  WebPGetFeatures(frame->fragment.bytes, frame->fragment.size, &features);
  document->lossless &= features.format == LOSSLESS;
  page->width = (int)WebPDemuxGetI(demuxer, WEBP_FF_CANVAS_WIDTH);
  page->height = (int)WebPDemuxGetI(demuxer, WEBP_FF_CANVAS_HEIGHT);
  page->model = GC_RGB;
  page->delay_ms = frame->duration;
  /* A frame need not cover the canvas. */
  page->alpha = frame->has_alpha || frame->width < page->width || frame->height < page->height;
}

static gboolean open_webp(GcDocument *document, GError **error) {
  g_autoptr(WebPDemuxer) demuxer = WebPDemux(&(WebPData){document->data, document->size});
  WebPIterator frame;

  if (!gc_document_holds(document, CHUNK_HEADER, gc_unpack(document->data + 4, 4, FALSE)))
    return gc_fail_cut_short(error);
  if (!demuxer || !WebPDemuxGetFrame(demuxer, 1, &frame))
    return gc_fail_to_decode(error, _("its data is damaged"));

  Decoder *decoder = document->state = g_new(Decoder, 1);

  *decoder = (Decoder){.background = WebPDemuxGetI(demuxer, WEBP_FF_BACKGROUND_COLOR)};
  document->free_state = decoder_free;
  document->animated = (WebPDemuxGetI(demuxer, WEBP_FF_FORMAT_FLAGS) & ANIMATION_FLAG) != 0;
  document->plays = (int)WebPDemuxGetI(demuxer, WEBP_FF_LOOP_COUNT);
  document->lossless = document->copyable = TRUE;
  do
    add_frame(document, demuxer, &frame);
  while (WebPDemuxNextFrame(&frame));
  read_chunks(document);
  /* All frames have alpha if any has. */
  for (int i = 1; i < (int)document->pages->len; i++)
    gc_document_page(document, 0)->alpha |= gc_document_page(document, i)->alpha;
  for (int i = 1; i < (int)document->pages->len; i++)
    gc_document_page(document, i)->alpha = gc_document_page(document, 0)->alpha;
  return TRUE;
}

static gboolean decode_frame(GcDocument *document, GcPage *page) {
  Decoder *decoder = document->state;
  size_t bands = (size_t)gc_page_bands(page);
  guint8 *canvas = NULL;
  int time = 0;

  if (!decoder->frames)
    decoder->frames = WebPAnimDecoderNew(&(WebPData){document->data, document->size}, NULL);
  if (!decoder->frames || !WebPAnimDecoderGetNext(decoder->frames, &canvas, &time))
    return FALSE;
  for (size_t i = 0; i < (size_t)page->width * (size_t)page->height; i++)
    memcpy(page->pixels + i * bands, canvas + i * 4, bands);
  return TRUE;
}

static gboolean decode_still(const GcDocument *document, GcPage *page) {
  size_t row_bytes = gc_page_row_bytes(page);

  return (page->alpha ? WebPDecodeRGBAInto : WebPDecodeRGBInto)(
             document->data, document->size, page->pixels, row_bytes * (size_t)page->height,
             (int)row_bytes) != NULL;
}

static gboolean decode(GcDocument *document, GcPage *page, GError **error) {
  if (document->animated ? !decode_frame(document, page) : !decode_still(document, page))
    return gc_fail_to_decode(error, _("its data is damaged"));
  return TRUE;
}

static WebPData data_of(GBytes *bytes) {
  return (WebPData){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
}

static void set_chunks(WebPMux *mux, const GcPage *page) {
  for (guint i = 0; i < page->blocks->len; i++) {
    const GcBlock *block = page->blocks->pdata[i];
    GBytes *stored = block->stored;
    WebPData data = data_of(stored ? stored : block->data);
    char name[5] = "";

    if (stored && block->id != GC_TRAILER_ID)
      gc_pack(name, 4, TRUE, block->id);
    for (size_t j = 0; j < G_N_ELEMENTS(portable_chunks); j++)
      if (portable_chunks[j].kind == block->kind)
        memcpy(name, portable_chunks[j].name, 4);
    if (*name)
      WebPMuxSetChunk(mux, name, &data, TRUE);
  }
}

static gboolean compress(const GcWriter *writer, const GcPage *page, WebPMemoryWriter *memory) {
  g_auto(WebPPicture) picture = {0};
  WebPConfig config;

  if (!WebPConfigInit(&config) || !WebPPictureInit(&picture))
    return FALSE;
  config.lossless = picture.use_argb = gc_writer_keeps_lossless(writer);
  config.quality = config.lossless ? config.quality : (float)gc_writer_quality(writer);
  config.exact = config.lossless;
  picture.width = page->width;
  picture.height = page->height;
  picture.writer = WebPMemoryWrite;
  picture.custom_ptr = memory;
  if (!(page->alpha ? WebPPictureImportRGBA : WebPPictureImportRGB)(&picture, page->pixels,
                                                                    (int)gc_page_row_bytes(page)))
    return FALSE;
  return WebPEncode(&config, &picture);
}

/* Whole frames, as libwebp's animation encoder would merge those that are alike. */
static gboolean encode(GcWriter *writer, const GcPage *page, GError **error) {
  g_auto(WebPMemoryWriter) memory = {0};

  if (MAX(page->width, page->height) > WEBP_MAX_DIMENSION)
    return gc_fail_too_large(writer, WEBP_MAX_DIMENSION, error);
  if (!writer->state) {
    writer->state = WebPMuxNew();
    writer->free_state = (GDestroyNotify)WebPMuxDelete;
    set_chunks(writer->state, page);
  }
  if (!compress(writer, page, &memory))
    return gc_fail_to_encode(error, "libwebp");

  const WebPMuxFrameInfo frame = {.bitstream = {memory.mem, memory.size},
                                  .duration = page->delay_ms,
                                  .id = WEBP_CHUNK_ANMF,
                                  .blend_method = WEBP_MUX_NO_BLEND};

  if ((writer->source->animated
           ? WebPMuxPushFrame(writer->state, &frame, TRUE)
           : WebPMuxSetImage(writer->state, &frame.bitstream, TRUE)) != WEBP_MUX_OK)
    return gc_fail_to_encode(error, "libwebpmux");
  return TRUE;
}

static gboolean assemble(GcWriter *writer, GError **error) {
  WebPData file = {0};

  if (WebPMuxAssemble(writer->state, &file) != WEBP_MUX_OK)
    return gc_fail_to_encode(error, "libwebpmux");
  gc_writer_put(writer, file.bytes, file.size);
  WebPDataClear(&file);
  return TRUE;
}

static gboolean finish(GcWriter *writer, GError **error) {
  const Decoder *source = gc_writer_source_state(writer);
  const WebPMuxAnimParams animation = {.bgcolor = source ? source->background : G_MAXUINT32,
                                       .loop_count = MIN(writer->source->plays, G_MAXUINT16)};

  if (writer->source->animated)
    WebPMuxSetAnimationParams(writer->state, &animation);
  return assemble(writer, error);
}

static gboolean copy(GcWriter *writer, GError **error) {
  const GcPage *old = gc_document_page(writer->source, 0);

  writer->state = WebPMuxCreate(&(WebPData){writer->source->data, writer->source->size}, FALSE);
  writer->free_state = (GDestroyNotify)WebPMuxDelete;
  if (!writer->state)
    return gc_fail_to_decode(error, _("its data is damaged"));
  for (guint i = 0; i < old->blocks->len; i++) {
    char name[5] = "";

    gc_pack(name, 4, TRUE, ((const GcBlock *)old->blocks->pdata[i])->id);
    WebPMuxDeleteChunk(writer->state, name);
  }
  set_chunks(writer->state, writer->planned->pdata[0]);
  return assemble(writer, error);
}

const GcCodec gc_webp_codec = {.recognise = recognise,
                               .open = open_webp,
                               .decode = decode,
                               .encode = encode,
                               .finish = finish,
                               .copy = copy};
