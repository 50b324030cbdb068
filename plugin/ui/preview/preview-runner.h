/* Keeps a preview up to date from a background thread, one request at a time, dropping stale ones.
 * Call it on the main thread, which is also where it reports. */
#pragma once

#include "plugin/common/libgimp.h"
#include "plugin/ui/preview/preview-render.h"

typedef struct GcRunner GcRunner;

typedef struct {
  void (*before)(const GcFrame *frame, gpointer data);
  /* With a frame, or with an error. @fallback is why the CPU stood in for the GPU, or NULL. */
  void (*after)(const GcFrame *frame, const GError *error, const char *fallback, gpointer data);
  /* Follows after(): the recipe, with the numbers that stood for "automatic". */
  void (*chosen)(const GcRecipe *recipe, gpointer data);
  /* The drawable can no longer be read. Nothing more is reported. */
  void (*lost)(const GError *error, gpointer data);
  gpointer data;
} GcRunnerClient;

/* Fails if the drawable cannot be filtered. With @makes_image, OK will leave it alone, and views
 * and frames are of the size that the last recipe gives it. */
GcRunner *gc_runner_new(GcObject item, gboolean makes_image, GcRunnerClient client, GError **error);

/* Runs the main loop until the current request has stopped, so that the worker is free. */
void gc_runner_free(GcRunner *runner);

void gc_runner_set_view(GcRunner *runner, GcViewport view);

/* Copies @recipe. NULL asks for the unfiltered layer alone. With @live, the recipe is
 * shown as a live filter on top of the layer's others; without, as merged beneath them. */
void gc_runner_set_recipe(GcRunner *runner, const GcRecipe *recipe, gboolean live);

/* Reads the layer, the selection and the settings again. GIMP does not say when they change. */
void gc_runner_refresh(GcRunner *runner);

/* For the layer's size and the selection's bounds. Valid until the next refresh or recipe. */
const GcSource *gc_runner_get_source(const GcRunner *runner);

/* The progress from 0 to 1, or -1 if no request is running or it has only just begun. */
double gc_runner_get_progress(const GcRunner *runner);
