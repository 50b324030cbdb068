/* The GIMP route: headless GIMPs, each of which runs plug-in-cuda-batch-serve. */
#pragma once

#include "batch/pool/server.h"

extern const GcRoute gc_gimp_route;
