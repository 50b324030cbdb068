/* Waiting for GIMP without sleeping.
 *
 * A tile takes up to two round trips through a pair of pipes, and waking a sleeping core for each
 * answer costs about as much as the answer. While the pipe from GIMP does not block, libgimp asks
 * again until the answer is there. That uses a core, so it is done only where several are idle. */
#pragma once

#include <glib.h>

/* Brackets a run of tile transfers. Returns what gc_pipe_end_burst() takes. */
gboolean gc_pipe_begin_burst(void);
void gc_pipe_end_burst(gboolean begun);

/* From now on this process always sleeps while it waits. */
void gc_pipe_never_spin(void);
