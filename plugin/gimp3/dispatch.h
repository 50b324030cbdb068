/* Makes GIMP 3's procedures from the tables, and turns a call's outcome into a PDB status. */
#pragma once

#include "plugin/common/procedure.h"

GimpProcedure *gc_create_procedure(GimpPlugIn *plug_in, const char *name);

/* A call as libgimp makes it. */
typedef struct {
  GimpProcedure *procedure;
  GimpRunMode mode;
  GimpDrawable **drawables; /* ends with NULL; may be NULL */
  GimpProcedureConfig *config;
} GcGimpCall;

/* @windows is NULL in the program: see gc_host_load_windows(). */
GimpValueArray *gc_dispatch(const GcWindows *windows, const GcGimpCall *gimp_call);
