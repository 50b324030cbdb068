/* A look-up table's file: a .cube, or a Hald image. */
#pragma once

#include "engine/api/filter.h"
#include "engine/tables/cube.h"

G_BEGIN_DECLS

/* Makes assets that hold a GcLutHeader and its floats. */
extern const GcReader gc_lut_reader;

G_END_DECLS
