/* JPEG XL, through libjxl. */
#include "batch/codecs/boxes.h"
#include "batch/codecs/codec.h"
#include "batch/metadata/exif.h"
#include "batch/picture/colour.h"

#include <glib/gi18n-lib.h>
#include <jxl/decode.h>
#include <jxl/encode.h>
#include <jxl/version.h>
#include <math.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(JxlDecoder, JxlDecoderDestroy)

/* Before 0.9, the calls about colours also took a pixel format, which they did not use. */
#if JPEGXL_NUMERIC_VERSION < JPEGXL_COMPUTE_NUMERIC_VERSION(0, 9, 0)
#define COLOURS_OF(decoder, target) decoder, NULL, target
#else
#define COLOURS_OF(decoder, target) decoder, target
#endif

#define STRUCTURE_BOXES "JXL  ftyp jxlc jxlp jxll jxli"

enum { BUFFER_BYTES = 1 << 16, MAX_BOX_BYTES = 1 << 26 };

typedef struct {
  JxlDecoder *frames; /* NULL until one is decoded */
  JxlBasicInfo info;
  JxlColorEncoding encoding;
  gboolean encoded; /* `encoding` gives the colours, not an ICC profile */
  GArray *ticks;    /* each frame's duration */
} Decoder;

typedef struct {
  GcDocument *document;
  JxlDecoder *jxl;
  GcPage *model; /* what all frames share, and the first one's blocks */
  GByteArray *box;
  char box_type[5];
} Inventory;

static gboolean recognise(const GcDocument *document) {
  return JxlSignatureCheck(document->data, document->size) >= JXL_SIG_CODESTREAM;
}

static void decoder_free(gpointer data) {
  Decoder *decoder = data;

  g_clear_pointer(&decoder->frames, JxlDecoderDestroy);
  g_array_unref(decoder->ticks);
  g_free(decoder);
}

static JxlDecoder *start_decoder(const GcDocument *document, int events, JXL_BOOL merges_layers) {
  JxlDecoder *jxl = JxlDecoderCreate(NULL);

  JxlDecoderSubscribeEvents(jxl, events);
  JxlDecoderSetCoalescing(jxl, merges_layers);
  JxlDecoderSetKeepOrientation(jxl, JXL_TRUE);
  JxlDecoderSetDecompressBoxes(jxl, JXL_TRUE);
  JxlDecoderSetInput(jxl, document->data, document->size);
  JxlDecoderCloseInput(jxl);
  return jxl;
}

static gboolean fail_to_read(GError **error) {
  return gc_fail_to_decode(error, _("its data is damaged or cut short"));
}

static void read_info(Inventory *inventory) {
  JxlBasicInfo *info = &((Decoder *)inventory->document->state)->info;
  GcPage *page = inventory->model;

  JxlDecoderGetBasicInfo(inventory->jxl, info);
  page->width = (int)MIN(info->xsize, G_MAXINT);
  page->height = (int)MIN(info->ysize, G_MAXINT);
  page->bits = (int)info->bits_per_sample;
  page->kind = info->exponent_bits_per_sample || page->bits > 16 ? GC_FLOATING : GC_UNSIGNED;
  page->model = info->num_color_channels == 1 ? GC_GREY : GC_RGB;
  page->alpha = info->alpha_bits > 0;
  page->premultiplied = page->alpha && info->alpha_premultiplied;
  page->orientation = (int)info->orientation;
  inventory->document->animated = info->have_animation;
  inventory->document->plays = (int)info->animation.num_loops;
  inventory->document->lossless &= info->uses_original_profile != 0;
  if (info->num_extra_channels > (guint32)page->alpha)
    gc_page_add_empty(page, GC_BLOCK_OTHER, _("extra channels"));
}

static gboolean is_srgb(const JxlColorEncoding *encoding) {
  return encoding->transfer_function == JXL_TRANSFER_FUNCTION_SRGB &&
         encoding->white_point == JXL_WHITE_POINT_D65 &&
         (encoding->color_space == JXL_COLOR_SPACE_GRAY ||
          encoding->primaries == JXL_PRIMARIES_SRGB);
}

