/* Animated PNG, which libpng does not read. Each frame's chunks are made into a file of their own,
 * and its picture is laid on the canvas. */
#include "batch/codecs/animation.h"
#include "batch/codecs/png/png.h"
#include "batch/picture/samples.h"
#include "engine/base/source.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <zlib.h>

/* fcTL has a number, a rectangle, a delay as a fraction, and disposal and blend modes. */
enum { CONTROL_BYTES = 26, RECT_AT = 4, DELAY_AT = 20, DISPOSAL_AT = 24, BLEND_AT = 25 };
enum { KEEP, CLEAR, RESTORE };

struct GcPngFrames {
  const GArray *chunks;
  GArray *controls; /* the index of each frame's first chunk */
  GcPage *canvas;   /* NULL until a frame is decoded */
};

static const GcPngChunk *chunk_at(const GcPngFrames *frames, guint index) {
  return &g_array_index(frames->chunks, GcPngChunk, index);
}

static GcRect rect_of(const GcPngChunk *control) {
  int numbers[4];

  for (size_t i = 0; i < 4; i++)
    numbers[i] = (int)MIN(gc_unpack(control->data + RECT_AT + 4 * i, 4, TRUE), G_MAXINT);
  return (GcRect){numbers[2], numbers[3], numbers[0], numbers[1]};
}

static gboolean is_valid(const GcPngChunk *control, const GcPage *page) {
  const GcRect rect = control->length == CONTROL_BYTES ? rect_of(control) : (GcRect){0};

  return rect.w > 0 && rect.h > 0 && rect.x <= page->width - rect.w &&
         rect.y <= page->height - rect.h;
}

static int delay_of(const GcPngChunk *control) {
  const guint64 per_second = gc_unpack(control->data + DELAY_AT + 2, 2, TRUE);

  return (int)round(1e3 * (double)gc_unpack(control->data + DELAY_AT, 2, TRUE) /
                    (double)(per_second ? per_second : 100));
}

/* The canvas is transparent before the first frame, and wherever one is cleared. */
static gboolean may_show_through(const GcPngFrames *frames, const GcPage *page) {
  for (guint i = 0; i < frames->controls->len; i++) {
    const GcPngChunk *control = chunk_at(frames, g_array_index(frames->controls, guint, i));
    const int disposal = control->data[DISPOSAL_AT];

    if (disposal == CLEAR || (i == 0 && (disposal == RESTORE || rect_of(control).w < page->width ||
                                         rect_of(control).h < page->height)))
      return TRUE;
  }
  return FALSE;
}

static void add_pages(GcDocument *document, const GcPngFrames *frames) {
  GcPage *first = gc_document_page(document, 0);

  first->alpha = gc_page_has_transparency(first) || may_show_through(frames, first);
  first->model = first->model == GC_INDEXED ? GC_RGB : first->model;
  first->bits = MAX(first->bits, 8);
  gc_page_remove(first, GC_BLOCK_PALETTE);
  document->animated = TRUE;
  for (guint i = 0; i < frames->controls->len; i++) {
    GcPage *page = i > 0 ? gc_document_add_like(document, first) : first;

    page->delay_ms = delay_of(chunk_at(frames, g_array_index(frames->controls, guint, i)));
  }
}

GcPngFrames *gc_png_frames_open(GcDocument *document, const GArray *chunks, GError **error) {
  g_autoptr(GArray) controls = g_array_new(FALSE, FALSE, sizeof(guint));
  guint64 announced = 0;
  gboolean valid = TRUE, has_more = FALSE, has_default_image = FALSE;

  for (guint i = 0; i < chunks->len; i++) {
    const GcPngChunk *chunk = &g_array_index(chunks, GcPngChunk, i);

    if (gc_png_chunk_is(chunk, "acTL") && chunk->length == 8) {
      announced = gc_unpack(chunk->data, 4, TRUE);
      document->plays = (int)MIN(gc_unpack(chunk->data + 4, 4, TRUE), G_MAXINT);
    } else if (gc_png_chunk_is(chunk, "fcTL")) {
      valid &= is_valid(chunk, gc_document_page(document, 0));
      g_array_append_val(controls, i);
    } else if (gc_png_chunk_is(chunk, "IDAT")) {
      has_default_image = controls->len == 0;
    } else if (gc_png_chunk_is(chunk, "fdAT")) {
      has_more = TRUE;
      valid &= chunk->length >= 4;
    }
  }
  if (!has_more && announced <= 1)
    return NULL;
  if (!valid || announced != controls->len || announced == 0) {
    gc_fail_to_decode(error, _("its data is damaged or cut short"));
    return NULL;
  }

  GcPngFrames *frames = g_new(GcPngFrames, 1);

  *frames = (GcPngFrames){.chunks = chunks, .controls = g_steal_pointer(&controls)};
  add_pages(document, frames);
  /* The picture for viewers that do not animate need not be a frame. */
  if (has_default_image)
    gc_page_add_empty(gc_document_page(document, 0), GC_BLOCK_ATTACHMENT, _("further pictures"));
  return frames;
}

void gc_png_frames_free(GcPngFrames *frames) {
  g_clear_pointer(&frames->canvas, gc_page_free);
  g_array_unref(frames->controls);
  g_free(frames);
}

static gboolean has_right_crc(const GcPngChunk *chunk) {
  return crc32(0, chunk->data - 4, (uInt)chunk->length + 4) ==
         gc_unpack(chunk->data + chunk->length, 4, TRUE);
}

