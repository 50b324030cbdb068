/* GIMP's curves: the table that its tool draws through points, and the files that it exports. */
#pragma once

#include "engine/api/filter.h"

G_BEGIN_DECLS

#define GC_CURVE_LENGTH 256

/* In the order of GIMP's files, and of GcChannel. */
enum { GC_CURVE_VALUE, GC_CURVE_RED, GC_CURVE_ALPHA = GC_CURVE_RED + 3, GC_N_CURVES };

typedef struct {
  float samples[GC_N_CURVES][GC_CURVE_LENGTH];
  uint32_t bent;   /* a mask of the curves that change anything. The others are not read. */
  uint32_t linear; /* 1 if they are meant for linear light */
} GcCurves;

/* Sets a curve from @n pairs of x and y. They lie in 0..1, and x does not fall. */
void gc_curves_plot(GcCurves *curves, int curve, const double *points, int n);

/* Sets the curve's bit in `bent` if its samples change anything. */
void gc_curves_update_bent(GcCurves *curves, int curve);

/* Reads UTF-8 @text in either of GIMP's formats. The message gives the line and the cause. */
gboolean gc_curves_parse(const char *text, GcCurves *curves, GError **error);

/* Makes assets that hold a GcCurves. */
extern const GcReader gc_curves_reader;

G_END_DECLS
