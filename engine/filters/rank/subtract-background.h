/* The rolling ball: the maths. The background is the minimum, over a disc, of a value plus the
 * drop: how far the ball's surface lies below its top there. Two pixels that mirror each other have
 * the same drop, so only the lesser is used. */
#pragma once

#include "engine/parts/map.h"

G_BEGIN_DECLS

typedef struct {
  int radius;
  float sign; /* -1 turns the picture over, for a light background */
  bool linear;
  const int *extent;  /* how far the disc reaches along the line at each distance from its middle */
  const float *drops; /* 2 radius + 1 for each such line; infinite outside the disc */
} GcBall;

/* A sample that is hidden or not a number does not stop the ball. */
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

/* A back end's loop, which fills @tops with the heights of the ball's top. */
typedef void (*GcRoll)(GcRun *run, const GcBall *ball, const GcView *in, const GcView *tops);

void gc_cpu_roll(GcRun *run, const GcBall *ball, const GcView *in, const GcView *tops);

void gc_ball_apply(GcRun *run, GcRoll roll, const GcStage *stage, const GcView *in,
                   const GcView *out, GcRect rect);

G_END_DECLS
