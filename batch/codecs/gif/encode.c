/* Writes GIF through giflib. A frame holds only the pixels that change, so what stands still keeps
 * the very colour that it was first given. Whether a frame must be cleared shows in the next one,
 * so each is written a frame late. */
#include "batch/codecs/gif/gif.h"

#include <glib/gi18n-lib.h>

/* In a quantised frame, a pixel this near its colour is not redrawn: more gives smaller files and
 * larger errors. */
enum { NEAR_LEVELS = 2 };

typedef struct {
  GcRect rect;
  GcGifPalette palette;
  guint8 *indices; /* NULL before the first frame */
  int delay_ms;
} Frame;

typedef struct {
  GifFileType *gif;
  int width, height;
  gboolean alpha;
  Frame waiting;
  /* Each pixel's colour in the page and on the screen, for the last frame and the first. */
  GcGifColour *wanted, *shown, *first_wanted, *first_shown;
} Encoder;

static void encoder_free(gpointer data) {
  Encoder *encoder = data;

  if (encoder->gif)
    EGifCloseFile(encoder->gif, NULL);
  g_free(encoder->waiting.indices);
  g_free(encoder->wanted);
  g_free(encoder->shown);
  g_free(encoder->first_wanted);
  g_free(encoder->first_shown);
  g_free(encoder);
}

static int write_bytes(GifFileType *gif, const GifByteType *data, int size) {
  gc_writer_put(gif->UserData, data, (size_t)size);
  return size;
}

static void put_comment(GcWriter *writer, GBytes *comment) {
  g_autofree char *text = gc_bytes_to_text(comment);
  const size_t length = strlen(text);

  if (length == 0)
    return;
  gc_writer_put(writer, (const guint8[]){'!', COMMENT_EXT_FUNC_CODE}, 2);
  for (size_t at = 0; at < length; at += G_MAXUINT8) {
    const guint8 count = (guint8)MIN(length - at, G_MAXUINT8);

    gc_writer_put(writer, &count, 1);
    gc_writer_put(writer, text + at, count);
  }
  gc_writer_put(writer, "", 1);
}

/* XMP lies bare, before a ladder of lengths that leads any reader to its end. */
static void put_xmp(GcWriter *writer, GBytes *packet) {
  g_autofree char *text = gc_bytes_to_text(packet);
  guint8 ladder[G_MAXUINT8 + 3] = {1};

  for (int i = 0; i <= G_MAXUINT8; i++)
    ladder[i + 1] = (guint8)(G_MAXUINT8 - i);
  gc_writer_put(writer, "!\xff" GC_GIF_XMP_APPLICATION, 2 + strlen(GC_GIF_XMP_APPLICATION));
  gc_writer_put(writer, text, strlen(text));
  gc_writer_put(writer, ladder, sizeof ladder);
}

void gc_gif_put_extensions(GcWriter *writer, const GcPage *page) {
  for (guint i = 0; i < page->blocks->len; i++) {
    const GcBlock *block = page->blocks->pdata[i];

    if (block->stored && block->id != GC_TRAILER_ID) {
      gc_writer_put(writer, (const guint8[]){'!', (guint8)block->id}, 2);
      gc_writer_put_bytes(writer, block->stored);
    } else if (block->kind == GC_BLOCK_COMMENT) {
      put_comment(writer, block->data);
    } else if (block->kind == GC_BLOCK_XMP) {
      put_xmp(writer, block->data);
    }
  }
}

