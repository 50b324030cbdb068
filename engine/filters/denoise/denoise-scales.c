#include "engine/filters/denoise/denoise-scales.h"

/* The constants here were tuned by trial, as in denoise-estimate.c. Higher values remove more noise
 * and more texture.
 *
 * In standard deviations: the first pass's threshold, and the noise that the second pass
 * assumes. */
#define THRESHOLD 3.7f
#define WIENER 1.5f
/* Factors on the measured noise, for luma and chroma at each scale. */
static const float strengths[GC_SCALES][2] = {{0.87f, 1.2f}, {0.74f, 1.2f}, {0.63f, 1.2f}};
/* As a share of a patch's noise energy, if all frequencies were as noisy as (2, 0). */
#define OVERLAP_PENALTY 0.35f

/* A rectangle, and its largest size for any band of this size. */
typedef struct {
  GcRect rect;
  int w, h;
} Area;

static Area pad(Area a, int margin) {
  return (Area){gc_rect_pad(a.rect, margin), a.w + 2 * margin, a.h + 2 * margin};
}

/* Adds the column that the padding of a row of candidates reads. */
static Area widen(Area a) {
  a.rect.w++;
  a.w++;
  return a;
}

/* The area of the next coarser scale that @a is interpolated from. */
static Area coarser(Area a) {
  int x = gc_floor_div(a.rect.x, 2), y = gc_floor_div(a.rect.y, 2);
  GcRect rect = {x, y, gc_ceil_div(a.rect.x + a.rect.w, 2) - x,
                 gc_ceil_div(a.rect.y + a.rect.h, 2) - y};

  return pad((Area){rect, a.w / 2 + 1, a.h / 2 + 1}, GC_SCALES_TAPS);
}

static Area finer(Area a) {
  return (Area){{2 * a.rect.x, 2 * a.rect.y, 2 * a.rect.w, 2 * a.rect.h}, 2 * a.w, 2 * a.h};
}

static Area pass_input(Area a) {
  return widen(pad(a, GC_GROUP_REACH));
}

int gc_scales_reach(void) {
  int side = 1 << (GC_SCALES - 1);

  return (2 * (GC_GROUP_REACH + 1) + 2 * GC_SCALES_TAPS + 1) * side;
}

typedef struct {
  GcRun *run;
  const GcScaleLoops *loops;
  const GcStage *stage;
  const GcView *in;
  int n_scales;
} Context;

static GcPlanes alloc_planes(const Context *ctx, Area a, int spare) {
  return gc_run_planes(ctx->run, a.rect, a.w, a.h, gc_is_grey(&ctx->stage->input) ? 1 : 3, spare);
}

static void set_pass(GcDenoisePhoto *photo, const GcScaleNoise *measured, int scale, bool wiener) {
  GcScaleNoise *noise = &photo->noises[scale][wiener];
  GcGroupPass *pass = &photo->passes[scale][wiener];

  *noise = *measured;
  *pass = (GcGroupPass){.wiener = wiener, .noise = noise};
  for (int c = 0; c < 3; c++) {
    float strength = (c ? photo->chroma : photo->luma) * strengths[scale][c > 0], most = 1e-6f,
          most_gain = 1;

    for (int i = 0; i < GC_PATCH_AREA; i++) {
      float *sigma = &noise->spectrum[c][i];

      most = MAX(most, *sigma * strength);
      *sigma *= strength * (wiener ? WIENER : THRESHOLD);
    }
    for (int b = 0; b < GC_BRIGHTNESSES; b++)
      most_gain = MAX(most_gain, noise->gain[c][b]);
    pass->unit[c] = most * most_gain;
  }
  pass->overlap_penalty = OVERLAP_PENALTY * GC_PATCH_AREA * powf(measured->spectrum[0][2], 2);
}

