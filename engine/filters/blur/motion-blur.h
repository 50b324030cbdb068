/* Motion blur: the maths. Each pixel is the mean of bilinear samples along a path through it. */
#pragma once

#include "engine/parts/convolution.h"
#include "engine/parts/map.h"

G_BEGIN_DECLS

typedef enum { GC_MOTION_LINEAR, GC_MOTION_ZOOM, GC_MOTION_SPIN } GcMotionKind;

/* Positions are offsets from the pixel, so float is as good far from the origin as near it. */
typedef struct {
  int n;
  float x, y, step_x, step_y;
  float shrink, turn; /* a spin's step also turns the offset: cos - 1, and sin */
} GcPath;

/* Pixels of a line's kernel that follow each other at its step. */
typedef struct {
  int x, y;     /* the first one's offset */
  int first, n; /* their weights */
} GcMotionRun;

/* A linear blur is one convolution kernel for all pixels. The card takes it in runs along one step,
 * which is near the line's direction, so that the runs are long. */
typedef struct {
  bool transposed; /* x and y are swapped in the fields below, so that step_y is over 0 */
  int step_x, step_y;
  int reach_x, reach_y;
  int n_runs, n_weights;
  const GcMotionRun *runs;
  const float *weights;
} GcMotionKernel;

/* The most weights that go into one partial sum, which keeps rounding small. */
#define GC_MOTION_LONGEST_RUN 240

GcMotionKernel gc_motion_kernel(GcStage *stage, GcPath line);

typedef struct {
  GcMotionKind kind;
  GcPath line;           /* linear: every pixel's path */
  GcMotionKernel kernel; /* linear: the path's weights */
  double amount;         /* zoom: the share of the way to the centre; spin: radians */
  double centre_x, centre_y;
  int centre_column, centre_row; /* the centre, rounded */
  float centre_fx, centre_fy;    /* what the rounding left */
  float float_amount;
  GcWeighting weighting;
} GcMotionBlur;

/* GEGL's count of samples, a step function of the path's @length. Close to a step, float64 keeps
 * the back ends on the same side. */
GC_INLINE int gc_motion_count(const GcMotionBlur *m, int x, int y, float length) {
  float count = m->kind == GC_MOTION_ZOOM ? length + 1 : length * 1.41f;

  if (fabsf(count - rintf(count)) > 1e-6f * (count + 1))
    return (int)ceilf(count);
  double dx = x - m->centre_x, dy = y - m->centre_y, exact = sqrt(dx * dx + dy * dy) * m->amount;
  return (int)ceil((m->kind == GC_MOTION_ZOOM ? exact + 1 : exact * 1.41) - 1e-9);
}

/* For a zoom or a spin. The limits on the count are GEGL's. */
GC_INLINE GcPath gc_motion_path(const GcMotionBlur *m, int x, int y) {
  GcPath path = m->line;
  float rx = (float)(x - m->centre_column) - m->centre_fx,
        ry = (float)(y - m->centre_row) - m->centre_fy, amount = m->float_amount;

  path.n = gc_motion_count(m, x, y, sqrtf(rx * rx + ry * ry) * amount);
  path.n = path.n > 100 ? 100 + (int)sqrtf((float)(path.n - 100) + 0.5f) : MAX(path.n, 3);
  if (m->kind == GC_MOTION_ZOOM) {
    path.n = MIN(path.n, 200);
    path.step_x = -rx * amount / (float)path.n;
    path.step_y = -ry * amount / (float)path.n;
    return path;
  }
  float half_step = sinf(amount / (float)(2 * path.n));
  path.shrink = -2 * half_step * half_step;
  path.turn = -sinf(amount / (float)path.n);
  path.x = m->line.shrink * rx - m->line.turn * ry;
  path.y = m->line.shrink * ry + m->line.turn * rx;
  path.step_x = path.shrink * rx - path.turn * ry;
  path.step_y = path.shrink * ry + path.turn * rx;
  return path;
}

/* A sample: the pixel at its top left, and how far it lies from there. */
typedef struct {
  int x, y;
  float fx, fy;
} GcTap;

/* Sample @i of the path through (@x, @y). Samples must be taken in order. */
GC_INLINE GcTap gc_motion_next(GcPath *path, bool spin, int i, int x, int y) {
  float dx = spin ? path->x : path->x + (float)i * path->step_x;
  float dy = spin ? path->y : path->y + (float)i * path->step_y;
  float left = floorf(dx), top = floorf(dy);
  GcTap tap = {x + (int)left, y + (int)top, dx - left, dy - top};

  if (spin) {
    path->x += path->step_x + (path->shrink * dx - path->turn * dy);
    path->y += path->step_y + (path->shrink * dy + path->turn * dx);
  }
  return tap;
}

GC_INLINE GcVec gc_motion_mix(GcTap tap, GcVec a, GcVec b, GcVec c, GcVec d) {
  return (a * (1 - tap.fx) + b * tap.fx) * (1 - tap.fy) + (c * (1 - tap.fx) + d * tap.fx) * tap.fy;
}

/* Whether the sample's four pixels lie in the layer, side by side in @plane. */
GC_INLINE bool gc_motion_is_inside(const GcView *plane, GcTap tap) {
  return (unsigned)tap.x < (unsigned)plane->width - 1 &&
         (unsigned)tap.y < (unsigned)plane->height - 1;
}

GC_INLINE GcVec gc_motion_pixel(const GcView *plane, GcBorder border, int x, int y) {
  const char *pixel = gc_view_find(plane, border, x, y);

  return pixel ? *(const GcVec *)pixel : gc_splat(0);
}

GC_INLINE GcVec gc_motion_sample(const GcView *plane, GcBorder border, GcTap tap) {
  if (gc_motion_is_inside(plane, tap)) {
    const GcVec *above = gc_plane_at(plane, tap.x, tap.y),
                *below = above + plane->pitch / sizeof(GcVec);

    return gc_motion_mix(tap, above[0], above[1], below[0], below[1]);
  }
  return gc_motion_mix(tap, gc_motion_pixel(plane, border, tap.x, tap.y),
                       gc_motion_pixel(plane, border, tap.x + 1, tap.y),
                       gc_motion_pixel(plane, border, tap.x, tap.y + 1),
                       gc_motion_pixel(plane, border, tap.x + 1, tap.y + 1));
}

GC_INLINE GcVec gc_motion_premultiply(G_GNUC_UNUSED const GcMotionBlur *m, GcMapInput in) {
  return gc_premultiply(in.a);
}
GC_MAP(gc_motion_premultiply, GcMotionBlur);

/* The premultiplied input that @rect needs. */
GcView gc_motion_make_plane(GcRun *run, const GcStage *stage, const GcView *in, GcRect rect);

G_END_DECLS