static gboolean start_file(GcWriter *writer, const GcPage *page) {
  const GcDocument *source = writer->source;
  Encoder *encoder = writer->state = g_new(Encoder, 1);
  GifFileType *gif = EGifOpen(writer, write_bytes, NULL);
  guint8 loop[GC_GIF_LOOP_BYTES] = {1};

  *encoder = (Encoder){.gif = gif, .width = page->width, .height = page->height};
  writer->free_state = encoder_free;
  if (!gif)
    return FALSE;
  EGifSetGifVersion(gif, true);
  EGifPutScreenDesc(gif, page->width, page->height, 8, 0, NULL);
  if (source->animated && source->plays != 1) {
    gc_pack(loop + 1, 2, FALSE, (guint64)CLAMP(source->plays - 1, 0, G_MAXUINT16));
    EGifPutExtensionLeader(gif, APPLICATION_EXT_FUNC_CODE);
    EGifPutExtensionBlock(gif, (int)strlen(GC_GIF_LOOP_APPLICATION), GC_GIF_LOOP_APPLICATION);
    EGifPutExtensionBlock(gif, sizeof loop, loop);
    EGifPutExtensionTrailer(gif);
  }
  gc_gif_put_extensions(writer, page);
  return TRUE;
}

static int find_clear(const GcGifPalette *palette) {
  for (int i = 0; i < palette->count; i++)
    if (palette->entries[i] & GC_GIF_CLEAR)
      return i;
  return NO_TRANSPARENT_COLOR;
}

static gboolean put_frame(const Encoder *encoder, Frame *frame, int disposal) {
  GcGifPalette *palette = &frame->palette;

  /* Readers clear a frame to transparent only if it has a transparent index. */
  if (encoder->alpha && find_clear(palette) < 0 && palette->count < GC_GIF_PALETTE)
    palette->entries[palette->count++] = GC_GIF_CLEAR;

  GraphicsControlBlock control = {
      .DisposalMode = disposal,
      .DelayTime = MIN(frame->delay_ms, G_MAXUINT16 * GC_GIF_MS_PER_TICK - GC_GIF_MS_PER_TICK) /
                       GC_GIF_MS_PER_TICK +
                   (frame->delay_ms % GC_GIF_MS_PER_TICK >= GC_GIF_MS_PER_TICK / 2),
      .TransparentColor = find_clear(palette)};
  GifColorType colours[GC_GIF_PALETTE] = {{0}};
  const int bits = GifBitSize(palette->count);
  GifByteType extension[4];

  for (int i = 0; i < palette->count; i++)
    colours[i] = (GifColorType){(guint8)(palette->entries[i] >> 16),
                                (guint8)(palette->entries[i] >> 8), (guint8)palette->entries[i]};
  EGifPutExtension(encoder->gif, GRAPHICS_EXT_FUNC_CODE,
                   (int)EGifGCBToExtension(&control, extension), extension);
  if (!EGifPutImageDesc(
          encoder->gif, frame->rect.x, frame->rect.y, frame->rect.w, frame->rect.h, false,
          &(ColorMapObject){.ColorCount = 1 << bits, .BitsPerPixel = bits, .Colors = colours}))
    return FALSE;
  for (size_t y = 0; y < (size_t)frame->rect.h; y++)
    if (!EGifPutLine(encoder->gif, frame->indices + y * (size_t)frame->rect.w, frame->rect.w))
      return FALSE;
  return TRUE;
}

static size_t count_pixels(const Encoder *encoder) {
  return (size_t)encoder->width * (size_t)encoder->height;
}

/* Quantising is a loss if the source is a GIF whose frames add up to over 256 colours. */
static gboolean index_frame(GcWriter *writer, const GcGifColour *pixels, Frame *frame) {
  const size_t count = (size_t)frame->rect.w * (size_t)frame->rect.h;

  g_free(frame->indices);
  frame->indices = g_malloc(count);
  frame->palette.count = 0;
  if (gc_gif_index_exactly(pixels, count, &frame->palette, frame->indices))
    return TRUE;
  gc_note(writer->notes,
          writer->same_codec && !writer->source->lossless ? GC_NOTE_LOSS : GC_NOTE_CHANGE,
          _("reduced to %d colours for %s"), GC_GIF_PALETTE, "GIF");
  return gc_gif_quantise(pixels, frame->rect.w, frame->rect.h, &frame->palette, frame->indices);
}

