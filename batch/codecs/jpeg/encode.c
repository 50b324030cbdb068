#include "batch/codecs/jpeg/jpeg.h"
#include "batch/codecs/jpeg/library.h"
#include "batch/codecs/jpeg/mpf.h"

enum { BUFFER_BYTES = 1 << 18, EXAMPLE_SIDE = 16 };

typedef struct {
  struct jpeg_destination_mgr manager;
  struct jpeg_compress_struct jpeg;
  GcJpegErrors errors;
  GcWriter *writer; /* without one, the file must fit the buffer */
  size_t skip;      /* libjpeg's start marker comes after ours */
  JOCTET buffer[BUFFER_BYTES];
} Encoder;

static void start_buffer(j_compress_ptr jpeg) {
  jpeg->dest->next_output_byte = ((Encoder *)jpeg->dest)->buffer;
  jpeg->dest->free_in_buffer = BUFFER_BYTES;
}

static void put_buffer(Encoder *encoder, size_t size) {
  if (encoder->writer)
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
  if (!source || writer->output.quality || coarseness(&source->tables[0]) == 0 ||
      coarseness(&source->tables[0]) >= coarseness(jpeg->quant_tbl_ptrs[0]))
    return;
  for (int t = 0; t < 2; t++)
    for (int i = 0; i < DCTSIZE2; i++)
      jpeg->quant_tbl_ptrs[t]->quantval[i] = CLAMP(source->tables[t].quantval[i], 1, 255);
}

static gboolean compress(Encoder *encoder, const GcWriter *writer, const GcPage *page,
                         GError **error) {
  struct jpeg_compress_struct *jpeg = &encoder->jpeg;
  JSAMPROW rows[GC_JPEG_ROWS_A_CALL];

  if (setjmp(encoder->errors.escape))
    return gc_fail_to_encode(error, encoder->errors.message);
  jpeg_create_compress(jpeg);
  jpeg->dest = &encoder->manager;
  jpeg->image_width = (JDIMENSION)page->width;
  jpeg->image_height = (JDIMENSION)page->height;
  jpeg->input_components = gc_page_colours(page);
  jpeg->in_color_space = page->model == GC_GREY ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(jpeg);
  choose_encoding(jpeg, writer);
  jpeg_start_compress(jpeg, TRUE);
  while (jpeg->next_scanline < jpeg->image_height)
    jpeg_write_scanlines(jpeg, rows, gc_jpeg_point_to_rows(page, jpeg->next_scanline, rows));
  jpeg_finish_compress(jpeg);
  return TRUE;
}

GcJpegOutput gc_jpeg_describe_output(const GcWriter *writer, const GcPage *page) {
  guint8 black[EXAMPLE_SIDE * EXAMPLE_SIDE * 3] = {0};
  const GcPage small = {.width = EXAMPLE_SIDE,
                        .height = EXAMPLE_SIDE,
                        .bits = 8,
                        .model = page->model,
                        .pixels = black};
  g_autoptr(Encoder) encoder = encoder_new(NULL);

  if (!compress(encoder, writer, &small, NULL))
    return (GcJpegOutput){0};
  return (GcJpegOutput){
      encoder->jpeg.comp_info->h_samp_factor, encoder->jpeg.comp_info->v_samp_factor,
      g_bytes_new(encoder->buffer, BUFFER_BYTES - encoder->manager.free_in_buffer)};
}

gboolean gc_jpeg_is_encoded_like(GBytes *file, GBytes *model) {
  g_auto(GcJpegReader) a = {0};
  g_auto(GcJpegReader) b = {0};

  return gc_jpeg_reader_open(&a, g_bytes_get_data(file, NULL), g_bytes_get_size(file)) &&
         gc_jpeg_reader_open(&b, g_bytes_get_data(model, NULL), g_bytes_get_size(model)) &&
         a.jpeg.jpeg_color_space == b.jpeg.jpeg_color_space && a.h_subsampling == b.h_subsampling &&
         a.v_subsampling == b.v_subsampling &&
         memcmp(a.tables[0].quantval, b.tables[0].quantval, sizeof a.tables->quantval) == 0 &&
         memcmp(a.tables[1].quantval, b.tables[1].quantval, sizeof a.tables->quantval) == 0;
}

gboolean gc_jpeg_encode_page(GcWriter *writer, const GcPage *page, GError **error) {
  g_autoptr(Encoder) encoder = encoder_new(writer);
  const guint64 index_at = gc_jpeg_write_segments(writer, page, TRUE);

  if (writer->encoded)
    gc_jpeg_write_picture(writer, writer->encoded);
  else if (!compress(encoder, writer, page, error))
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