void gc_scales_set_noise(GcDenoisePhoto *photo, const GcNoise *noise) {
  photo->n_scales = noise->n_scales;
  for (int scale = 0; scale < noise->n_scales; scale++) {
    set_pass(photo, &noise->scales[scale], scale, false);
    set_pass(photo, &noise->scales[scale], scale, true);
  }
}

/* Fills @area of the pass's sums, with every group that can have a patch on it. */
static void run_pass(const Context *ctx, GcGroupPass pass, GcPlanes noisy, GcPlanes guide,
                     GcPlanes sums, Area area) {
  GcRect corners = gc_rect_pad(area.rect, GC_GROUP_SEARCH);

  corners = (GcRect){corners.x - GC_PATCH + 1, corners.y - GC_PATCH + 1, corners.w + GC_PATCH - 1,
                     corners.h + GC_PATCH - 1};
  pass.references = gc_lattice_in(corners, GC_GROUP_STEP);
  pass.max_references = (size_t)((area.w + GC_GROUP_REACH) / GC_GROUP_STEP + 1) *
                        (size_t)((area.h + GC_GROUP_REACH) / GC_GROUP_STEP + 1);
  pass.noisy = noisy;
  pass.guide = guide;
  pass.sums = sums;
  ctx->loops->filter(ctx->run, &pass, area.rect);
}

/* For progress, each scale counts as a quarter of the work of the next finer scale. */
static void set_progress(GcRun *run, int stage, int n_stages, int scale, bool wiener) {
  int n_shares = 3 << 2 * scale;

  run->n_stages = n_stages * n_shares;
  run->stage = (stage + 1) * n_shares - 3 + wiener;
}

/* The noise over @area of @scale, as that scale alone shows it. */
static GcPlanes filter_scale(const Context *ctx, int scale, Area area) {
  const GcDenoisePhoto *photo = ctx->stage->state;
  GcRun *run = ctx->run;
  Area guided = pass_input(area), read = pass_input(guided);
  GcPlanes noise = alloc_planes(ctx, guided, 1);
  size_t used = run->used;
  GcPlanes noisy = alloc_planes(ctx, read, 0), first = alloc_planes(ctx, read, 1);
  int stage = run->stage, n_stages = run->n_stages;

  ctx->loops->read(run, ctx->in, (GcReading){ctx->stage->border, ctx->stage->linear, false}, scale,
                   &noisy);
  set_progress(run, stage, n_stages, scale, false);
  run_pass(ctx, photo->passes[scale][0], noisy, noisy, first, guided);
  set_progress(run, stage, n_stages, scale, true);
  run_pass(ctx, photo->passes[scale][1], noisy, first, noise, area);
  run->stage = stage;
  run->n_stages = n_stages;
  run->used = used;
  return noise;
}

/* The noise over @area of @scale, corrected by the coarser scales. */
static GcPlanes find_noise(const Context *ctx, int scale, Area area) {
  if (scale == ctx->n_scales - 1)
    return filter_scale(ctx, scale, area);

  const GcDenoisePhoto *photo = ctx->stage->state;
  Area coarse = coarser(area);
  GcScalePair pair = {.fine = filter_scale(ctx, scale, finer(coarse)),
                      .fine_luma = scale == 0 ? 1 - photo->detail : 1};

  pair.coarse = find_noise(ctx, scale + 1, coarse);
  ctx->loops->merge(ctx->run, &pair, coarse.rect, area.rect);
  return pair.fine;
}

void gc_scales_apply(GcRun *run, const GcScaleLoops *loops, const GcStage *stage, const GcView *in,
                     const GcView *out, GcRect rect) {
  const GcDenoisePhoto *photo = stage->state;
  Context ctx = {run, loops, stage, in, photo->n_scales};
  GcPlanes noise = {0};

  if (ctx.n_scales > 0)
    noise = find_noise(&ctx, 0, (Area){rect, rect.w, rect.h});
  loops->finish(run, &noise, stage->linear, in, out, rect);
}
