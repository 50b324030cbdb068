/* The trained networks. Their weights are linked into each program, and read at the first use. */
#pragma once

#include "engine/networks/network.h"

G_BEGIN_DECLS

GcNetwork *gc_denoising_network(void);
GcNetwork *gc_upscaling_network(void);

G_END_DECLS
