/* JPEG's pixels, through libjpeg. */
#include "batch/direct/jpeg-segments.h"
#include "batch/direct/vips.h"

#include <glib/gi18n-lib.h>
#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h>

enum { BUFFER_BYTES = 1 << 18, ROWS_A_CALL = 16 };

typedef struct {
  struct jpeg_error_mgr manager;
  jmp_buf escape;
  char message[JMSG_LENGTH_MAX];
  char **doubt;
} Errors;

typedef struct {
  struct jpeg_decompress_struct jpeg;
  Errors errors;
  /* How it was encoded: the luma and chroma tables, and how many pixels share their chroma. */
  JQUANT_TBL tables[2];
  int across, down;
} Decoder;

typedef struct {
  struct jpeg_destination_mgr manager;
  struct jpeg_compress_struct jpeg;
  Errors errors;
  GcWriter *writer;
  size_t skip; /* libjpeg's start marker comes after ours */
  JOCTET buffer[BUFFER_BYTES];
} Encoder;

static void on_error(j_common_ptr jpeg) {
  Errors *errors = (Errors *)jpeg->err;

  errors->manager.format_message(jpeg, errors->message);
  longjmp(errors->escape, 1);
}

/* libjpeg only warns of most damage, and makes up the pixels. */
static void on_message(j_common_ptr jpeg, int level) {
  Errors *errors = (Errors *)jpeg->err;
  int code = errors->manager.msg_code;

  if (level >= 0 || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
      code == JWRN_NOT_SEQUENTIAL)
    return;
  /* Some cameras pad their files. */
  if ((code != JWRN_EXTRANEOUS_DATA && code != JWRN_BOGUS_ICC) || !errors->doubt)
    on_error(jpeg);
  errors->manager.format_message(jpeg, errors->message);
  if (!*errors->doubt)
    *errors->doubt = g_strdup(errors->message);
}

static struct jpeg_error_mgr *catch_errors(Errors *errors) {
  jpeg_std_error(&errors->manager);
  errors->manager.error_exit = on_error;
  errors->manager.emit_message = on_message;
  return &errors->manager;
}

static gboolean recognise(const GcDocument *document) {
  return gc_vips_recognises("jpegload_source", document);
}

static void decoder_free(gpointer data) {
  jpeg_destroy_decompress(&((Decoder *)data)->jpeg);
  g_free(data);
}

static void note_encoding(Decoder *decoder) {
  const jpeg_component_info *luma = decoder->jpeg.comp_info;
  const jpeg_component_info *chroma = luma + (decoder->jpeg.num_components > 1);
  const JQUANT_TBL *const *tables = (const JQUANT_TBL *const *)decoder->jpeg.quant_tbl_ptrs;

  decoder->across = CLAMP(luma->h_samp_factor / MAX(chroma->h_samp_factor, 1), 1, 4);
  decoder->down = CLAMP(luma->v_samp_factor / MAX(chroma->v_samp_factor, 1), 1, 2);
  if (MAX(luma->quant_tbl_no, chroma->quant_tbl_no) < NUM_QUANT_TBLS &&
      tables[luma->quant_tbl_no] && tables[chroma->quant_tbl_no]) {
    decoder->tables[0] = *tables[luma->quant_tbl_no];
    decoder->tables[1] = *tables[chroma->quant_tbl_no];
  }
}

static gboolean read_header(GcDocument *document, GcPage *page, GError **error) {
  Decoder *decoder = document->state;
  struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
  JOCTET *profile = NULL;
  unsigned int profile_size = 0;

  if (setjmp(decoder->errors.escape))
    return gc_fail_to_decode(error, decoder->errors.message);
  jpeg_create_decompress(jpeg);
  jpeg_mem_src(jpeg, document->data, document->size);
  jpeg_save_markers(jpeg, JPEG_APP0 + 2, 0xffff);
  jpeg_read_header(jpeg, TRUE);
  if (jpeg->out_color_space == JCS_UNKNOWN)
    return gc_fail_to_decode(error, _("its kind of color is not supported"));
  page->width = (int)jpeg->image_width;
  page->height = (int)jpeg->image_height;
  page->model = jpeg->num_components == 1 ? GC_GREY : jpeg->num_components == 4 ? GC_CMYK : GC_RGB;
  if (jpeg_read_icc_profile(jpeg, &profile, &profile_size))
    gc_page_add(page, GC_BLOCK_PROFILE, NULL,
                g_bytes_new_with_free_func(profile, profile_size, free, profile));
  note_encoding(decoder);
  return TRUE;
}

static gboolean open_jpeg(GcDocument *document, GError **error) {
  Decoder *decoder = g_new0(Decoder, 1);
  GcPage *page = gc_document_add_page(document);

  document->state = decoder;
  document->free_state = decoder_free;
  decoder->jpeg.err = catch_errors(&decoder->errors);
  decoder->errors.doubt = &document->doubt;
  if (!gc_jpeg_read_segments(document, error))
    return FALSE;
  return read_header(document, page, error);
}