static gboolean uncovers(const Encoder *encoder, const GcGifColour *wanted) {
  for (size_t i = 0; i < count_pixels(encoder); i++)
    if (wanted[i] == GC_GIF_CLEAR && encoder->shown[i] != GC_GIF_CLEAR)
      return TRUE;
  return FALSE;
}

/* Only a frame that is cleared, and covers the screen, can make a pixel transparent again. */
static gboolean put_waiting(GcWriter *writer, const GcGifColour *next) {
  Encoder *encoder = writer->state;
  Frame *frame = &encoder->waiting;

  if (!encoder->shown || !uncovers(encoder, next))
    return put_frame(encoder, frame, DISPOSE_DO_NOT);
  frame->rect = (GcRect){0, 0, encoder->width, encoder->height};
  if (!index_frame(writer, encoder->shown, frame) || !put_frame(encoder, frame, DISPOSE_BACKGROUND))
    return FALSE;
  for (size_t i = 0; i < count_pixels(encoder); i++)
    encoder->wanted[i] = encoder->shown[i] = GC_GIF_CLEAR;
  return TRUE;
}

static gboolean is_near(GcGifColour a, GcGifColour b) {
  for (int shift = 0; shift < 24; shift += 8)
    if (abs((int)(a >> shift & 0xff) - (int)(b >> shift & 0xff)) > NEAR_LEVELS)
      return FALSE;
  return (a & GC_GIF_CLEAR) == (b & GC_GIF_CLEAR);
}

/* GC_GIF_CLEAR leaves the pixel @i as it is. A background that reappears gets its colour of the
 * first frame. */
static GcGifColour choose_colour(const Encoder *encoder, const GcGifColour *wanted, size_t i,
                                 gboolean exact) {
  if (wanted[i] == encoder->wanted[i] || wanted[i] == encoder->shown[i])
    return GC_GIF_CLEAR;
  if (wanted[i] == encoder->first_wanted[i])
    return encoder->first_shown[i];
  return !exact && is_near(wanted[i], encoder->shown[i]) ? GC_GIF_CLEAR : wanted[i];
}

static GcRect find_changes(const Encoder *encoder, const GcGifColour *wanted, gboolean exact) {
  int left = encoder->width, right = 0, top = encoder->height, bottom = 0;

  for (int y = 0; y < encoder->height; y++)
    for (int x = 0; x < encoder->width; x++)
      if (choose_colour(encoder, wanted, (size_t)y * (size_t)encoder->width + (size_t)x, exact) !=
          GC_GIF_CLEAR) {
        left = MIN(left, x);
        right = MAX(right, x + 1);
        top = MIN(top, y);
        bottom = y + 1;
      }
  return bottom > 0 ? (GcRect){left, top, right - left, bottom - top} : (GcRect){0, 0, 1, 1};
}

/* The index in the page of the pixel @i of @rect. */
static size_t locate(const Encoder *encoder, GcRect rect, size_t i) {
  return ((size_t)rect.y + i / (size_t)rect.w) * (size_t)encoder->width + (size_t)rect.x +
         i % (size_t)rect.w;
}

/* If the palette has no entry left for unchanged pixels, the whole rectangle is drawn. */
static gboolean prepare_changes(GcWriter *writer, const GcGifColour *wanted) {
  Encoder *encoder = writer->state;
  Frame *frame = &encoder->waiting;
  const gboolean exact =
      gc_gif_index_exactly(wanted, count_pixels(encoder), &(GcGifPalette){0}, NULL);

  frame->rect = find_changes(encoder, wanted, exact);

  const size_t count = (size_t)frame->rect.w * (size_t)frame->rect.h;
  g_autofree GcGifColour *drawn = g_new(GcGifColour, count);

  for (size_t i = 0; i < count; i++)
    drawn[i] = choose_colour(encoder, wanted, locate(encoder, frame->rect, i), exact);
  if (exact && !gc_gif_index_exactly(drawn, count, &(GcGifPalette){0}, NULL))
    for (size_t i = 0; i < count; i++)
      drawn[i] = wanted[locate(encoder, frame->rect, i)];
  if (!index_frame(writer, drawn, frame))
    return FALSE;
  for (size_t i = 0; i < count; i++)
    if (drawn[i] != GC_GIF_CLEAR)
      encoder->shown[locate(encoder, frame->rect, i)] = frame->palette.entries[frame->indices[i]];
  return TRUE;
}

