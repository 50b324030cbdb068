/* Writes a TIFF file: all the pixels, and then all the directories. So the planes of a stack lie
 * one after another, as ImageJ needs, and BigTIFF is chosen when the size is known. */
#include "batch/codecs/tiff/tiff.h"
#include "batch/metadata/exif.h"
#include "batch/picture/samples.h"

#include <glib/gi18n-lib.h>

/* The page that is being written. */
typedef struct {
  GcPage *page; /* without pixels */
  GcTiffLayout layout;
  GcIfd *ifd;
  TIFF *compressor;
  guint64 *offsets, *lengths; /* of each chunk */
  GcPage *held;               /* the rows so far of an unfinished row of chunks; may be NULL */
} Picture;

static void picture_clear(Picture *picture) {
  g_clear_pointer(&picture->compressor, TIFFCleanup);
  g_clear_pointer(&picture->page, gc_page_free);
  g_clear_pointer(&picture->held, gc_page_free);
  g_clear_pointer(&picture->offsets, g_free);
  g_clear_pointer(&picture->lengths, g_free);
}

typedef struct {
  GcWriter *writer;
  Picture picture;
  GPtrArray *directories;
  gboolean big_endian;
  gboolean passing;  /* libtiff is writing pixels, not a header or a directory of its own */
  guint64 at;        /* where libtiff believes that it is */
  GcTag *maker_note; /* waits to be put at its old offset */
} Sink;

static void sink_free(gpointer data) {
  picture_clear(&((Sink *)data)->picture);
  g_ptr_array_unref(((Sink *)data)->directories);
  g_free(data);
}

static tmsize_t write_bytes(thandle_t handle, void *data, tmsize_t size) {
  Sink *sink = handle;

  if (sink->passing)
    gc_writer_put(sink->writer, data, (size_t)size);
  sink->at += (guint64)size;
  return size;
}

static tmsize_t read_nothing(thandle_t handle G_GNUC_UNUSED, void *to G_GNUC_UNUSED,
                             tmsize_t size G_GNUC_UNUSED) {
  return 0;
}

static toff_t written(thandle_t handle) {
  return ((Sink *)handle)->at;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence) {
  return whence == SEEK_SET ? offset : written(handle);
}

static int close_nothing(thandle_t handle G_GNUC_UNUSED) {
  return 0;
}

static const GcTiffPage *source_page(const GcWriter *writer, const GcPage *page) {
  const GcTiffSource *source = gc_writer_source_state(writer);

  return source ? &g_array_index(source->pages, GcTiffPage, page->index) : NULL;
}

/* A TIFF of libtiff's own, of which only the compressed pixels reach our file. */
static TIFF *open_compressor(GcWriter *writer, const GcTiffLayout *layout, const GcPage *page) {
  TIFF *tiff =
      TIFFClientOpen("TIFF", ((Sink *)writer->state)->big_endian ? "w8b" : "w8l", writer->state,
                     read_nothing, write_bytes, seek, close_nothing, written, NULL, NULL);

  if (!tiff)
    return NULL;
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, page->width);
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, page->height);
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, layout->samples);
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, layout->bits);
  TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, gc_tiff_sample_format(page));
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, layout->photometric);
  TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, layout->planar ? 2 : 1);
  TIFFSetField(tiff, TIFFTAG_COMPRESSION, layout->compression);
  if (layout->predictor != PREDICTOR_NONE)
    TIFFSetField(tiff, TIFFTAG_PREDICTOR, layout->predictor);
  if (layout->tiled)
    TIFFSetField(tiff, TIFFTAG_TILEWIDTH, layout->chunk_width);
  TIFFSetField(tiff, layout->tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP,
               layout->chunk_height);
  return tiff;
}

/* Puts the maker note at its old offset, if @coming more bytes could pass it. */
static void put_maker_note(GcWriter *writer, guint64 coming) {
  Sink *sink = writer->state;
  GcTag *note = sink->maker_note;

  if (!note || note->offset < writer->size || note->offset - writer->size > coming)
    return;
  writer->size = note->offset;
  gc_writer_put_bytes(writer, note->value);
  note->placed = TRUE;
  sink->maker_note = NULL;
}

