/* Moves a drawable's tiles, in their own format, by the fastest route that libgimp offers: its tile
 * calls. GeglBuffer would add a copy each way, a cache, and the start-up of GEGL. */
#pragma once

#include "engine/base/geometry.h"

#include <libgimp/gimp.h>

typedef struct GcTiles GcTiles;

GcTiles *gc_tiles_new(gint32 drawable_id);
void gc_tiles_free(GcTiles *tiles);

/* These do what GcSource's read, read_split, hold and prefetch do. */
void gc_tiles_read(GcTiles *tiles, GcRect rect, void *pixels, size_t pitch);
void gc_tiles_read_split(GcTiles *tiles, GcRect rect, void *pixels, size_t pitch, int split_y,
                         void *rest);
void gc_tiles_hold(GcTiles *tiles, int y, size_t bytes);
gboolean gc_tiles_prefetch(GcTiles *tiles, GcRect rect);

/* Writes shadow tiles. The part of a tile that lies outside @rect becomes 0. */
void gc_tiles_write(GcTiles *tiles, GcRect rect, const void *pixels, size_t pitch);
