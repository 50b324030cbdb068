/* Select Object's picture, on which the user clicks and drags, and which shows the mask. */
#pragma once

#include "plugin/ui/preview/monitor.h"
#include "plugin/ui/widgets/listener.h"
#include "plugin/ui/widgets/toolkit.h"

typedef enum { GC_MARK_ON, GC_MARK_AWAY, GC_MARK_BOX } GcMarkKind;

/* In shares of the picture's sides. Only a box has a size. */
typedef struct {
  GcMarkKind kind;
  double x, y, w, h;
} GcMark;

typedef struct GcObjectCanvas GcObjectCanvas;

/* It draws the GcMarks of @marks, appends to them, and then tells @listener. It lives as long as
 * its widget. */
GcObjectCanvas *gc_object_canvas_new(GArray *marks, GcListener listener);
GtkWidget *gc_object_canvas_get_widget(const GcObjectCanvas *canvas);

/* @frame shows @item. */
void gc_object_canvas_set_picture(GcObjectCanvas *canvas, const GcFrame *frame, GcObject item);

/* @levels has the picture's size, or is NULL for no mask. */
void gc_object_canvas_set_mask(GcObjectCanvas *canvas, const guint8 *levels);

/* Only the last box counts. NULL if there is none. */
const GcMark *gc_marks_find_box(const GArray *marks);