static GBytes *read_profile(const JxlDecoder *jxl, JxlColorProfileTarget target) {
  size_t size = 0;

  JxlDecoderGetICCProfileSize(COLOURS_OF(jxl, target), &size);

  guint8 *profile = g_malloc0(size);

  JxlDecoderGetColorAsICCProfile(COLOURS_OF(jxl, target), profile, size);
  return g_bytes_new_take(profile, size);
}

/* A lossy file holds absolute colours. libjxl gives them in the file's own space, unless that is a
 * profile's: then they come as sRGB, and are converted. */
static void read_colours(Inventory *inventory) {
  Decoder *decoder = inventory->document->state;

  decoder->encoded = JxlDecoderGetColorAsEncodedProfile(
                         COLOURS_OF(inventory->jxl, JXL_COLOR_PROFILE_TARGET_ORIGINAL),
                         &decoder->encoding) == JXL_DEC_SUCCESS;
  if (!decoder->encoded || !is_srgb(&decoder->encoding))
    gc_page_add(inventory->model, GC_BLOCK_PROFILE, NULL,
                read_profile(inventory->jxl, JXL_COLOR_PROFILE_TARGET_ORIGINAL));
}

static void read_frame(Inventory *inventory) {
  Decoder *decoder = inventory->document->state;
  const JxlAnimationHeader *clock = &decoder->info.animation;
  JxlFrameHeader header = {0};
  GcPage *page = gc_document_add_like(inventory->document, inventory->model);

  JxlDecoderGetFrameHeader(inventory->jxl, &header);
  g_array_append_val(decoder->ticks, header.duration);
  if (decoder->info.have_animation)
    page->delay_ms = (int)fmin(
        round(1e3 * header.duration * clock->tps_denominator / clock->tps_numerator), G_MAXINT);
}

static void grow_box(Inventory *inventory) {
  guint used = inventory->box->len - (guint)JxlDecoderReleaseBoxBuffer(inventory->jxl);

  g_byte_array_set_size(inventory->box, 2 * used + BUFFER_BYTES);
  JxlDecoderSetBoxBuffer(inventory->jxl, inventory->box->data + used, inventory->box->len - used);
}

static void end_box(Inventory *inventory) {
  if (!inventory->box)
    return;
  g_byte_array_set_size(inventory->box,
                        inventory->box->len - (guint)JxlDecoderReleaseBoxBuffer(inventory->jxl));

  g_autoptr(GBytes) box = g_byte_array_free_to_bytes(g_steal_pointer(&inventory->box));
  g_autofree char *label = g_strdup_printf(_("%s box"), inventory->box_type);

  if (g_str_equal(inventory->box_type, "Exif"))
    gc_page_add(inventory->model, GC_BLOCK_EXIF, NULL, gc_exif_from_box(box));
  else if (g_str_equal(inventory->box_type, "xml "))
    gc_page_add(inventory->model, GC_BLOCK_XMP, NULL, g_bytes_ref(box));
  else
    gc_page_add_stored(inventory->model, GC_BLOCK_UNKNOWN, label,
                       (guint32)gc_unpack(inventory->box_type, 4, TRUE), g_bytes_ref(box));
}

static void start_box(Inventory *inventory) {
  end_box(inventory);
  JxlDecoderGetBoxType(inventory->jxl, inventory->box_type, JXL_TRUE);
  /* This box marks a recompressed JPEG, which was lossy. */
  if (g_str_equal(inventory->box_type, "jbrd")) {
    inventory->document->lossless = FALSE;
  } else if (strlen(inventory->box_type) < 4 || !strstr(STRUCTURE_BOXES, inventory->box_type)) {
    inventory->box = g_byte_array_new();
    grow_box(inventory);
  }
}

