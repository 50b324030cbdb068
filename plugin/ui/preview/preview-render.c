#include "plugin/ui/preview/preview-render.h"

#include "engine/base/error.h"
#include "engine/base/pixel.h"

#include <glib/gi18n-lib.h>

/* A frame's pixel averages at most so many samples on each axis. This bounds the cost of a view
 * that is zoomed far out. */
enum { MAX_SAMPLES = 4 };

/* Pieces are cut to this width, so that no buffer grows with the layer. */
enum { PIECE_WIDTH = 32 * GC_TILE };

/* A rectangle of the layer, with its pixels. */
typedef struct {
  const GcFormat *format;
  GcRect rect;
  const guint8 *pixels;
  size_t pitch;
  /* For filtered pixels that GIMP will not take whole: packed rows of what they are merged into. */
  const guint8 *originals;
  const GcFormat *original_format;
  const float *mask;
  unsigned components;
} Piece;

typedef struct {
  GcSink sink; /* first, for the cast */
  GcSource *source;
  unsigned components;
  GcFrame *frame;
  GcFormat result;
} Merger;

void gc_frame_free(GcFrame *frame) {
  if (!frame)
    return;
  g_free(frame->rgba);
  g_free(frame);
}

static size_t count_pixels(int width, int height) {
  return (size_t)width * (size_t)height;
}

/* GIMP's "replace" mode at the opacity @strength, which works in linear light. */
static GcVec blend(const GcFormat *format, GcVec old, GcVec new, float strength) {
  /* GIMP 2.10 blends by sRGB's curve, whatever the profile. */
  const GcColorSpace space = GC_FOR_GIMP3 ? format->space : GC_SRGB;
  GcVec from = gc_to_space(&space, old, format->linear, true);
  GcVec to = gc_to_space(&space, new, format->linear, true);
  float alpha = from[3] + strength * (to[3] - from[3]);
  GcVec mixed = from + (to - from) * (alpha != 0 ? strength * to[3] / alpha : strength);
  double stored[4];

  mixed[3] = alpha;
  /* In 8-bit linear light, the layer's rounding is plain to see. */
  gc_store(format, stored, gc_to_space(&space, mixed, true, format->linear));
  return gc_load(format, stored);
}

/* @x and @y are counted from the piece's corner. */
static GcVec merged_pixel(const Piece *piece, int x, int y) {
  size_t bytes = gc_pixel_bytes(piece->format), i = count_pixels(piece->rect.w, y) + (size_t)x;
  GcVec new = gc_load(piece->format, piece->pixels + (size_t)y * piece->pitch + (size_t)x * bytes);

  if (!piece->originals)
    return new;

  GcVec old = gc_load(piece->original_format,
                      piece->originals + i * gc_pixel_bytes(piece->original_format));
  float strength = piece->mask ? piece->mask[i] : 1;

  if (strength <= 0)
    return old;
  if (strength < 1)
    new = blend(piece->format, old, new, strength);
  for (int c = 0; c < 4; c++)
    if (!(piece->components >> c & 1))
      new[c] = old[c];
  return new;
}

static GcVec shown_pixel(const Piece *piece, int x, int y) {
  GcVec p =
      gc_to_space(&piece->format->space, merged_pixel(piece, x, y), piece->format->linear, false);

  return gc_vec(gc_saturate(p[0]), gc_saturate(p[1]), gc_saturate(p[2]), gc_saturate(p[3]));
}

static GcVec mean_pixel(const Piece *piece, int left, int top, int shrink) {
  int stride = MAX(shrink / MAX_SAMPLES, 1), count = 0;
  GcVec sum = gc_splat(0);

  for (int y = top; y < MIN(top + shrink, piece->rect.h); y += stride)
    for (int x = left; x < MIN(left + shrink, piece->rect.w); x += stride, count++)
      sum += gc_premultiply(shown_pixel(piece, x, y));
  return sum[3] > 0 ? sum / gc_vec(sum[3], sum[3], sum[3], (float)count) : sum;
}

/* Pieces start on the tile grid or at the view's edge, so no frame pixel lies across two. */
static void paint(GcFrame *frame, const Piece *piece) {
  int shrink = frame->view.shrink;

  for (int y = 0; y < piece->rect.h; y += shrink) {
    size_t i = count_pixels(frame->width, (piece->rect.y + y - frame->view.area.y) / shrink) +
               (size_t)((piece->rect.x - frame->view.area.x) / shrink);

    for (int x = 0; x < piece->rect.w; x += shrink, i++) {
      GcVec p = shrink == 1 ? shown_pixel(piece, x, y) : mean_pixel(piece, x, y, shrink);

      for (int c = 0; c < 4; c++)
        gc_store_sample(GC_U8, frame->rgba, i * 4 + (size_t)c, p[c]);
    }
  }
}

