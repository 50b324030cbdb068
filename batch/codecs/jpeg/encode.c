#include "batch/codecs/jpeg/jpeg.h"
#include "batch/codecs/jpeg/library.h"
#include "batch/codecs/jpeg/mpf.h"

enum { BUFFER_BYTES = 1 << 18 };

typedef struct {
  struct jpeg_destination_mgr manager;
  struct jpeg_compress_struct jpeg;
  GcJpegErrors errors;
  GcWriter *writer;
  size_t skip; /* libjpeg's start marker comes after ours */
  JOCTET buffer[BUFFER_BYTES];
} Encoder;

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

static Encoder *encoder_new(GcWriter *writer) {
  Encoder *encoder = g_new0(Encoder, 1);

  encoder->manager = (struct jpeg_destination_mgr){.init_destination = start_buffer,
                                                   .empty_output_buffer = empty_buffer,
                                                   .term_destination = end_buffer};
  encoder->jpeg.err = gc_jpeg_catch_errors(&encoder->errors);
  encoder->writer = writer;
  encoder->skip = 2;
  return encoder;
}

static void encoder_free(Encoder *encoder) {
  jpeg_destroy_compress(&encoder->jpeg);
  g_free(encoder);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Encoder, encoder_free)

static int coarseness(const JQUANT_TBL *table) {
  int sum = 0;

  for (int i = 0; i < DCTSIZE2; i++)
    sum += table->quantval[i];
  return sum;
}

static void choose_encoding(struct jpeg_compress_struct *jpeg, const GcWriter *writer) {
  const GcJpegReader *source = gc_writer_source_state(writer);
  gboolean subsampled = source && jpeg->num_components > 1;

  jpeg_set_quality(jpeg, gc_writer_quality(writer), TRUE);
  jpeg->write_JFIF_header = FALSE;
  jpeg->comp_info[0].h_samp_factor = subsampled ? source->h_subsampling : 1;
  jpeg->comp_info[0].v_samp_factor = subsampled ? source->v_subsampling : 1;
  if (writer->output.subsampling && jpeg->num_components > 1) {
    jpeg->comp_info[0].h_samp_factor = writer->output.subsampling == 444 ? 1 : 2;
    jpeg->comp_info[0].v_samp_factor = writer->output.subsampling == 420 ? 2 : 1;
  }
  if (writer->output.progressive)
    jpeg_simple_progression(jpeg);
  if (!source || writer->output.quality || coarseness(&source->tables[0]) == 0 ||
      coarseness(&source->tables[0]) >= coarseness(jpeg->quant_tbl_ptrs[0]))
    return;
  for (int t = 0; t < 2; t++)
    for (int i = 0; i < DCTSIZE2; i++)
      jpeg->quant_tbl_ptrs[t]->quantval[i] = CLAMP(source->tables[t].quantval[i], 1, 255);
}

static void set_up(Encoder *encoder, const GcWriter *writer, int width, int height, int channels) {
  struct jpeg_compress_struct *jpeg = &encoder->jpeg;

  jpeg_create_compress(jpeg);
  jpeg->dest = &encoder->manager;
  jpeg->image_width = (JDIMENSION)width;
  jpeg->image_height = (JDIMENSION)height;
  jpeg->input_components = channels;
  jpeg->in_color_space = channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(jpeg);
  choose_encoding(jpeg, writer);
}

static gboolean compress(Encoder *encoder, const GcPage *page, GError **error) {
  struct jpeg_compress_struct *jpeg = &encoder->jpeg;
  GcWriter *writer = encoder->writer;
  JSAMPROW rows[GC_JPEG_ROWS_A_CALL];

  if (setjmp(encoder->errors.escape))
    return gc_fail_to_encode(error, encoder->errors.message);
  set_up(encoder, writer, page->width, page->height, gc_page_colours(page));
  jpeg_start_compress(jpeg, TRUE);
  if (writer->encoded) {
    /* libjpeg writes its headers when it is first given rows. */
    jpeg_write_scanlines(jpeg, rows, 0);
    end_buffer(jpeg);
    gc_writer_put_bytes(writer, writer->encoded);
    gc_writer_put(writer, (const guint8[]){0xff, GC_JPEG_EOI}, 2);
    return TRUE;
  }
  while (jpeg->next_scanline < jpeg->image_height)
    jpeg_write_scanlines(jpeg, rows, gc_jpeg_point_to_rows(page, jpeg->next_scanline, rows));
  jpeg_finish_compress(jpeg);
  return TRUE;
}

gboolean gc_jpeg_describe_output(const GcWriter *writer, int width, int height, int channels,
                                 GcJpegOutput *output) {
  g_autoptr(Encoder) encoder = encoder_new(NULL);
  const struct jpeg_compress_struct *jpeg = &encoder->jpeg;

  if (setjmp(encoder->errors.escape))
    return FALSE;
  set_up(encoder, writer, width, height, channels);
  output->shape = (GcJpegShape){width, height, channels, jpeg->comp_info->h_samp_factor,
                                jpeg->comp_info->v_samp_factor};
  for (int i = 0; i < 2; i++)
    output->tables[i] = gc_jpeg_copy_tables(jpeg->quant_tbl_ptrs[i], jpeg->dc_huff_tbl_ptrs[i],
                                            jpeg->ac_huff_tbl_ptrs[i]);
  return gc_jpeg_shape_is_valid(&output->shape);
}

gboolean gc_jpeg_encode_page(GcWriter *writer, const GcPage *page, GError **error) {
  g_autoptr(Encoder) encoder = encoder_new(writer);
  const guint64 index_at = gc_jpeg_write_segments(writer, page, TRUE);

  if (!compress(encoder, page, error))
    return FALSE;
  gc_mpf_patch(writer, page, index_at);
  return TRUE;
}

gboolean gc_jpeg_copy_page(GcWriter *writer, GError **error G_GNUC_UNUSED) {
  const GcJpegReader *source = writer->source->state;
  const GcPage *page = writer->planned->pdata[0];
  const J_COLOR_SPACE colours = source->jpeg.jpeg_color_space;
  const guint64 index_at =
      gc_jpeg_write_segments(writer, page, colours == JCS_YCbCr || colours == JCS_GRAYSCALE);

  gc_jpeg_copy_picture(writer, &source->outline, source->errors.lacks_end);
  gc_mpf_patch(writer, page, index_at);
  return TRUE;
}
