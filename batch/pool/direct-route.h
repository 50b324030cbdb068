/* The direct route: processes of gimp-cuda-direct, which reads and writes files with libraries. It
 * is a program of its own so that a decoder's crash costs one file, and that neither the command
 * nor the plug-in loads those libraries. */
#pragma once

#include "batch/pool/server.h"

extern const GcRoute gc_direct_route;
