/* The callback that a widget calls after the user has changed something. */
#pragma once

#include <glib.h>

typedef struct {
  void (*changed)(gpointer data);
  gpointer data;
} GcListener;

static inline void gc_notify(GcListener listener) {
  listener.changed(listener.data);
}
