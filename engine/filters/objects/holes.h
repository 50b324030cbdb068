/* The pixels that a mask asks to have filled, as spans of its rows, and in groups that lie apart.
 */
#pragma once

#include "engine/api/stage.h"
#include "engine/parts/loop.h"

G_BEGIN_DECLS

typedef struct {
  int start, end;
  int first; /* the number of its first pixel, among those of all holes in reading order */
} GcSpan;

typedef struct {
  const int *rows; /* the first span of each row, and one more entry for the end */
  const GcSpan *spans;
} GcHoleSpans;

/* The pixel's number, or -1 if it lies in no hole. */
GC_INLINE int gc_hole_index(GcHoleSpans holes, int x, int y) {
  for (int low = holes.rows[y], high = holes.rows[y + 1]; low < high;) {
    const int middle = (low + high) / 2;
    const GcSpan span = holes.spans[middle];

    if (x < span.start)
      high = middle;
    else if (x >= span.end)
      low = middle + 1;
    else
      return span.first + x - span.start;
  }
  return -1;
}

/* Holes that are filled together. No other hole comes near their box. */
typedef struct {
  GcRect box;
  int n_pixels;
} GcHoleGroup;

typedef struct {
  GcHoleSpans spans;
  GcHoleGroup *groups;
  int n_spans, n_groups, n_pixels;
} GcHoles;

/* The holes of @mask, grown by a disc of @grow pixels. They live as long as @stage. */
GcHoles gc_holes_find(GcStage *stage, const GcView *mask, int grow);

G_END_DECLS
