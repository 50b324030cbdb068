/* For a front end that chooses the cards of its workers, or waits for them to end. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* NVIDIA's variable for choosing cards. Clients that differ in it have a worker each. */
#define GC_ENV_CARDS "CUDA_VISIBLE_DEVICES"

/* Whether the process has a worker's name. */
gboolean gc_is_worker(GPid pid);

G_END_DECLS
