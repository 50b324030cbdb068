/* A server's engine. The GPU starts while the first file is decoded, and is tried again for each
 * file after one on which it failed. */
#pragma once

#include "batch/server/notes.h"
#include "engine/engine.h"

G_BEGIN_DECLS

/* Reads the settings, and says "hello" to the batch. @program is the plug-in's, or NULL. */
void gc_server_send_hello(const char *program);

/* A filter may take hours, so its progress keeps the batch from timing out. */
extern const GcProgress gc_server_progress;

/* The first call starts the back end, without waiting for it. */
void gc_server_engine_start(void);

/* The first call waits for the back end, and tells the batch which it is. */
GcEngine *gc_server_engine(void);

/* Call after each file, to note a fall-back to the CPU. */
void gc_server_engine_note_fallback(GcNotes *notes);

G_END_DECLS
