/* Registers the procedures, checks a call's arguments, and turns its outcome into a PDB status. */
#pragma once

#include "plugin/common/procedure.h"

void gc_install_procedures(void);

/* A GimpRunProc. @windows is NULL in the program: see gc_host_load_windows(). */
void gc_dispatch(const GcWindows *windows, const char *name, int n_args, const GimpParam *args,
                 int *n_results, GimpParam **results);