static gboolean prepare_first(GcWriter *writer, const GcGifColour *wanted) {
  Encoder *encoder = writer->state;
  Frame *frame = &encoder->waiting;
  const size_t bytes = count_pixels(encoder) * sizeof *wanted;

  frame->rect = (GcRect){0, 0, encoder->width, encoder->height};
  if (!index_frame(writer, wanted, frame))
    return FALSE;
  encoder->shown = g_malloc(bytes);
  for (size_t i = 0; i < count_pixels(encoder); i++)
    encoder->shown[i] = frame->palette.entries[frame->indices[i]];
  encoder->first_shown = g_memdup2(encoder->shown, bytes);
  encoder->first_wanted = g_memdup2(wanted, bytes);
  return TRUE;
}

/* A still keeps its indices. Only one entry of its palette can be clear. */
static void prepare_indexed(Encoder *encoder, const GcPage *page) {
  Frame *frame = &encoder->waiting;
  size_t count = 0;
  const GcPaletteEntry *entries = gc_page_palette(page, &count);

  frame->rect = (GcRect){0, 0, page->width, page->height};
  frame->indices = g_memdup2(page->pixels, count_pixels(encoder));
  frame->palette.count = (int)MIN(count, GC_GIF_PALETTE);
  for (int i = 0; i < frame->palette.count; i++) {
    const guint16 *rgba = entries[i].rgba;

    frame->palette.entries[i] =
        (GcGifColour)(rgba[0] >> 8 << 16 | rgba[1] >> 8 << 8 | rgba[2] >> 8) |
        (rgba[3] > G_MAXINT16 ? 0 : GC_GIF_CLEAR);
  }

  const int clear = find_clear(&frame->palette);

  for (size_t i = 0; clear >= 0 && i < count_pixels(encoder); i++)
    if (frame->palette.entries[frame->indices[i]] & GC_GIF_CLEAR)
      frame->indices[i] = (guint8)clear;
}

static gboolean add_frame(GcWriter *writer, const GcPage *page) {
  Encoder *encoder = writer->state;
  g_autofree GcGifColour *wanted = gc_gif_colours(page);

  encoder->alpha |= page->alpha;
  if (encoder->shown && !put_waiting(writer, wanted))
    return FALSE;
  if (!(encoder->shown ? prepare_changes : prepare_first)(writer, wanted))
    return FALSE;
  g_free(encoder->wanted);
  encoder->wanted = g_steal_pointer(&wanted);
  encoder->waiting.delay_ms = page->delay_ms;
  return TRUE;
}

gboolean gc_gif_encode(GcWriter *writer, const GcPage *page, GError **error) {
  if (MAX(page->width, page->height) > G_MAXUINT16)
    return gc_fail_too_large(writer, G_MAXUINT16, error);
  if (!writer->state && !start_file(writer, page))
    return gc_fail_to_encode(error, "giflib");
  if (page->model == GC_INDEXED)
    prepare_indexed(writer->state, page);
  else if (!add_frame(writer, page))
    return gc_fail_to_encode(error, "giflib");
  return TRUE;
}

/* In a loop, the first frame follows the last. */
gboolean gc_gif_finish(GcWriter *writer, GError **error) {
  const Encoder *encoder = writer->state;
  const gboolean done = put_waiting(writer, encoder->first_wanted);

  gc_writer_clear(writer);
  return done || gc_fail_to_encode(error, "giflib");
}
