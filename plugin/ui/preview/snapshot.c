#include "plugin/ui/preview/snapshot.h"

#include "engine/base/error.h"
#include "plugin/ui/widgets/main-thread.h"

#include <glib/gi18n-lib.h>

/* Trades memory against fetching again. A cache that outgrows the limit is emptied. */
#define MAX_BYTES ((size_t)256 << 20)

/* About a megabyte of 8-bit pixels: a few milliseconds of the main thread's time. */
enum { TILES_PER_FETCH = 16 };

typedef struct {
  GHashTable *tiles; /* from a tile's number to GC_TILE rows of GC_TILE pixels */
  size_t pixel_bytes;
  GcRect bounds; /* all is zero outside */
  gboolean (*read)(GcSource *source, GcRect rect, void *pixels, size_t pitch, GError **error);
} Cache;

struct GcSnapshot {
  GcSource source; /* first, for the casts */
  GcDrawable *drawable;
  Cache pixels, mask;
  gboolean abandoned;
};

/* A run of tiles in a row. The reader waits while the main thread fills them in. */
typedef struct {
  GcSnapshot *snapshot;
  Cache *cache;
  int row, first, last;
} Fetch;

static gpointer tile_key(const GcSnapshot *snapshot, int column, int row) {
  return GINT_TO_POINTER(row * gc_div_up(snapshot->source.width, GC_TILE) + column);
}

static GcRect tile_rect(int column, int row) {
  return (GcRect){column * GC_TILE, row * GC_TILE, GC_TILE, GC_TILE};
}

static size_t tile_pitch(const Cache *cache) {
  return GC_TILE * cache->pixel_bytes;
}

static gboolean fetch_tiles(gpointer data, GError **error) {
  const Fetch *fetch = data;
  GcSnapshot *snapshot = fetch->snapshot;
  Cache *cache = fetch->cache;
  size_t pitch = tile_pitch(cache);

  if (!gc_snapshot_is_valid(snapshot))
    return gc_fail(error, GC_ERROR_CANCELLED, _("Cancelled"));
  if (g_hash_table_size(cache->tiles) * pitch * GC_TILE > MAX_BYTES)
    g_hash_table_remove_all(cache->tiles);
  for (int column = fetch->first; column <= fetch->last; column++) {
    GcRect whole = tile_rect(column, fetch->row), clip = gc_rect_intersect(whole, cache->bounds);
    g_autofree guint8 *tile = g_malloc0(pitch * GC_TILE);

    if (clip.w > 0 &&
        !cache->read(gc_drawable_source(snapshot->drawable), clip,
                     tile + gc_rect_offset(clip, whole, pitch, cache->pixel_bytes), pitch, error))
      return FALSE;
    g_hash_table_insert(cache->tiles, tile_key(snapshot, column, fetch->row),
                        g_steal_pointer(&tile));
  }
  return TRUE;
}

/* If the tile must be fetched, so are the missing ones after it, up to @last_column. */
static const guint8 *get_tile(GcSnapshot *snapshot, Cache *cache, int column, int row,
                              int last_column, GError **error) {
  if (!g_hash_table_contains(cache->tiles, tile_key(snapshot, column, row))) {
    Fetch fetch = {
        .snapshot = snapshot, .cache = cache, .row = row, .first = column, .last = column};

    while (fetch.last < MIN(last_column, column + TILES_PER_FETCH - 1) &&
           !g_hash_table_contains(cache->tiles, tile_key(snapshot, fetch.last + 1, row)))
      fetch.last++;
    if (!gc_call_on_main_thread(fetch_tiles, &fetch, error))
      return NULL;
  }
  return g_hash_table_lookup(cache->tiles, tile_key(snapshot, column, row));
}

static gboolean read_cache(GcSnapshot *snapshot, Cache *cache, GcRect rect, guint8 *to,
                           size_t pitch, GError **error) {
  int last_column = (rect.x + rect.w - 1) / GC_TILE, last_row = (rect.y + rect.h - 1) / GC_TILE;
  size_t bytes = cache->pixel_bytes;

  for (int row = rect.y / GC_TILE; row <= last_row; row++)
    for (int column = rect.x / GC_TILE; column <= last_column; column++) {
      const guint8 *tile = get_tile(snapshot, cache, column, row, last_column, error);
      GcRect whole = tile_rect(column, row), clip = gc_rect_intersect(whole, rect);

      if (!tile)
        return FALSE;
      gc_copy_rows(to + gc_rect_offset(clip, rect, pitch, bytes), pitch,
                   tile + gc_rect_offset(clip, whole, tile_pitch(cache), bytes), tile_pitch(cache),
                   (size_t)clip.w * bytes, clip.h);
    }
  return TRUE;
}

static gboolean read_pixels(GcSource *source, GcRect rect, void *pixels, size_t pitch,
                            GError **error) {
  GcSnapshot *snapshot = (GcSnapshot *)source;

  return read_cache(snapshot, &snapshot->pixels, rect, pixels, pitch, error);
}

static gboolean read_mask(GcSource *source, GcRect rect, void *pixels, size_t pitch,
                          GError **error) {
  GcSnapshot *snapshot = (GcSnapshot *)source;

  return read_cache(snapshot, &snapshot->mask, rect, pixels, pitch, error);
}

GcSnapshot *gc_snapshot_new(GcDrawable *drawable) {
  GcSnapshot *snapshot = g_new0(GcSnapshot, 1);
  const GcSource *real = gc_drawable_source(drawable);

  snapshot->source = (GcSource){.format = real->format,
                                .width = real->width,
                                .height = real->height,
                                .selection = real->selection,
                                .read = read_pixels,
                                .read_mask = real->read_mask ? read_mask : NULL};
  gc_source_changed(&snapshot->source);
  snapshot->drawable = drawable;
  snapshot->pixels =
      (Cache){g_hash_table_new_full(NULL, NULL, NULL, g_free), gc_pixel_bytes(&real->format),
              (GcRect){0, 0, real->width, real->height}, real->read};
  snapshot->mask = (Cache){g_hash_table_new_full(NULL, NULL, NULL, g_free), sizeof(float),
                           real->selection, real->read_mask};
  return snapshot;
}

void gc_snapshot_free(GcSnapshot *snapshot) {
  if (!snapshot)
    return;
  g_hash_table_unref(snapshot->pixels.tiles);
  g_hash_table_unref(snapshot->mask.tiles);
  gc_drawable_close(snapshot->drawable);
  g_free(snapshot);
}

GcSource *gc_snapshot_source(GcSnapshot *snapshot) {
  return &snapshot->source;
}

void gc_snapshot_abandon(GcSnapshot *snapshot) {
  snapshot->abandoned = TRUE;
}

gboolean gc_snapshot_is_valid(GcSnapshot *snapshot) {
  if (!snapshot->abandoned && !gc_drawable_exists(snapshot->drawable))
    snapshot->abandoned = TRUE;
  return !snapshot->abandoned;
}
