/* Upscale: adding the network's correction to a plain enlargement. */
#pragma once

#include "engine/parts/map.h"

G_BEGIN_DECLS

/* Only the brightness is corrected, so that no edge gets a coloured fringe. */
GC_INLINE GcVec gc_upscale(G_GNUC_UNUSED const GcNoState *none, GcMapInput in) {
  const float mean = gc_mean_colour(in.b);

  return in.a[3] > 0 ? in.a + gc_vec(mean, mean, mean, 0) : in.a;
}
GC_MAP(gc_upscale, GcNoState);

G_END_DECLS
