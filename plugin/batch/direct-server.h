/* The gimp-cuda-direct that does a GIMP's flat pages, so that both routes have the same rules. */
#pragma once

#include "batch/server/protocol.h"

/* @text must outlive the server. */
void gc_direct_server_set_recipe(const char *text);

/* Sends a "file" message, starting the server if need be. Returns its "result" or "declined", and
 * forwards its other messages to the batch. */
GcBatchMessage *gc_direct_server_ask(const GcBatchMessage *file, GError **error);
