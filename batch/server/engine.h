/* A server's engine. The GPU starts while the first file is decoded, and is tried again for each
 * file after one on which it failed. */
#pragma once

#include "batch/server/notes.h"
#include "engine/render/engine.h"

G_BEGIN_DECLS

gboolean gc_server_engine_init(GError **error);

/* Before a file is decoded. The first call starts the back end, without waiting for it. */
void gc_server_engine_warm(void);

/* The first call waits for the back end, and tells the batch which it is. */
GcEngine *gc_server_engine(void);

/* After a file: notes a fall back to the CPU. */
void gc_server_engine_review(GcNotes *notes);

G_END_DECLS
