/* Remove object: putting the filled holes into the picture. */
#pragma once

#include "engine/filters/objects/holes.h"

G_BEGIN_DECLS

typedef struct {
  GcView in, out;
  GcHoleSpans holes;
  const GcVec *filled;
} GcRemoving;

/* For each pixel. */
GC_INLINE void gc_remove(const GcRemoving *s, int x, int y) {
  const int i = gc_hole_index(s->holes, x, y);

  if (i >= 0)
    gc_write(&s->out, false, x, y, s->filled[i]);
  else
    gc_write(&s->out, s->in.format.linear, x, y, gc_load(&s->in.format, gc_view_at(&s->in, x, y)));
}
GC_LOOP(gc_remove, GcRemoving);

G_END_DECLS
