/* The engines that all operations in a process share, and what the user is told about them. Any
 * thread may call these. */
#pragma once

#include "engine/engine.h"

/* A file in the folder of the installed module, which is the plug-in's. */
char *gc_module_file(const char *name);

/* Reads the stored settings and the environment again, for the engines that are taken next. */
void gc_engines_read_settings(void);

/* The engine is the caller's until released. This never waits for a free engine, because reading a
 * buffer can make GEGL run another operation. */
GcEngine *gc_engines_acquire(void);
void gc_engines_release(GcEngine *engine);

gboolean gc_engines_use_cpu(void);

/* Renders on an engine of the pool. If the GPU keeps the caller waiting, the CPU takes over. */
gboolean gc_engines_render(GcRenderer *renderer, GcRect rect, GcSink *sink, GError **error);

void gc_show_message_once(const char *message);
