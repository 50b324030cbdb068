/* A loop calls a function for each point of a rectangle, in any order. A filter writes the function
 * once, as `void item(const State *, int x, int y)`, in its header, and both back ends run it.
 * Unlike a map's, its state holds views and pointers, through which it reads and writes where it
 * likes. No item may read what another item of the same loop writes. */
#pragma once

#include "engine/api/run.h"

G_BEGIN_DECLS

/* The card finds its own version of the function by the GcLoop's address. */
struct GcLoop {
  void (*tile)(const void *state, GcRect tile, void *scratch);
};

/* Declares the GcLoop `item_loop`. As with GC_MAP, it must start its line. */
#define GC_LOOP(item, State) extern const GcLoop item##_loop

/* @cost is about how many instructions an item takes. */
static inline void gc_loop_run(GcRun *run, const GcLoop *loop, GcRect rect, double cost,
                               const void *state) {
  run->ops->loop(run, loop, rect, cost, state);
}

GC_INLINE bool gc_rect_holds(GcRect rect, int x, int y) {
  return (unsigned)(x - rect.x) < (unsigned)rect.w && (unsigned)(y - rect.y) < (unsigned)rect.h;
}

/* Where a point lies in an array that has an element for each point of @rect. */
GC_INLINE size_t gc_rect_index(GcRect rect, int x, int y) {
  return (size_t)(y - rect.y) * (size_t)rect.w + (size_t)(x - rect.x);
}

GC_INLINE size_t gc_rect_area(GcRect rect) {
  return (size_t)rect.w * (size_t)rect.h;
}

/* Stores @p, whose space is @linear and whose alpha is straight. */
GC_INLINE void gc_write(const GcView *view, bool linear, int x, int y, GcVec p) {
  gc_store(&view->format, gc_view_at(view, x, y),
           gc_to_space(&view->format.space, p, linear, view->format.linear));
}

/* Well-mixed bits, which are the same on both back ends. */
GC_INLINE uint32_t gc_hash(uint32_t seed, int x, int y) {
  uint32_t bits = seed * 0x9e3779b1u + (uint32_t)x * 0x85ebca77u + (uint32_t)y * 0xc2b2ae3du;

  bits = (bits ^ bits >> 16) * 0x7feb352du;
  bits = (bits ^ bits >> 15) * 0x846ca68bu;
  return bits ^ bits >> 16;
}

G_END_DECLS
