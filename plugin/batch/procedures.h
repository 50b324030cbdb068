/* The batch's procedures, and the list of all procedures. */
#pragma once

#include "plugin/common/procedure.h"

extern const GcProcedure gc_batch_procedure;
extern const GcProcedure gc_batch_window_procedure;
extern const GcProcedure gc_batch_serve_procedure;

GPtrArray *gc_list_procedures(void);

/* @name includes the prefix. NULL if there is no such procedure. */
const GcProcedure *gc_find_procedure(const char *name);
