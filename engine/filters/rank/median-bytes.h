/* The CPU's fast way to the median of opaque 8-bit pixels. */
#pragma once

#include "engine/cpu/cpu.h"
#include "engine/filters/rank/median.h"

/* Makes @rect of @out, with gc_cpu_median_scratch() of @scratch. False, with nothing written, if
 * the pixels or the window are not of its kind. */
bool gc_cpu_median_bytes(const GcMedian *median, const GcView *in, const GcView *out, GcRect rect,
                         void *scratch);
