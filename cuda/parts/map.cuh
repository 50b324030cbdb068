/* Runs a filter's per-pixel function on the card: see parts/map.h. */
#pragma once

#include "cuda/parts/access.cuh"
#include "engine/parts/map.h"

template <typename State> struct GcMapArgs {
  GcMap map;
  State state;
};

template <typename State, GcVec (*pixel)(const State *, GcMapInput), GcLayout L>
static __global__ void gc_map_kernel(const GcMapArgs<State> args) {
  const GcMap &map = args.map;
  GcMapInput in = {};

  if (!gc_find_pixel(map.rect, in.x, in.y))
    return;
  in.a = gc_get<L>(map.in[0], map.linear, in.x, in.y);
  in.b = map.n_in > 1 ? gc_get<L>(map.in[1], map.linear, in.x, in.y) : in.a;
  in.c = map.n_in > 2 ? gc_get<L>(map.in[2], map.linear, in.x, in.y) : in.b;
  gc_put<L>(map.out, map.linear, in.x, in.y, pixel(&args.state, in));
}

/* Four pixels a thread, in one 16-byte load and one store. */
template <typename State, GcVec (*pixel)(const State *, GcMapInput)>
static __global__ void gc_map_quads_kernel(const GcMapArgs<State> args) {
  const GcMap &map = args.map;
  int x, y;

  if (!gc_find_pixel({0, map.rect.y, map.rect.w / 4, map.rect.h}, x, y))
    return;
  x = map.rect.x + 4 * x;
  uint4 quad = *reinterpret_cast<const uint4 *>(gc_address<GC_RGBA8>(map.in[0], x, y));
  auto one = [&](uint32_t raw, int i) {
    GcVec p = gc_convert<GC_RGBA8>(map.in[0], gc_plain_reading(map.linear), raw);

    p = pixel(&args.state, {p, p, p, x + i, y, nullptr});
    return GcAccess<GC_RGBA8>::pack(
        gc_to_space(&map.out.format.space, p, map.linear, map.out.format.linear));
  };
  *reinterpret_cast<uint4 *>(gc_address<GC_RGBA8>(map.out, x, y)) = {
      one(quad.x, 0), one(quad.y, 1), one(quad.z, 2), one(quad.w, 3)};
}

template <typename State, GcVec (*pixel)(const State *, GcMapInput)>
static void gc_cuda_map(GcRun *run, const GcMap *map, const void *state) {
  GcMapArgs<State> args = {*map, *static_cast<const State *>(state)};
  GcLayout layout = gc_layout(&map->out);
  GcRect &rect = args.map.rect;

  for (int i = 0; i < map->n_in; i++)
    layout = gc_layout(&map->in[i]) == layout ? layout : GC_ANY;
  if (layout == GC_RGBA8 && map->n_in == 1 && rect.w >= 4 &&
      gc_view_column(&map->in[0], rect.x) % 4 == 0 && gc_view_column(&map->out, rect.x) % 4 == 0) {
    gc_launch_pixels(run, gc_map_quads_kernel<State, pixel>, {0, 0, rect.w / 4, rect.h}, args);
    rect = {rect.x + rect.w / 4 * 4, rect.y, rect.w % 4, rect.h};
  }
  if (rect.w > 0)
    gc_launch_pixels(run,
                     layout == GC_RGBAF ? gc_map_kernel<State, pixel, GC_RGBAF>
                                        : gc_map_kernel<State, pixel, GC_ANY>,
                     rect, args);
}
