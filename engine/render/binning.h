/* Histograms of measured data: the numbers as they are stored, over a range of their own. */
#pragma once

#include "engine/render/renderer.h"

G_BEGIN_DECLS

/* The statistics are of every pixel, in the range or not. Alpha stays on the scale of 0 to 1. */
GcHistogram *gc_engine_bin(GcEngine *engine, GcSource *source, const GcBinning *binning,
                           const GcProgress *progress, GError **error);

G_END_DECLS
