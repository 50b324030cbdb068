#define GIMP_DISABLE_DEPRECATION_WARNINGS
#define GLIB_DISABLE_DEPRECATION_WARNINGS

#include "plugin/gimp2/tiles.h"

#include "engine/base/source.h"
#include "plugin/gimp2/pipe.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

struct GcTiles {
  GimpDrawable *drawable;
  int hold_from_y;
  size_t max_held_bytes, held_bytes;
  GPtrArray *held; /* tiles that we keep a reference to */
  int n_prefetched;
};

GcTiles *gc_tiles_new(gint32 drawable_id) {
  GcTiles *tiles = g_new0(GcTiles, 1);

  /* libgimp allocates and frees every tile. Left alone, malloc would give their pages back to the
   * system each time, and fault them in again. */
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  tiles->drawable = gimp_drawable_get(drawable_id);
  tiles->held = g_ptr_array_new();
  return tiles;
}

static size_t tile_bytes(const GimpTile *tile) {
  return (size_t)tile->ewidth * tile->eheight * tile->bpp;
}

static GcRect tile_rect(const GimpTile *tile) {
  int columns = (int)tile->drawable->ntile_cols, index = (int)tile->tile_num;

  return (GcRect){index % columns * GC_TILE, index / columns * GC_TILE, (int)tile->ewidth,
                  (int)tile->eheight};
}

static gboolean is_wanted(const GcTiles *tiles, const GimpTile *tile) {
  GcRect rect = tile_rect(tile);

  return rect.y + rect.h > tiles->hold_from_y;
}

static void release(GcTiles *tiles, guint index) {
  GimpTile *tile = g_ptr_array_remove_index_fast(tiles->held, index);

  tiles->held_bytes -= tile_bytes(tile);
  gimp_tile_unref(tile, FALSE);
}

void gc_tiles_free(GcTiles *tiles) {
  while (tiles->held->len)
    release(tiles, 0);
  g_ptr_array_unref(tiles->held);
  gimp_drawable_detach(tiles->drawable);
  g_free(tiles);
}

void gc_tiles_hold(GcTiles *tiles, int y, size_t bytes) {
  tiles->hold_from_y = y;
  tiles->max_held_bytes = bytes;
}

/* libgimp puts tiles on the heap, where a whole layer in small pages costs many page faults. */
static void grow_heap_in_huge_pages(void) {
  static char *advised;
  char *end = sbrk(0);

  if (!advised)
    mallopt(M_TOP_PAD, 32 << 20);
  else if (end > advised)
    madvise(advised, (size_t)(end - advised), MADV_HUGEPAGE);
  advised = end - (uintptr_t)end % (uintptr_t)getpagesize();
}

/* Keeps a tile that has just been fetched, if it is wanted and there is room. */
static gboolean keep(GcTiles *tiles, GimpTile *tile) {
  if (tile->ref_count > 1 || !is_wanted(tiles, tile) ||
      tiles->held_bytes + tile_bytes(tile) > tiles->max_held_bytes)
    return FALSE;
  g_ptr_array_add(tiles->held, tile);
  tiles->held_bytes += tile_bytes(tile);
  if (tiles->held_bytes > (size_t)3 << 20)
    grow_heap_in_huge_pages();
  return TRUE;
}

/* Tile number @i, in reading order, of those that @rect touches; NULL after the last. */
static GimpTile *nth_tile(GcTiles *tiles, gboolean shadow, GcRect rect, int i) {
  int left = rect.x / GC_TILE, columns = gc_div_up(rect.x + rect.w, GC_TILE) - left;
  int row = rect.y / GC_TILE + i / columns;

  if (row * GC_TILE >= rect.y + rect.h)
    return NULL;
  return gimp_drawable_get_tile(tiles->drawable, shadow, row, left + i % columns);
}

/* A tile's rows lie far apart in a band, which the processor cannot foresee, and the card has just
 * pushed them out of its cache. Asking for all at once saves waiting for each in turn. */
static void prefetch_rows(const char *first, size_t pitch, size_t bytes, int rows) {
  for (size_t y = 0; y < (size_t)rows; y++)
    for (size_t at = 0; at < bytes + 32; at += 64)
      __builtin_prefetch(first + y * pitch + at);
}

static void copy_out(const GimpTile *tile, GcRect rect, char *pixels, size_t pitch) {
  GcRect whole = tile_rect(tile), part = gc_rect_intersect(whole, rect);
  size_t tile_pitch = (size_t)tile->ewidth * tile->bpp, bytes = (size_t)part.w * tile->bpp;

  if (part.h == 0)
    return;
  pixels += gc_rect_offset(part, rect, pitch, tile->bpp);
  prefetch_rows(pixels, pitch, bytes, part.h);
  gc_copy_rows(pixels, pitch, tile->data + gc_rect_offset(part, whole, tile_pitch, tile->bpp),
               tile_pitch, bytes, part.h);
}

void gc_tiles_read(GcTiles *tiles, GcRect rect, void *pixels, size_t pitch) {
  gc_tiles_read_split(tiles, rect, pixels, pitch, rect.y + rect.h, NULL);
}

void gc_tiles_read_split(GcTiles *tiles, GcRect rect, void *pixels, size_t pitch, int split_y,
                         void *rest) {
  gboolean burst = gc_pipe_begin_burst();
  GimpTile *tile = NULL;

  for (int i = 0; (tile = nth_tile(tiles, FALSE, rect, i)); i++) {
    gimp_tile_ref(tile);
    copy_out(tile, (GcRect){rect.x, rect.y, rect.w, split_y - rect.y}, pixels, pitch);
    copy_out(tile, (GcRect){rect.x, split_y, rect.w, rect.y + rect.h - split_y}, rest, pitch);
    if (!keep(tiles, tile))
      gimp_tile_unref(tile, FALSE);
  }
  gc_pipe_end_burst(burst);
  for (guint i = tiles->held->len; i-- > 0;)
    if (!is_wanted(tiles, tiles->held->pdata[i]))
      release(tiles, i);
}

gboolean gc_tiles_prefetch(GcTiles *tiles, GcRect rect) {
  for (int i = 0; i < 8; i++) {
    GimpTile *tile = nth_tile(tiles, FALSE, rect, tiles->n_prefetched);

    if (!tile || tiles->held_bytes + tile_bytes(tile) > tiles->max_held_bytes)
      return FALSE;
    tiles->n_prefetched++;
    gimp_tile_ref(tile);
    if (!keep(tiles, tile))
      gimp_tile_unref(tile, FALSE);
  }
  return TRUE;
}

void gc_tiles_write(GcTiles *tiles, GcRect rect, const void *pixels, size_t pitch) {
  gboolean burst = gc_pipe_begin_burst();
  GimpTile *tile = NULL;

  for (int i = 0; (tile = nth_tile(tiles, TRUE, rect, i)); i++) {
    GcRect whole = tile_rect(tile), part = gc_rect_intersect(whole, rect);
    size_t tile_pitch = (size_t)tile->ewidth * tile->bpp;
    const char *from = (const char *)pixels + gc_rect_offset(part, rect, pitch, tile->bpp);

    prefetch_rows(from, pitch, (size_t)part.w * tile->bpp, part.h);
    /* Unlike gimp_tile_ref(), this does not fetch the tile first. */
    gimp_tile_ref_zero(tile);
    gc_copy_rows(tile->data + gc_rect_offset(part, whole, tile_pitch, tile->bpp), tile_pitch, from,
                 pitch, (size_t)part.w * tile->bpp, part.h);
    gimp_tile_unref(tile, TRUE);
  }
  gc_pipe_end_burst(burst);
}
