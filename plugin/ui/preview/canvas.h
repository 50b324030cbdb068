/* The picture in a preview: it scrolls, zooms, and splits into before and after. It computes
 * nothing: it says which view it wants and shows the frames that it is given. */
#pragma once

#include "plugin/ui/preview/monitor.h"
#include "plugin/ui/widgets/listener.h"
#include "plugin/ui/widgets/toolkit.h"

typedef struct GcCanvas GcCanvas;

typedef enum { GC_BEFORE, GC_AFTER } GcSide;

/* @listener is called when the view changes. The canvas lives as long as its widget. */
GcCanvas *gc_canvas_new(GcListener listener);
GtkWidget *gc_canvas_get_widget(const GcCanvas *canvas);

/* The visible range along one axis, in the layer's pixels. */
GtkAdjustment *gc_canvas_get_adjustment(const GcCanvas *canvas, GtkOrientation axis);

GcViewport gc_canvas_get_view(const GcCanvas *canvas);

void gc_canvas_set_size(GcCanvas *canvas, int width, int height);
void gc_canvas_centre_on(GcCanvas *canvas, GcRect rect);

/* The scale is 2 to the power of the zoom. A zoom out of range is clamped. */
int gc_canvas_get_zoom(const GcCanvas *canvas);
void gc_canvas_set_zoom(GcCanvas *canvas, int zoom);

/* The zoom at which the whole layer shows, or 0 if it does at full size. */
int gc_canvas_get_min_zoom(const GcCanvas *canvas);
#define GC_MAX_ZOOM 3

/* Shows a copy of @frame, through @transform if given. A NULL frame clears the side. */
void gc_canvas_set_frame(GcCanvas *canvas, GcSide side, const GcFrame *frame,
                         GimpColorTransform *transform);

void gc_canvas_set_split(GcCanvas *canvas, gboolean split);

/* Shows a thin bar for 0 to 1, and none for less. */
void gc_canvas_set_progress(GcCanvas *canvas, double progress);
