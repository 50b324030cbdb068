/* A source for a background thread, over one that only the main thread may read.
 *
 * It fetches tiles from the main loop, a few at a time so that the dialog stays live, and keeps
 * them, so that moving a slider reads nothing again. */
#pragma once

#include "plugin/common/drawable.h"

typedef struct GcSnapshot GcSnapshot;

/* Takes @drawable over. Free the snapshot on the main thread, once no thread reads it. */
GcSnapshot *gc_snapshot_new(GcDrawable *drawable);
void gc_snapshot_free(GcSnapshot *snapshot);

/* For one thread at a time, and never the main one. */
GcSource *gc_snapshot_source(GcSnapshot *snapshot);

/* From now on, a read of a tile that is not yet here fails as cancelled. */
void gc_snapshot_abandon(GcSnapshot *snapshot);

/* FALSE once abandoned, or once the drawable has gone or changed in size or format. */
gboolean gc_snapshot_is_valid(GcSnapshot *snapshot);
