#include "batch/codecs/jpeg/jpeg.h"
#include "batch/codecs/jpeg/library.h"

#include <glib/gi18n-lib.h>

static gboolean recognise(const GcDocument *document) {
  return gc_bytes_start_with(document->bytes, "\xff\xd8", 2);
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
    return gc_fail_unsupported(error, _("its colour model is not supported"));
  page->width = (int)jpeg->image_width;
  page->height = (int)jpeg->image_height;
  page->model = jpeg->num_components == 1 ? GC_GREY : jpeg->num_components == 4 ? GC_CMYK : GC_RGB;
  if (jpeg_read_icc_profile(jpeg, &profile, &profile_size))
    gc_page_add(page, GC_BLOCK_PROFILE, NULL,
                g_bytes_new_with_free_func(profile, profile_size, free, profile));
  return TRUE;
}

static gboolean skip_rows(GcJpegReader *reader) {
  struct jpeg_decompress_struct *jpeg = &reader->jpeg;

  if (setjmp(reader->errors.escape) || jpeg->arith_code || jpeg_has_multiple_scans(jpeg))
    return FALSE;
  jpeg->scale_denom = 8 * jpeg->scale_num;
  jpeg_start_decompress(jpeg);

  JSAMPARRAY row = jpeg->mem->alloc_sarray(
      (j_common_ptr)jpeg, JPOOL_IMAGE, jpeg->output_width * (JDIMENSION)jpeg->output_components, 1);

  while (jpeg->output_scanline < jpeg->output_height)
    jpeg_read_scanlines(jpeg, row, 1);
  return TRUE;
}

/* Some phones' panoramas lack the end marker. Such a picture is whole if all its rows decode. */
static gboolean find_end(const GcDocument *document, GcJpegOutline *outline, GError **error) {
  g_auto(GcJpegReader) reader = {.errors.lacks_end = TRUE};

  if (!gc_jpeg_reader_open(&reader, document->data, document->size) || !skip_rows(&reader))
    return gc_fail_cut_short(error);

  /* At the file's end, libjpeg reads a marker of its own. */
  const size_t read = (uintptr_t)reader.jpeg.src->next_input_byte - (uintptr_t)document->data;

  outline->end =
      read > document->size ? document->size : read - (reader.jpeg.unread_marker ? 2 : 0);
  return TRUE;
}

static gboolean open_jpeg(GcDocument *document, GError **error) {
  GcJpegReader *reader = document->state = g_new0(GcJpegReader, 1);
  GcPage *page = gc_document_add_page(document);

  document->free_state = reader_free;
  reader->errors.warning = &document->warning;
  if (!gc_jpeg_outline(document, &reader->outline, error))
    return FALSE;
  reader->errors.lacks_end = !reader->outline.end;
  if ((reader->errors.lacks_end && !find_end(document, &reader->outline, error)) ||
      !gc_jpeg_read_segments(document, &reader->outline, error))
    return FALSE;
  if (!gc_jpeg_reader_open(reader, document->data, reader->outline.end))
    return gc_fail_to_decode(error, reader->errors.message);
  document->copyable = TRUE;
  document->pixels_at = reader->outline.scan;
  document->pixels_end = reader->outline.end;
  return describe_page(reader, page, error);
}

/* A narrower @page is decoded at a reduced size. */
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
  if (!reader->errors.lacks_end)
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

static gboolean is_plain_scan(const struct jpeg_decompress_struct *jpeg) {
  for (int c = 0; c < jpeg->comps_in_scan; c++) {
    const jpeg_component_info *channel = jpeg->cur_comp_info[c];

    if (channel != jpeg->comp_info + c ||
        (c > 0 && channel->h_samp_factor * channel->v_samp_factor != 1))
      return FALSE;
  }
  return !jpeg->progressive_mode && !jpeg->arith_code &&
         jpeg->comps_in_scan == jpeg->num_components &&
         (jpeg->jpeg_color_space == JCS_GRAYSCALE || jpeg->jpeg_color_space == JCS_YCbCr) &&
         jpeg->Ss == 0 && jpeg->Se == DCTSIZE2 - 1 && jpeg->Ah == 0 && jpeg->Al == 0;
}

/* libjpeg checks the tables as it starts, and supplies the standard ones that a file may omit. */
static gboolean start(GcJpegReader *reader) {
  if (setjmp(reader->errors.escape))
    return FALSE;
  return jpeg_start_decompress(&reader->jpeg);
}

gboolean gc_jpeg_describe_input(const GcDocument *document, GcType type, GcJpegInput *input) {
  const GcJpegReader *own = document->state;
  const size_t end = own->outline.end;
  g_auto(GcJpegReader) reader = {0};
  const struct jpeg_decompress_struct *jpeg = &reader.jpeg;

  if (end > G_MAXINT || own->errors.lacks_end ||
      !gc_jpeg_reader_open(&reader, document->data, end) || !is_plain_scan(jpeg) || !start(&reader))
    return FALSE;

  /* An MCU of grey is one block, whatever the header says. */
  const gboolean grey = jpeg->num_components == 1;

  *input = (GcJpegInput){.shape = {(int)jpeg->image_width, (int)jpeg->image_height,
                                   jpeg->num_components, grey ? 1 : jpeg->max_h_samp_factor,
                                   grey ? 1 : jpeg->max_v_samp_factor},
                         .orientation = gc_document_page(document, 0)->orientation,
                         .type = type,
                         .restart_interval = (int)jpeg->restart_interval,
                         .scan_start = (int)(jpeg->src->next_input_byte - document->data),
                         .scan_end = (int)end - 2};
  for (int c = 0; c < jpeg->num_components; c++) {
    const jpeg_component_info *channel = jpeg->comp_info + c;

    input->tables[c] =
        gc_jpeg_copy_tables(channel->quant_table, jpeg->dc_huff_tbl_ptrs[channel->dc_tbl_no],
                            jpeg->ac_huff_tbl_ptrs[channel->ac_tbl_no]);
  }
  return gc_jpeg_input_is_valid(input);
}

const GcCodec gc_jpeg_codec = {.reduces = TRUE,
                               .on_card = TRUE,
                               .recognise = recognise,
                               .open = open_jpeg,
                               .decode = decode,
                               .encode = gc_jpeg_encode_page,
                               .copy = gc_jpeg_copy_page};