static gboolean take_inventory(Inventory *inventory) {
  for (;;) {
    JxlDecoderStatus status = JxlDecoderProcessInput(inventory->jxl);

    if (status == JXL_DEC_BASIC_INFO)
      read_info(inventory);
    else if (status == JXL_DEC_COLOR_ENCODING)
      read_colours(inventory);
    else if (status == JXL_DEC_FRAME)
      read_frame(inventory);
    else if (status == JXL_DEC_BOX)
      start_box(inventory);
    else if (status == JXL_DEC_BOX_NEED_MORE_OUTPUT && inventory->box &&
             inventory->box->len < MAX_BOX_BYTES)
      grow_box(inventory);
    else
      return status == JXL_DEC_SUCCESS;
  }
}

/* libjxl reports the layers of a still as one frame, unless it is told not to merge them. */
static int count_layers(const GcDocument *document) {
  g_autoptr(JxlDecoder) jxl = start_decoder(document, JXL_DEC_FRAME, JXL_FALSE);
  int count = 0;

  while (JxlDecoderProcessInput(jxl) == JXL_DEC_FRAME)
    count++;
  return count;
}

static gboolean open_jxl(GcDocument *document, GError **error) {
  g_autoptr(JxlDecoder) jxl = start_decoder(
      document, JXL_DEC_BASIC_INFO | JXL_DEC_COLOR_ENCODING | JXL_DEC_FRAME | JXL_DEC_BOX,
      JXL_TRUE);
  g_autoptr(GcPage) model = gc_page_new();
  Inventory inventory = {.document = document, .jxl = jxl, .model = model};
  Decoder *decoder = document->state = g_new(Decoder, 1);

  *decoder = (Decoder){.ticks = g_array_new(FALSE, FALSE, sizeof(guint32))};
  document->free_state = decoder_free;
  document->lossless = document->states_srgb = document->copyable = TRUE;

  gboolean whole = take_inventory(&inventory);

  end_box(&inventory);
  if (!whole || document->pages->len == 0)
    return fail_to_read(error);
  if (!document->animated && count_layers(document) > 1)
    gc_page_add_empty(model, GC_BLOCK_OTHER, _("layers"));
  g_ptr_array_extend_and_steal(gc_document_page(document, 0)->blocks,
                               g_ptr_array_ref(model->blocks));
  return TRUE;
}

static JxlPixelFormat pixel_format(const GcPage *page) {
  GcType type = gc_page_type(page);

  return (JxlPixelFormat){.num_channels = (guint32)gc_page_bands(page),
                          .data_type = type == GC_U8    ? JXL_TYPE_UINT8
                                       : type == GC_U16 ? JXL_TYPE_UINT16
                                                        : JXL_TYPE_FLOAT,
                          .endianness = JXL_NATIVE_ENDIAN};
}

static size_t page_bytes(const GcPage *page) {
  return gc_page_row_bytes(page) * (size_t)page->height;
}

static gboolean decode_frame(JxlDecoder *jxl, GcPage *page, GError **error) {
  JxlPixelFormat format = pixel_format(page);

  for (;;) {
    JxlDecoderStatus status = JxlDecoderProcessInput(jxl);

    if (status == JXL_DEC_FULL_IMAGE)
      return TRUE;
    if (status != JXL_DEC_NEED_IMAGE_OUT_BUFFER ||
        JxlDecoderSetImageOutBuffer(jxl, &format, page->pixels, page_bytes(page)) !=
            JXL_DEC_SUCCESS)
      return fail_to_read(error);
  }
}

static gboolean decode(GcDocument *document, GcPage *page, GError **error) {
  Decoder *decoder = document->state;

  if (!decoder->frames)
    decoder->frames = start_decoder(document, JXL_DEC_FULL_IMAGE, JXL_TRUE);
  if (decoder->encoded || decoder->info.uses_original_profile)
    return decode_frame(decoder->frames, page, error);

  /* Floats hold the colours that lie outside sRGB. */
  g_autoptr(GcPage) wanted = gc_page_copy(page);

  g_clear_pointer(&page->pixels, g_free);
  page->kind = GC_FLOATING;
  page->bits = 32;
  if (!gc_page_allocate(page, error) || !decode_frame(decoder->frames, page, error))
    return FALSE;
  gc_page_remove(page, GC_BLOCK_PROFILE);
  gc_page_add(page, GC_BLOCK_PROFILE, NULL,
              read_profile(decoder->frames, JXL_COLOR_PROFILE_TARGET_DATA));
  return gc_page_convert(page, wanted, error);
}