/* @rows lie from @top on, and hold whole chunks. */
static gboolean write_chunks(GcWriter *writer, const GcPage *rows, int top) {
  Sink *sink = writer->state;
  const Picture *picture = &sink->picture;
  const GcTiffLayout *layout = &picture->layout;
  const GcTiffRange range = gc_tiff_find_chunks(layout, picture->page, top, rows->height);
  g_autofree guint8 *data = g_malloc(gc_tiff_chunk(layout, picture->page, 0).bytes);

  for (guint32 i = range.first; i < range.end; i++) {
    GcTiffChunk chunk = gc_tiff_chunk(layout, picture->page, i);

    chunk.y -= top;
    gc_tiff_pack(layout, &chunk, data, rows);
    put_maker_note(writer, 2 * chunk.bytes + 1024);
    picture->offsets[i] = writer->size;
    sink->passing = TRUE;

    tmsize_t done = (layout->tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(
        picture->compressor, i, data, (tmsize_t)chunk.bytes);

    sink->passing = FALSE;
    if (done < 0)
      return FALSE;
    picture->lengths[i] = writer->size - picture->offsets[i];
  }
  return TRUE;
}

/* Gathers @rows until each row of chunks is whole. */
static gboolean write_rows(GcWriter *writer, const GcPage *rows, int top) {
  Picture *picture = &((Sink *)writer->state)->picture;
  const int height = picture->page->height,
            each = (int)MIN(picture->layout.chunk_height, (guint32)height);
  const size_t row_bytes = gc_page_row_bytes(rows);

  if (rows->height == height)
    return write_chunks(writer, rows, 0);
  if (!picture->held) {
    picture->held = gc_page_copy(rows);
    picture->held->pixels = g_malloc_n((gsize)each, row_bytes);
  }
  for (int y = top; y < top + rows->height; y++) {
    memcpy(gc_page_row(picture->held, y % each), gc_page_row(rows, y - top), row_bytes);
    picture->held->height = y % each + 1;
    if ((picture->held->height == each || y + 1 == height) &&
        !write_chunks(writer, picture->held, y - y % each))
      return FALSE;
  }
  return TRUE;
}

/* Keeps the source's byte order, which private tags and maker notes may rely on. */
static void start_file(GcWriter *writer, const GcPage *page) {
  const GcTiffSource *source = gc_writer_source_state(writer);
  GBytes *exif = gc_page_data(page, GC_BLOCK_EXIF);
  Sink *sink = writer->state = g_new(Sink, 1);

  *sink = (Sink){.writer = writer,
                 .directories = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                 .big_endian =
                     source ? source->big_endian : exif && gc_bytes_start_with(exif, "MM", 2)};
  writer->free_state = sink_free;
  writer->size = GC_TIFF_HEADER_MAX;
}

/* Returns the page's directory, which lacks the layout of its pixels. */
static GcIfd *start_page(GcWriter *writer, const GcPage *page) {
  if (!writer->state)
    start_file(writer, page);

  Sink *sink = writer->state;
  GcIfd *ifd = gc_tiff_make_tags(page);
  GcTag *note = gc_exif_maker_note(ifd);

  g_ptr_array_add(sink->directories, ifd);
  if (note && !sink->maker_note) {
    note->offset = page->maker_note_at;
    sink->maker_note = note;
  }
  return ifd;
}

static guint count_chunks(const Picture *picture) {
  return gc_tiff_find_chunks(&picture->layout, picture->page, 0, picture->page->height).end;
}

static void start_picture(GcWriter *writer, const GcPage *rows, int height) {
  GcIfd *ifd = start_page(writer, rows);
  Sink *sink = writer->state;
  Picture *picture = &sink->picture;
  const GcTiffPage *source = source_page(writer, rows);
  GcPage *page = gc_page_copy(rows);

  page->height = height;
  *picture = (Picture){
      .page = page, .layout = gc_tiff_choose_layout(page, source, sink->big_endian), .ifd = ifd};
  gc_tiff_set_layout(ifd, &picture->layout, page, source);
  picture->compressor = open_compressor(writer, &picture->layout, page);
  picture->offsets = g_new(guint64, count_chunks(picture));
  picture->lengths = g_new(guint64, count_chunks(picture));
}

static void finish_picture(Picture *picture) {
  const gboolean tiled = picture->layout.tiled;

  gc_ifd_set_numbers(picture->ifd, tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS, TIFF_LONG8,
                     picture->offsets, count_chunks(picture));
  gc_ifd_set_numbers(picture->ifd, tiled ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS,
                     TIFF_LONG8, picture->lengths, count_chunks(picture));
  picture_clear(picture);
}

gboolean gc_tiff_encode_rows(GcWriter *writer, const GcPage *rows, int top, int height,
                             GError **error) {
  gc_tiff_reset_error();
  if (top == 0)
    start_picture(writer, rows, height);

  Picture *picture = &((Sink *)writer->state)->picture;

  /* Nothing reads the pixels after they are encoded. */
  if (picture->layout.photometric == PHOTOMETRIC_MINISWHITE)
    gc_samples_negate_grey(rows);
  if (!picture->compressor || !write_rows(writer, rows, top))
    return gc_fail_to_encode(error, gc_tiff_error());
  if (top + rows->height == height)
    finish_picture(picture);
  return TRUE;
}

gboolean gc_tiff_encode(GcWriter *writer, const GcPage *page, GError **error) {
  return gc_tiff_encode_rows(writer, page, 0, page->height, error);
}

static void narrow_offsets(GcIfd *ifd) {
  static const guint16 ids[] = {TIFFTAG_STRIPOFFSETS, TIFFTAG_STRIPBYTECOUNTS, TIFFTAG_TILEOFFSETS,
                                TIFFTAG_TILEBYTECOUNTS};

  for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
    const GcTag *tag = gc_ifd_find(ifd, ids[i]);

    if (!tag)
      continue;

    g_autofree guint64 *numbers = g_new(guint64, tag->count);

    for (guint64 j = 0; j < tag->count; j++)
      numbers[j] = gc_tag_number(tag, j);
    gc_ifd_set_numbers(ifd, ids[i], TIFF_LONG, numbers, (guint)tag->count);
  }
}

