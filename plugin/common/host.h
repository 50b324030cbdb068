/* The engine as it runs inside GIMP: its settings, its worker, GIMP's progress bar and messages. */
#pragma once

#include "engine/engine.h"
#include "plugin/common/libgimp.h"

/* A file in the folder of the plug-in's program. */
char *gc_host_program_file(const char *name);

/* Finds a function of gimp-cuda-ui.so, the build of this plug-in with dialogs, which handles
 * interactive calls. Loading GTK would double the start-up time of a script's call. */
gpointer gc_host_load_windows(const char *function, GError **error);

void gc_host_bind_translations(void);

/* What gc_engine_new() and gc_selftest() need. The path is NULL in a build without CUDA. */
char *gc_host_worker_path(void);
GPid gc_host_owner(void);

char *gc_host_settings_path(void);

/* An engine with the stored settings, overridden by the environment. */
GcEngine *gc_host_engine(GError **error);

/* GIMP's progress bar, under @title. Its end also tells the user if @engine has left the card. */
GcProgress gc_host_progress_start(const char *title, gint64 *last_report);
void gc_host_progress_end(const GcEngine *engine);

/* Filters a drawable's tiles in one undo step, with @title over GIMP's progress bar. On failure the
 * drawable is as it was. */
gboolean gc_host_apply(GcObject item, const GcRecipe *recipe, const char *title, GError **error);

/* The same from all of @from into another drawable, which has the size of the recipe's result. */
gboolean gc_host_render(GcObject from, GcObject to, const GcRecipe *recipe, const char *title,
                        GError **error);

/* The histogram of the drawable as its live filters show it. */
GcHistogram *gc_host_histogram(GcObject item, int bins, GError **error);

/* A histogram over a chosen range of values. */
GcHistogram *gc_host_bin(GcObject item, const GcBinning *binning, GError **error);
