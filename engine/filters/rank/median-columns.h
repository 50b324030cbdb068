/* The CPU's median of any pixels. */
#pragma once

#include "engine/cpu/cpu.h"
#include "engine/filters/rank/median.h"

size_t gc_cpu_median_scratch(const GcMedian *median, GcType type, int w, int h);

void gc_cpu_median_columns(const GcMedian *median, const GcView *in, const GcView *out, GcRect rect,
                           void *scratch);
