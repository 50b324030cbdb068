/* For a front end that starts and ends its workers itself, and chooses their cards. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* NVIDIA's variable for choosing cards. Clients that differ in it have a worker each. */
#define GC_ENV_CARDS "CUDA_VISIBLE_DEVICES"

/* Whether the process has a worker's name. */
gboolean gc_is_worker(GPid pid);

/* Starts the worker of @owner unless it is there, and waits for nothing. Any failure shows when an
 * engine connects. */
void gc_worker_start(const char *path, GPid owner);

G_END_DECLS
