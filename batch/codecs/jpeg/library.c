#include "batch/codecs/jpeg/library.h"

#include <jerror.h>

static void on_error(j_common_ptr jpeg) {
  GcJpegErrors *errors = (GcJpegErrors *)jpeg->err;

  errors->manager.format_message(jpeg, errors->message);
  longjmp(errors->escape, 1);
}

/* libjpeg only warns of most damage, and makes up the pixels. */
static void on_message(j_common_ptr jpeg, int level) {
  GcJpegErrors *errors = (GcJpegErrors *)jpeg->err;
  int code = errors->manager.msg_code;

  if (level >= 0 || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
      code == JWRN_NOT_SEQUENTIAL || (code == JWRN_JPEG_EOF && errors->lacks_end))
    return;
  /* Some cameras pad their files. */
  if ((code != JWRN_EXTRANEOUS_DATA && code != JWRN_BOGUS_ICC) || !errors->warning)
    on_error(jpeg);
  errors->manager.format_message(jpeg, errors->message);
  if (!*errors->warning)
    *errors->warning = g_strdup(errors->message);
}

struct jpeg_error_mgr *gc_jpeg_catch_errors(GcJpegErrors *errors) {
  jpeg_std_error(&errors->manager);
  errors->manager.error_exit = on_error;
  errors->manager.emit_message = on_message;
  return &errors->manager;
}

static void note_encoding(GcJpegReader *reader) {
  const jpeg_component_info *luma = reader->jpeg.comp_info;
  const jpeg_component_info *chroma = luma + (reader->jpeg.num_components > 1);
  const JQUANT_TBL *const *tables = (const JQUANT_TBL *const *)reader->jpeg.quant_tbl_ptrs;

  reader->h_subsampling = CLAMP(luma->h_samp_factor / MAX(chroma->h_samp_factor, 1), 1, 4);
  reader->v_subsampling = CLAMP(luma->v_samp_factor / MAX(chroma->v_samp_factor, 1), 1, 2);
  if (MAX(luma->quant_tbl_no, chroma->quant_tbl_no) < NUM_QUANT_TBLS &&
      tables[luma->quant_tbl_no] && tables[chroma->quant_tbl_no]) {
    reader->tables[0] = *tables[luma->quant_tbl_no];
    reader->tables[1] = *tables[chroma->quant_tbl_no];
  }
}

gboolean gc_jpeg_reader_open(GcJpegReader *reader, const guint8 *data, size_t size) {
  struct jpeg_decompress_struct *jpeg = &reader->jpeg;

  jpeg->err = gc_jpeg_catch_errors(&reader->errors);
  if (setjmp(reader->errors.escape))
    return FALSE;
  jpeg_create_decompress(jpeg);
  jpeg_mem_src(jpeg, data, size);
  jpeg_save_markers(jpeg, JPEG_APP0 + 2, 0xffff);
  jpeg_read_header(jpeg, TRUE);
  note_encoding(reader);
  return TRUE;
}

void gc_jpeg_reader_clear(GcJpegReader *reader) {
  jpeg_destroy_decompress(&reader->jpeg);
  g_clear_pointer(&reader->outline.segments, g_array_unref);
}

static GcHuffmanTable copy_codes(const JHUFF_TBL *table) {
  GcHuffmanTable copy;

  memcpy(copy.counts, table->bits + 1, sizeof copy.counts);
  memcpy(copy.symbols, table->huffval, sizeof copy.symbols);
  return copy;
}

GcJpegTables gc_jpeg_copy_tables(const JQUANT_TBL *steps, const JHUFF_TBL *dc,
                                 const JHUFF_TBL *ac) {
  GcJpegTables tables = {.dc = copy_codes(dc), .ac = copy_codes(ac)};

  memcpy(tables.steps, steps->quantval, sizeof tables.steps);
  return tables;
}

JDIMENSION gc_jpeg_point_to_rows(const GcPage *page, JDIMENSION first, JSAMPROW *rows) {
  JDIMENSION count = MIN(GC_JPEG_ROWS_A_CALL, (JDIMENSION)page->height - first);

  for (JDIMENSION i = 0; i < count; i++)
    rows[i] = gc_page_row(page, (int)(first + i));
  return count;
}
