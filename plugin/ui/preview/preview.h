/* The live preview of a dialog, with its scroll bars, switches and the name of the device. */
#pragma once

#include "engine/engine.h"
#include "plugin/ui/widgets/toolkit.h"

typedef struct GcPreview GcPreview;

/* See GcRunnerClient. */
typedef struct {
  void (*chosen)(const GcRecipe *recipe, gpointer data);
  void (*lost)(gpointer data);
  gpointer data;
} GcPreviewClient;

/* Fails if the drawable cannot be filtered. With @makes_image, it is shown at its new size. */
GcPreview *gc_preview_new(GcObject item, gboolean makes_image, GcPreviewClient client,
                          GError **error);

/* Stops the rendering and destroys the widget. */
void gc_preview_free(GcPreview *preview);

GtkWidget *gc_preview_get_widget(const GcPreview *preview);

/* Copies @recipe. NULL shows the layer unfiltered. With @live, OK will add a live filter. */
void gc_preview_set_recipe(GcPreview *preview, const GcRecipe *recipe, gboolean live);

/* Catches up with what the user has done to the image meanwhile. */
void gc_preview_refresh(GcPreview *preview);

/* Why the drawable was lost, or NULL. */
const GError *gc_preview_get_error(const GcPreview *preview);