/* Data with a wrong CRC is left out, so that libpng fails. */
static GByteArray *make_file(const GcPngFrames *frames, guint control) {
  GByteArray *file = g_byte_array_append(g_byte_array_new(), (const guint8 *)GC_PNG_SIGNATURE,
                                         GC_PNG_SIGNATURE_BYTES);
  guint8 header[GC_PNG_HEADER_BYTES] = {0};

  memcpy(header, chunk_at(frames, 0)->data, MIN(sizeof header, chunk_at(frames, 0)->length));
  memcpy(header, chunk_at(frames, control)->data + RECT_AT, 8);
  gc_png_append_chunk(file, "IHDR", -1, header, sizeof header);
  for (guint i = 1; !gc_png_chunk_is(chunk_at(frames, i), "IDAT IEND"); i++)
    if (gc_png_chunk_is(chunk_at(frames, i), "PLTE tRNS"))
      gc_png_append_chunk(file, chunk_at(frames, i)->name, -1, chunk_at(frames, i)->data,
                          chunk_at(frames, i)->length);
  for (guint i = control + 1; !gc_png_chunk_is(chunk_at(frames, i), "fcTL IEND"); i++) {
    const GcPngChunk *chunk = chunk_at(frames, i);
    const size_t number = gc_png_chunk_is(chunk, "fdAT") ? 4 : 0;

    if (gc_png_chunk_is(chunk, "IDAT fdAT") && has_right_crc(chunk))
      gc_png_append_chunk(file, "IDAT", -1, chunk->data + number, chunk->length - number);
  }
  gc_png_append_chunk(file, "IEND", -1, NULL, 0);
  return file;
}

/* Composites @frame over the canvas, into @frame. */
static void blend(const GcPage *frame, const GcPage *canvas, GcRect rect) {
  g_autofree double *over = gc_samples_new_row(frame), *row = gc_samples_new_row(canvas);
  const size_t colours = (size_t)gc_page_colours(frame), bands = colours + 1;

  for (int y = 0; y < rect.h; y++) {
    gc_samples_load(frame, y, over);
    gc_samples_load(canvas, rect.y + y, row);
    for (size_t x = 0; x < (size_t)rect.w; x++) {
      double *pixel = over + x * bands;
      const double *under = row + ((size_t)rect.x + x) * bands;
      const double rest = under[colours] * (1 - pixel[colours]), alpha = pixel[colours] + rest;

      for (size_t c = 0; c < colours && alpha > 0; c++)
        pixel[c] = (pixel[c] * pixel[colours] + under[c] * rest) / alpha;
      pixel[colours] = alpha;
    }
    gc_samples_store(frame, y, over);
  }
}

gboolean gc_png_frames_decode(GcPngFrames *frames, GcPage *page, GError **error) {
  const guint index = g_array_index(frames->controls, guint, page->index);
  const GcPngChunk *control = chunk_at(frames, index);
  const GcRect rect = rect_of(control);
  const size_t pitch = gc_page_row_bytes(page), bytes = pitch * (size_t)page->height;
  g_autoptr(GByteArray) file = make_file(frames, index);
  g_autoptr(GcPage) frame = gc_page_copy(page);

  frame->width = rect.w;
  frame->height = rect.h;

  g_autoptr(GcPngReader) reader = gc_png_reader_new(file->data, file->len);

  if (!gc_page_allocate(frame, error) || !gc_png_reader_read(reader, frame, error))
    return FALSE;
  if (!frames->canvas) {
    memset(page->pixels, 0, bytes);
    frames->canvas = gc_frame_copy(page);
  }
  if (page->alpha && control->data[BLEND_AT])
    blend(frame, frames->canvas, rect);
  memcpy(page->pixels, frames->canvas->pixels, bytes);
  gc_copy_rows(gc_page_pixel_at(page, rect.x, rect.y), pitch, frame->pixels,
               gc_page_row_bytes(frame), gc_page_row_bytes(frame), rect.h);
  if (control->data[DISPOSAL_AT] == CLEAR)
    memset(frame->pixels, 0, gc_page_row_bytes(frame) * (size_t)rect.h);
  if (control->data[DISPOSAL_AT] != RESTORE)
    gc_copy_rows(gc_page_pixel_at(frames->canvas, rect.x, rect.y), pitch, frame->pixels,
                 gc_page_row_bytes(frame), gc_page_row_bytes(frame), rect.h);
  return TRUE;
}

void gc_png_append_frame_control(GByteArray *file, gint64 number, GcRect rect, int delay_ms) {
  const int numbers[] = {rect.w, rect.h, rect.x, rect.y};
  const int unit_ms = delay_ms > G_MAXUINT16 ? 100 : 1;
  guint8 control[CONTROL_BYTES] = {0};

  gc_pack(control, 4, TRUE, (guint64)number);
  for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
    gc_pack(control + RECT_AT + 4 * i, 4, TRUE, (guint64)numbers[i]);
  gc_pack(control + DELAY_AT, 2, TRUE, (guint64)MIN(delay_ms / unit_ms, G_MAXUINT16));
  gc_pack(control + DELAY_AT + 2, 2, TRUE, (guint64)(1000 / unit_ms));
  gc_png_append_chunk(file, "fcTL", -1, control, sizeof control);
}
