/* The picture whose tones match-histogram copies. */
#pragma once

#include "engine/api/filter.h"

G_BEGIN_DECLS

#define GC_REFERENCE_LEVELS 65536
enum { GC_REFERENCE_LUMA = 3, GC_REFERENCE_ROWS };

typedef struct {
  float low, high; /* the perceptual values of the first level and the last */
  /* For red, green, blue and luma, the share of the picture that is no brighter than each level. */
  float shares[GC_REFERENCE_ROWS][GC_REFERENCE_LEVELS];
} GcReference;

/* Makes assets that hold a GcReference. */
extern const GcReader gc_reference_reader;

G_END_DECLS
