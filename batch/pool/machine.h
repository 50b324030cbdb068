/* What this process may use of the machine, within the limits of a container or a Slurm job. */
#pragma once

#include <glib.h>

int gc_machine_cores(void);
int gc_machine_free_mb(void);
