/* JPEG's pixels in, through libjpeg. */
#include "batch/codecs/jpeg/jpeg.h"
#include "batch/codecs/jpeg/library.h"
#include "batch/codecs/jpeg/segments.h"
#include "batch/codecs/vips.h"

#include <glib/gi18n-lib.h>

static gboolean recognise(const GcDocument *document) {
  return gc_vips_recognises("jpegload_source", document);
}

static void reader_free(gpointer data) {
  gc_jpeg_reader_clear(data);
  g_free(data);
}

static gboolean describe_page(GcJpegReader *reader, GcPage *page, GError **error) {
  struct jpeg_decompress_struct *jpeg = &reader->jpeg;
  JOCTET *profile = NULL;
  unsigned int profile_size = 0;

  if (setjmp(reader->errors.escape))
    return gc_fail_to_decode(error, reader->errors.message);
  if (jpeg->out_color_space == JCS_UNKNOWN)
    return gc_fail_to_decode(error, _("its kind of color is not supported"));
  page->width = (int)jpeg->image_width;
  page->height = (int)jpeg->image_height;
  page->model = jpeg->num_components == 1 ? GC_GREY : jpeg->num_components == 4 ? GC_CMYK : GC_RGB;
  if (jpeg_read_icc_profile(jpeg, &profile, &profile_size))
    gc_page_add(page, GC_BLOCK_PROFILE, NULL,
                g_bytes_new_with_free_func(profile, profile_size, free, profile));
  return TRUE;
}

static gboolean open_jpeg(GcDocument *document, GError **error) {
  GcJpegReader *reader = g_new0(GcJpegReader, 1);
  GcPage *page = gc_document_add_page(document);

  document->state = reader;
  document->free_state = reader_free;
  reader->errors.doubt = &document->doubt;
  if (!gc_jpeg_read_segments(document, &reader->end, error))
    return FALSE;
  if (!gc_jpeg_reader_open(reader, document->data, document->size))
    return gc_fail_to_decode(error, reader->errors.message);
  return describe_page(reader, page, error);
}

/* A narrower @page is decoded at a reduced size, and of one that is only lower, the top. */
static gboolean read_rows(GcJpegReader *reader, const GcPage *page) {
  struct jpeg_decompress_struct *jpeg = &reader->jpeg;
  JSAMPROW rows[GC_JPEG_ROWS_A_CALL];

  if (setjmp(reader->errors.escape))
    return FALSE;
  jpeg->scale_num = 1;
  jpeg->scale_denom = jpeg->image_width / (JDIMENSION)page->width;
  jpeg_start_decompress(jpeg);
  while (jpeg->output_scanline < (JDIMENSION)page->height)
    jpeg_read_scanlines(jpeg, rows, gc_jpeg_point_to_rows(page, jpeg->output_scanline, rows));
  if (jpeg->output_scanline == jpeg->output_height)
    jpeg_finish_decompress(jpeg);
  return TRUE;
}

static gboolean decode(GcDocument *document, GcPage *page, GError **error) {
  GcJpegReader *reader = document->state;

  if (!read_rows(reader, page))
    return gc_fail_to_decode(error, reader->errors.message);
  /* Photoshop stores 0 for full ink, and every reader has followed it. */
  if (page->model == GC_CMYK)
    for (guint8 *sample = page->pixels, *end = gc_page_row(page, page->height); sample < end;
         sample++)
      *sample = (guint8) ~*sample;
  return TRUE;
}

static gboolean copy_table(JHUFF_TBL *const *tables, int number, GcHuffmanTable *copy) {
  if (number >= NUM_HUFF_TBLS || !tables[number])
    return FALSE;
  memcpy(copy->counts, tables[number]->bits + 1, sizeof copy->counts);
  memcpy(copy->symbols, tables[number]->huffval, sizeof copy->symbols);
  return TRUE;
}

static gboolean describe_scan(const struct jpeg_decompress_struct *jpeg, GcJpegInput *input) {
  if (jpeg->progressive_mode || jpeg->arith_code || jpeg->comps_in_scan != jpeg->num_components ||
      (jpeg->jpeg_color_space != JCS_GRAYSCALE && jpeg->jpeg_color_space != JCS_YCbCr) ||
      jpeg->Ss != 0 || jpeg->Se != DCTSIZE2 - 1 || jpeg->Ah != 0 || jpeg->Al != 0)
    return FALSE;
  input->shape =
      (GcJpegShape){(int)jpeg->image_width, (int)jpeg->image_height, jpeg->num_components,
                    jpeg->comp_info->h_samp_factor, jpeg->comp_info->v_samp_factor};
  input->restart_interval = (int)jpeg->restart_interval;
  for (int c = 0; c < jpeg->num_components; c++) {
    const jpeg_component_info *channel = jpeg->cur_comp_info[c];

    if (channel != jpeg->comp_info + c ||
        (c > 0 && channel->h_samp_factor * channel->v_samp_factor != 1) ||
        !copy_table(jpeg->dc_huff_tbl_ptrs, channel->dc_tbl_no, &input->tables[c][0]) ||
        !copy_table(jpeg->ac_huff_tbl_ptrs, channel->ac_tbl_no, &input->tables[c][1]))
      return FALSE;
  }
  return TRUE;
}

gboolean gc_jpeg_describe_input(const GcDocument *document, GcJpegInput *input, GcPage *top) {
  size_t end = ((const GcJpegReader *)document->state)->end;
  g_auto(GcJpegReader) reader = {0};

  if (end > G_MAXINT || !gc_jpeg_reader_open(&reader, document->data, end))
    return FALSE;
  *input = (GcJpegInput){.orientation = gc_document_page(document, 0)->orientation,
                         .scan_start = (int)(reader.jpeg.src->next_input_byte - document->data),
                         .scan_end = (int)end - 2};
  return describe_scan(&reader.jpeg, input) && gc_jpeg_input_is_valid(input) &&
         read_rows(&reader, top);
}

const GcCodec gc_jpeg_codec = {
    .recognise = recognise, .open = open_jpeg, .decode = decode, .encode = gc_jpeg_encode_page};
