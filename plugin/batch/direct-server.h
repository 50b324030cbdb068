/* The gimp-cuda-direct that does each file's flat pages for a batch's GIMP. So both routes have the
 * same rules. */
#pragma once

#include "batch/server/protocol.h"

G_BEGIN_DECLS

/* The batch's "recipe" message, which must outlive the server. */
void gc_direct_server_set_recipe(const char *text);

/* Sends a "file" message, and passes on to the batch what it says until it has a "result" or a
 * "return", which is returned. The server is started if none runs. */
GcBatchMessage *gc_direct_server_ask(const GcBatchMessage *file, GError **error);

G_END_DECLS