static JDIMENSION point_to_rows(const GcPage *page, JDIMENSION first, JSAMPROW *rows) {
  JDIMENSION count = MIN(ROWS_A_CALL, (JDIMENSION)page->height - first);

  for (JDIMENSION i = 0; i < count; i++)
    rows[i] = gc_page_row(page, (int)(first + i));
  return count;
}

static gboolean decode(GcDocument *document, GcPage *page, GError **error) {
  Decoder *decoder = document->state;
  struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
  JSAMPROW rows[ROWS_A_CALL];

  if (setjmp(decoder->errors.escape))
    return gc_fail_to_decode(error, decoder->errors.message);
  jpeg_start_decompress(jpeg);
  while (jpeg->output_scanline < jpeg->output_height)
    jpeg_read_scanlines(jpeg, rows, point_to_rows(page, jpeg->output_scanline, rows));
  jpeg_finish_decompress(jpeg);
  /* Photoshop stores 0 for full ink, and every reader has followed it. */
  if (page->model == GC_CMYK)
    for (guint8 *sample = page->pixels, *end = gc_page_row(page, page->height); sample < end;
         sample++)
      *sample = (guint8) ~*sample;
  return TRUE;
}

static void start_buffer(j_compress_ptr jpeg) {
  jpeg->dest->next_output_byte = ((Encoder *)jpeg->dest)->buffer;
  jpeg->dest->free_in_buffer = BUFFER_BYTES;
}

static void put_buffer(Encoder *encoder, size_t size) {
  gc_writer_put(encoder->writer, encoder->buffer + encoder->skip, size - encoder->skip);
  encoder->skip = 0;
}

static boolean empty_buffer(j_compress_ptr jpeg) {
  put_buffer((Encoder *)jpeg->dest, BUFFER_BYTES);
  start_buffer(jpeg);
  return TRUE;
}

static void end_buffer(j_compress_ptr jpeg) {
  put_buffer((Encoder *)jpeg->dest, BUFFER_BYTES - jpeg->dest->free_in_buffer);
}

static void encoder_free(gpointer data) {
  jpeg_destroy_compress(&((Encoder *)data)->jpeg);
  g_free(data);
}

static int coarseness(const JQUANT_TBL *table) {
  int sum = 0;

  for (int i = 0; i < DCTSIZE2; i++)
    sum += table->quantval[i];
  return sum;
}

static void choose_encoding(struct jpeg_compress_struct *jpeg, const GcWriter *writer) {
  const Decoder *source = writer->same_codec ? writer->source->state : NULL;
  gboolean subsampled = source && jpeg->num_components > 1;

  jpeg_set_quality(jpeg, gc_writer_quality(writer), TRUE);
  jpeg->write_JFIF_header = FALSE;
  jpeg->comp_info[0].h_samp_factor = subsampled ? source->across : 1;
  jpeg->comp_info[0].v_samp_factor = subsampled ? source->down : 1;
  if (!source || writer->delivery.quality || coarseness(&source->tables[0]) == 0 ||
      coarseness(&source->tables[0]) >= coarseness(jpeg->quant_tbl_ptrs[0]))
    return;
  for (int t = 0; t < 2; t++)
    for (int i = 0; i < DCTSIZE2; i++)
      jpeg->quant_tbl_ptrs[t]->quantval[i] = CLAMP(source->tables[t].quantval[i], 1, 255);
}

static gboolean compress(Encoder *encoder, const GcPage *page, GError **error) {
  struct jpeg_compress_struct *jpeg = &encoder->jpeg;
  JSAMPROW rows[ROWS_A_CALL];

  if (setjmp(encoder->errors.escape))
    return gc_fail_to_encode(error, encoder->errors.message);
  jpeg_create_compress(jpeg);
  jpeg->dest = &encoder->manager;
  jpeg->image_width = (JDIMENSION)page->width;
  jpeg->image_height = (JDIMENSION)page->height;
  jpeg->input_components = gc_page_colours(page);
  jpeg->in_color_space = page->model == GC_GREY ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(jpeg);
  choose_encoding(jpeg, encoder->writer);
  jpeg_start_compress(jpeg, TRUE);
  while (jpeg->next_scanline < jpeg->image_height)
    jpeg_write_scanlines(jpeg, rows, point_to_rows(page, jpeg->next_scanline, rows));
  jpeg_finish_compress(jpeg);
  return TRUE;
}

static gboolean encode(GcWriter *writer, const GcPage *page, GError **error) {
  Encoder *encoder = g_new0(Encoder, 1);
  guint64 index_at = 0;

  writer->state = encoder;
  writer->free_state = encoder_free;
  encoder->manager = (struct jpeg_destination_mgr){.init_destination = start_buffer,
                                                   .empty_output_buffer = empty_buffer,
                                                   .term_destination = end_buffer};
  encoder->jpeg.err = catch_errors(&encoder->errors);
  encoder->writer = writer;
  encoder->skip = 2;
  if (!gc_jpeg_write_segments(writer, page, &index_at, error) || !compress(encoder, page, error))
    return FALSE;
  gc_jpeg_correct_index(writer, page, index_at);
  return TRUE;
}

const GcCodec gc_jpeg_codec = {
    .recognise = recognise, .open = open_jpeg, .decode = decode, .encode = encode};