static GcIfdWriter make_directories(const GcWriter *writer, gboolean big_tiff) {
  const Sink *sink = writer->state;
  GcIfdWriter made = {.out = g_byte_array_new(),
                      .base = writer->size,
                      .big_endian = sink->big_endian,
                      .big_tiff = big_tiff};

  for (guint i = 0; i < sink->directories->len; i++) {
    if (!big_tiff)
      narrow_offsets(sink->directories->pdata[i]);
    gc_ifd_write(&made, sink->directories->pdata[i]);
  }
  return made;
}

gboolean gc_tiff_finish(GcWriter *writer, GError **error G_GNUC_UNUSED) {
  const GcTiffSource *source = gc_writer_source_state(writer);
  guint8 header[GC_TIFF_HEADER_MAX] = {0};

  put_maker_note(writer, G_MAXUINT64);

  GcIfdWriter made = make_directories(writer, TRUE);

  if (!(source && source->big_tiff) && writer->size + made.out->len <= G_MAXUINT32) {
    g_byte_array_unref(made.out);
    made = make_directories(writer, FALSE);
  }
  gc_writer_put(writer, made.out->data, made.out->len);
  gc_writer_patch(writer, 0, header, gc_ifd_write_header(&made, header));
  g_byte_array_unref(made.out);
  return TRUE;
}

static gboolean points_into_file(guint16 id) {
  return id == TIFFTAG_SUBIFD || id == TIFFTAG_FREEOFFSETS || id == TIFFTAG_FREEBYTECOUNTS ||
         (id >= TIFFTAG_JPEGPROC && id <= TIFFTAG_JPEGACTABLES);
}

static gboolean copy_page(GcWriter *writer, const GcPage *page, GError **error) {
  const GcTiffPage *source = source_page(writer, page);
  GcIfd *ifd = start_page(writer, page);
  const gboolean tiled = gc_ifd_find(source->ifd, TIFFTAG_TILEOFFSETS) != NULL;
  const GcTag *starts =
      gc_ifd_find(source->ifd, tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS);
  const GcTag *lengths =
      gc_ifd_find(source->ifd, tiled ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS);
  const guint count = starts && lengths ? (guint)starts->count : 0;
  g_autofree guint64 *offsets = g_new(guint64, count);

  if (count == 0)
    return gc_fail_to_decode(error, _("its data is damaged"));
  for (guint i = 0; i < source->ifd->len; i++) {
    const GcTag *tag = source->ifd->pdata[i];

    if (gc_tiff_is_layout(tag->id) && !points_into_file(tag->id))
      gc_ifd_set(ifd, tag);
  }
  for (guint i = 0; i < count; i++) {
    const guint64 start = gc_tag_number(starts, i) + source->shift,
                  length = gc_tag_number(lengths, i);

    if (!gc_document_holds(writer->source, start, length))
      return gc_fail_cut_short(error);
    put_maker_note(writer, length);
    offsets[i] = length > 0 ? writer->size : 0;
    gc_writer_put(writer, writer->source->data + start, length);
  }
  gc_ifd_set_numbers(ifd, starts->id, TIFF_LONG8, offsets, count);
  return TRUE;
}

gboolean gc_tiff_copy(GcWriter *writer, GError **error) {
  for (guint i = 0; i < writer->planned->len; i++)
    if (!copy_page(writer, writer->planned->pdata[i], error))
      return FALSE;
  return gc_tiff_finish(writer, error);
}
