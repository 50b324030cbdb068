/* A server's engine. The GPU starts while the first file is decoded, and is tried again for each
 * file after one on which it failed. */
#pragma once

#include "batch/server/notes.h"
#include "engine/engine.h"

G_BEGIN_DECLS

/* For the batch itself: starts its servers' worker, unless the settings say the CPU. */
void gc_server_engine_start_worker(void);

/* Reads the settings, and says "hello" to the batch. @program is the plug-in's, or NULL. */
void gc_server_send_hello(const char *program);

/* A filter may take hours, so its progress keeps the batch from timing out. */
extern const GcProgress gc_server_progress;

/* Before a file: the batch's work on all files would take about @seconds without a card. If a card
 * would take longer than that to start, and none is asked for by name, this file does without. */
void gc_server_engine_choose(double seconds);

/* The first call starts the back end, without waiting for it. */
void gc_server_engine_start(void);

/* The first call waits for the back end, and tells the batch which it is. */
GcEngine *gc_server_engine(void);

/* NULL if that engine has a card. */
const char *gc_server_engine_why_no_card(void);

/* Call after each file, to note a fall-back to the CPU. */
void gc_server_engine_note_fallback(GcNotes *notes);

G_END_DECLS
