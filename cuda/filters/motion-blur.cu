/* Motion blur. A zoom or a spin takes its pixels through a texture object, whose cache suits paths
 * in any direction. They are fetched one by one: the hardware's own interpolation has 8-bit
 * weights, which would show next to black once the tone curve is applied. */
#include "cuda/filters/motion-blur-line.cuh"

namespace {

struct Args {
  GcMotionBlur blur;
  GcView in, plane, out;
  GcRect slice;
  cudaTextureObject_t texture;
};

GC_DEVICE GcVec sample(const Args &a, GcTap tap) {
  if (!a.texture || !gc_motion_is_inside(&a.plane, tap))
    return gc_motion_sample(&a.plane, a.blur.weighting.reading.border, tap);

  float x = float(gc_view_column(&a.plane, tap.x)), y = float(gc_view_line(&a.plane, tap.y));
  auto fetch = [&](float dx, float dy) {
    float4 p = tex2D<float4>(a.texture, x + dx, y + dy);

    return gc_vec(p.x, p.y, p.z, p.w);
  };
  return gc_motion_mix(tap, fetch(0.5f, 0.5f), fetch(1.5f, 0.5f), fetch(0.5f, 1.5f),
                       fetch(1.5f, 1.5f));
}

template <bool SPIN> __global__ void blur(const Args a) {
  GcVec sum = gc_splat(0);
  int x, y;

  if (!gc_find_pixel(a.slice, x, y))
    return;
  GcPath path = gc_motion_path(&a.blur, x, y);
  for (int i = 0; i < path.n; i++)
    sum = sum + sample(a, gc_motion_next(&path, SPIN, i, x, y));
  gc_put<GC_ANY>(a.out, a.blur.weighting.reading.linear, x, y,
                 gc_finish<GC_ANY>(a.blur.weighting, a.in, x, y, sum * (1 / float(path.n))));
}

void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out, GcRect rect) {
  const GcMotionBlur &m = *static_cast<const GcMotionBlur *>(stage->state);

  if (m.kind == GC_MOTION_LINEAR)
    return motion_line::run(run, m, in, out, rect);

  GcView plane = gc_motion_make_plane(run, stage, in, rect);
  cudaTextureObject_t texture = gc_cuda_texture(run, &plane);

  gc_for_slices(run, rect, 200.0 * 250, [&](GcRect slice) {
    gc_launch_pixels(run, m.kind == GC_MOTION_SPIN ? blur<true> : blur<false>, slice,
                     {m, *in, plane, *out, slice, texture});
  });
}

} // namespace

extern "C" const GcEntry gc_motion_blur_cuda = {apply, nullptr};
