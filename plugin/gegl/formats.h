/* babl's formats and colour spaces, as the engine's. */
#pragma once

#include "engine/base/format.h"

#include <babl/babl.h>
#include <glib.h>

/* The luminance weights and the tone curve of @format's space. FALSE if the curve is not one that
 * the engine can follow, as with a table or a curve for each colour: babl must then convert. */
gboolean gc_babl_space(const Babl *format, GcColorSpace *space);

/* The format to filter pixels of @format in: @format itself, if the engine knows it. */
const Babl *gc_babl_usable_format(const Babl *format);

/* Floats with the space and the channels of @format. */
const Babl *gc_babl_float_format(const Babl *format, gboolean linear);

gboolean gc_babl_is_linear(const Babl *format);

/* @format is from gc_babl_usable_format() or gc_babl_float_format(). */
GcFormat gc_babl_describe(const Babl *format, const GcColorSpace *space);
