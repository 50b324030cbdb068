/* A point spread function: from the picture of one point to the kernel that blurs as it shows. */
#pragma once

#include "engine/api/filter.h"

G_BEGIN_DECLS

/* Makes assets that are convolution kernels. */
extern const GcReader gc_psf_reader;

G_END_DECLS
