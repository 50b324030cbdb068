/* The GIMP route: headless GIMPs, each of which runs plug-in-cuda-batch-serve. */
#pragma once

#include "batch/pool/server.h"

G_BEGIN_DECLS

extern const GcRoute gc_gimp_route;

G_END_DECLS
