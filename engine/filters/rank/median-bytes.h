/* The CPU's fast median of opaque 8-bit pixels. */
#pragma once

#include "engine/cpu/cpu.h"
#include "engine/filters/rank/median.h"

/* @scratch has gc_cpu_median_scratch() bytes. Returns false, with nothing written, if the pixels
 * are not opaque bytes or the window is too large. */
bool gc_cpu_median_bytes(const GcMedian *median, const GcView *in, const GcView *out, GcRect rect,
                         void *scratch);
