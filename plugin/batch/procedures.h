/* The procedures of batch jobs, and with them the list of all. */
#pragma once

#include "plugin/common/procedure.h"

G_BEGIN_DECLS

extern const GcProcedure gc_batch_procedure;
extern const GcProcedure gc_batch_window_procedure;
extern const GcProcedure gc_batch_serve_procedure;

GPtrArray *gc_list_procedures(void);

/* By its whole name. NULL if there is none. */
const GcProcedure *gc_find_procedure(const char *name);

G_END_DECLS
