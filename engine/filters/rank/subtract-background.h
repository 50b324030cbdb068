/* The rolling ball: the maths. The background is the least, over a disc, of a value plus how far
 * the ball's surface lies below its top there. Two pixels that mirror each other share that drop,
 * so their lesser one stands for both. */
#pragma once

#include "engine/parts/map.h"

G_BEGIN_DECLS

typedef struct {
  int radius;
  float sign; /* -1 turns the picture over, for a light background */
  bool linear;
  const int *extent;  /* how far the disc reaches along the line at each distance from its middle */
  const float *drops; /* for each of those lines, 2 radius + 1 from its end; infinite beyond it */
} GcBall;

/* A sample that is hidden or not a number holds no ball up. */
GC_INLINE float gc_ball_height(const GcBall *ball, GcVec p, int c) {
  return p[3] != 0 && gc_is_finite(p[c]) ? p[c] * ball->sign : INFINITY;
}

/* From the picture and the heights of the ball's top. */
GC_INLINE GcVec gc_ball_subtract(const float *sign, GcMapInput in) {
  GcVec p = in.a;

  for (int c = 0; c < 3; c++)
    if (p[3] != 0 && gc_is_finite(p[c]))
      p[c] = *sign > 0 ? p[c] - in.b[c] : 1 + (p[c] + in.b[c]);
  return p;
}
GC_MAP(gc_ball_subtract, float);

/* A back end's loop, which fills the colours of a plane with those heights. */
typedef void (*GcRoll)(GcRun *run, const GcBall *ball, const GcView *in, const GcView *tops);

void gc_cpu_roll(GcRun *run, const GcBall *ball, const GcView *in, const GcView *tops);

/* A GcApply, through one of those. */
void gc_ball_apply(GcRun *run, GcRoll roll, const GcStage *stage, const GcView *in,
                   const GcView *out, GcRect rect);

G_END_DECLS
