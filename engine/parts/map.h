/* A map makes each output pixel from the same pixel of up to three inputs. A filter writes the
 * function once, as `GcVec pixel(const State *, GcMapInput)`, in its header, and both back
 * ends run it. */
#pragma once

#include "engine/api/run.h"

G_BEGIN_DECLS

typedef struct {
  GcVec a, b, c;
  int x, y;
  const float *table; /* for a point step, its stage's */
} GcMapInput;

/* For a function without settings. C has no empty structure. */
typedef struct {
  char unused;
} GcNoState;

struct GcMap {
  GcView in[3]; /* the first `n_in` of them */
  int n_in;
  GcView out;
  GcRect rect;
  bool linear; /* the space in which the function gets and gives pixels */
};

/* A filter's function over @n pixels of a row. The result replaces @a. */
typedef void (*GcMapRow)(const void *state, int x, int y, int n, GcVec *a, const GcVec *b,
                         const GcVec *c, const float *table);

/* The card finds its own version of the function by the GcMapper's address. */
struct GcMapper {
  GcMapRow row;
};

/* Declares the GcMapper `pixel_map`. The build finds each line of a filter's header that starts
 * with this, and compiles the function for both back ends. */
#define GC_MAP(pixel, State) extern const GcMapper pixel##_map

/* @b and @c may be NULL. */
static inline GcMap gc_map(const GcView *a, const GcView *b, const GcView *c, const GcView *out,
                           GcRect rect, bool linear) {
  GcMap map = {{*a, b ? *b : *a, c ? *c : *a}, c ? 3 : b ? 2 : 1, *out, rect, linear};

  return map;
}

static inline void gc_map_run(GcRun *run, const GcMapper *mapper, GcMap map, const void *state) {
  run->ops->map(run, mapper, &map, state);
}

/* Fills all of @plane from @in, in the plane's space. Its region may wrap round the layer. */
void gc_map_plane(GcRun *run, const GcMapper *mapper, const void *state, const GcView *in,
                  const GcView *plane);

G_END_DECLS
