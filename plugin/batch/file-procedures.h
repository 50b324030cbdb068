/* GIMP's own procedures for files, whose names and arguments differ between its versions. */
#pragma once

#include "batch/plan/formats.h"
#include "plugin/common/libgimp.h"

/* These leave the cause of a failure to gc_get_pdb_error(). The loader turns the picture upright,
 * and fails with GC_NO_OBJECT. Its @format is NULL if we do not know it. */
GcObject gc_run_loader(const char *path, const GcFileFormat *format);
gboolean gc_run_saver(GcObject image, GcObject layer, const char *path, const GcFileFormat *format);