/* Paints @rect from the layer, with @filtered merged into it if given. */
static gboolean paint_piece(const Merger *merger, GcRect rect, const guint8 *filtered, size_t pitch,
                            GError **error) {
  GcSource *source = merger->source;
  size_t count = count_pixels(rect.w, rect.h), bytes = gc_pixel_bytes(&source->format);
  gboolean masked = filtered && source->read_mask;
  gboolean whole = filtered && !masked && merger->components == GC_ALL_COMPONENTS;
  g_autofree guint8 *originals = whole ? NULL : g_malloc(count * bytes);
  g_autofree float *mask = masked ? g_new(float, count) : NULL;
  Piece piece = {&merger->result, rect, filtered,          pitch, originals,
                 &source->format, mask, merger->components};

  if (originals && !source->read(source, rect, originals, (size_t)rect.w * bytes, error))
    return FALSE;
  if (mask && !source->read_mask(source, rect, mask, (size_t)rect.w * sizeof(float), error))
    return FALSE;
  if (!filtered)
    piece = (Piece){&source->format, rect, originals, .pitch = (size_t)rect.w * bytes};
  paint(merger->frame, &piece);
  return TRUE;
}

static gboolean paint_rect(const Merger *merger, GcRect rect, const guint8 *filtered, size_t pitch,
                           const GcProgress *progress, GError **error) {
  size_t bytes = gc_pixel_bytes(&merger->result);

  for (int y = 0; y < rect.h; y += GC_TILE)
    for (int x = 0; x < rect.w; x += PIECE_WIDTH) {
      if (progress && !progress->report((double)y / rect.h, progress->data))
        return gc_fail(error, GC_ERROR_CANCELLED, _("Cancelled"));
      if (!paint_piece(
              merger,
              gc_rect_intersect(rect, (GcRect){rect.x + x, rect.y + y, PIECE_WIDTH, GC_TILE}),
              filtered ? filtered + (size_t)y * pitch + (size_t)x * bytes : NULL, pitch, error))
        return FALSE;
    }
  return TRUE;
}

GcFrame *gc_render_before(GcSource *source, GcViewport view, const GcProgress *progress,
                          GError **error) {
  g_autoptr(GcFrame) frame = g_new(GcFrame, 1);
  Merger merger = {.source = source, .frame = frame, .result = source->format};

  frame->view = view;
  frame->width = gc_div_up(view.area.w, view.shrink);
  frame->height = gc_div_up(view.area.h, view.shrink);
  frame->rgba = g_malloc_n(count_pixels(frame->width, frame->height), 4);
  return paint_rect(&merger, view.area, NULL, 0, progress, error) ? g_steal_pointer(&frame) : NULL;
}

static gboolean merge(GcSink *sink, GcRect rect, const void *pixels, size_t pitch, GError **error) {
  return paint_rect((const Merger *)sink, rect, pixels, pitch, NULL, error);
}

/* The area of @view that the selection touches, in whole pixels of the frame. */
static GcRect affected_area(GcViewport view, GcRect selection) {
  GcRect both = gc_rect_intersect(view.area, selection);
  int unit = view.shrink, x = both.x / unit * unit, y = both.y / unit * unit;

  if (both.w <= 0 || both.h <= 0)
    return (GcRect){0};
  return gc_rect_intersect(view.area, (GcRect){x, y, gc_div_up(both.x + both.w, unit) * unit - x,
                                               gc_div_up(both.y + both.h, unit) * unit - y});
}

GcFrame *gc_render_after(GcRenderer *renderer, GcSource *source, unsigned components,
                         const GcFrame *before, const GcProgress *progress, GError **error) {
  g_autoptr(GcFrame) frame = g_memdup2(before, sizeof *before);
  Merger merger = {{.write = merge}, source, components, frame, gc_renderer_format(renderer)};
  GcRect area = affected_area(before->view, source->selection);

  frame->rgba = g_memdup2(before->rgba, count_pixels(before->width, before->height) * 4);
  if (area.w > 0 && !gc_renderer_render(renderer, area, &merger.sink, progress, error))
    return NULL;
  return g_steal_pointer(&frame);
}