static gboolean is_lossless(const GcWriter *writer) {
  return writer->output.quality ? writer->output.quality == 100
                                : !writer->same_codec || writer->source->lossless;
}

/* cjxl's scale, on which 90 is a distance of 1. */
static float distance_for(int quality) {
  return quality >= 30 ? 0.1f + (float)(100 - quality) * 0.09f
                       : 6.4f + (float)(30 - quality) * 0.28f;
}

static JxlBasicInfo describe(const GcWriter *writer, const GcPage *page) {
  const Decoder *source = gc_writer_source_state(writer);
  guint32 bits = page->kind != GC_FLOATING ? (guint32)page->bits : page->bits <= 16 ? 16 : 32;
  guint32 exponent_bits = page->kind != GC_FLOATING ? 0 : bits == 16 ? 5 : 8;
  JxlBasicInfo info;

  JxlEncoderInitBasicInfo(&info);
  info.xsize = (guint32)page->width;
  info.ysize = (guint32)page->height;
  info.bits_per_sample = bits;
  info.exponent_bits_per_sample = exponent_bits;
  info.num_color_channels = (guint32)gc_page_colours(page);
  info.num_extra_channels = page->alpha ? 1 : 0;
  info.alpha_bits = page->alpha ? bits : 0;
  info.alpha_exponent_bits = page->alpha ? exponent_bits : 0;
  info.alpha_premultiplied = page->premultiplied;
  info.uses_original_profile = is_lossless(writer);
  info.have_animation = writer->source->animated;
  info.animation = (JxlAnimationHeader){
      .tps_numerator = 1000, .tps_denominator = 1, .num_loops = (guint32)writer->source->plays};
  if (source) {
    info.intensity_target = source->info.intensity_target;
    info.animation = source->info.animation;
    info.animation.have_timecodes = JXL_FALSE;
  }
  return info;
}

static JxlEncoderStatus set_colours(const GcWriter *writer, const GcPage *page) {
  const Decoder *source = gc_writer_source_state(writer);
  GBytes *profile = gc_page_data(page, GC_BLOCK_PROFILE);
  JxlColorEncoding srgb;

  if (source && source->encoded &&
      profile == gc_page_data(gc_document_page(writer->source, 0), GC_BLOCK_PROFILE))
    return JxlEncoderSetColorEncoding(writer->state, &source->encoding);
  if (profile)
    return JxlEncoderSetICCProfile(writer->state, g_bytes_get_data(profile, NULL),
                                   g_bytes_get_size(profile));
  JxlColorEncodingSetToSRGB(&srgb, page->model == GC_GREY);
  return JxlEncoderSetColorEncoding(writer->state, &srgb);
}

/* Sets the four bytes of @type. NULL for a block that JPEG XL has no box for. */
static GBytes *make_box(const GcBlock *block, char *type) {
  const gboolean exif = block->kind == GC_BLOCK_EXIF, xmp = block->kind == GC_BLOCK_XMP;

  gc_pack(type, 4, TRUE, exif || xmp ? gc_unpack(exif ? "Exif" : "xml ", 4, TRUE) : block->id);
  return exif                   ? gc_exif_to_box(block->data)
         : xmp || block->stored ? g_bytes_ref(block->data)
                                : NULL;
}

static void add_box(const GcWriter *writer, const GcBlock *block) {
  char type[5] = "";
  g_autoptr(GBytes) box = make_box(block, type);

  if (!box)
    return;
  JxlEncoderUseBoxes(writer->state);
  JxlEncoderAddBox(writer->state, type, g_bytes_get_data(box, NULL), g_bytes_get_size(box),
                   JXL_FALSE);
}

static gboolean start_file(GcWriter *writer, const GcPage *page) {
  JxlBasicInfo info = describe(writer, page);

  writer->state = JxlEncoderCreate(NULL);
  writer->free_state = (GDestroyNotify)JxlEncoderDestroy;
  if (JxlEncoderSetBasicInfo(writer->state, &info) != JXL_ENC_SUCCESS ||
      set_colours(writer, page) != JXL_ENC_SUCCESS)
    return FALSE;
  for (guint i = 0; i < page->blocks->len; i++)
    add_box(writer, page->blocks->pdata[i]);
  JxlEncoderCloseBoxes(writer->state);
  return TRUE;
}

static gboolean drain(GcWriter *writer) {
  JxlEncoderStatus status = JXL_ENC_NEED_MORE_OUTPUT;
  g_autofree guint8 *buffer = g_malloc(BUFFER_BYTES);

  while (status == JXL_ENC_NEED_MORE_OUTPUT) {
    guint8 *next = buffer;
    size_t available = BUFFER_BYTES;

    status = JxlEncoderProcessOutput(writer->state, &next, &available);
    gc_writer_put(writer, buffer, BUFFER_BYTES - available);
  }
  return status == JXL_ENC_SUCCESS;
}

static gboolean encode(GcWriter *writer, const GcPage *page, GError **error) {
  const Decoder *source = gc_writer_source_state(writer);
  JxlPixelFormat format = pixel_format(page);
  JxlFrameHeader header;

  if (!writer->state && !start_file(writer, page))
    return gc_fail_to_encode(error, "libjxl");

  JxlEncoderFrameSettings *settings = JxlEncoderFrameSettingsCreate(writer->state, NULL);

  JxlEncoderInitFrameHeader(&header);
  header.duration =
      source ? g_array_index(source->ticks, guint32, page->index) : (guint32)MAX(page->delay_ms, 1);
  if (writer->source->animated)
    JxlEncoderSetFrameHeader(settings, &header);
  JxlEncoderSetFrameDistance(settings,
                             is_lossless(writer) ? 0 : distance_for(gc_writer_quality(writer)));
  JxlEncoderSetFrameLossless(settings, is_lossless(writer));
  if (JxlEncoderAddImageFrame(settings, &format, page->pixels, page_bytes(page)) != JXL_ENC_SUCCESS)
    return gc_fail_to_encode(error, "libjxl");
  if (page->index + 1 == (int)writer->planned->len)
    JxlEncoderCloseInput(writer->state);
  return drain(writer) || gc_fail_to_encode(error, "libjxl");
}

static void put_box(GcWriter *writer, const GcBlock *block) {
  guint8 header[8];
  g_autoptr(GBytes) content = make_box(block, (char *)header + 4);

  if (!content)
    return;
  gc_pack(header, 4, TRUE, sizeof header + g_bytes_get_size(content));
  gc_writer_put(writer, header, sizeof header);
  gc_writer_put_bytes(writer, content);
}

/* A bare stream has no boxes. Rebuilding a recompressed JPEG needs all the old boxes. */
static gboolean copy(GcWriter *writer, GError **error G_GNUC_UNUSED) {
  const GcDocument *source = writer->source;
  const GcPage *page = writer->planned->pdata[0];
  gboolean started = FALSE;

  if (!(writer->output.strip_gps || writer->output.rights.copyright ||
        writer->output.rights.artist) ||
      JxlSignatureCheck(source->data, source->size) == JXL_SIG_CODESTREAM) {
    gc_writer_put(writer, source->data, source->size);
    return TRUE;
  }
  GC_FOR_EACH_BOX (box, source->data, 0, source->size) {
    for (guint i = 0; !started && gc_box_is(box, "jxlc jxlp") && i < page->blocks->len; i++)
      put_box(writer, page->blocks->pdata[i]);
    started |= gc_box_is(box, "jxlc jxlp");
    if (gc_box_is(box, STRUCTURE_BOXES))
      gc_writer_put(writer, source->data + box.at, box.end - box.at);
  }
  return TRUE;
}

const GcCodec gc_jxl_codec = {
    .recognise = recognise, .open = open_jxl, .decode = decode, .encode = encode, .copy = copy};
