/* A step is a filter with the values that the user chose. Every value is checked as it is set. */
#pragma once

#include "engine/api/filter.h"

G_BEGIN_DECLS

typedef struct {
  gboolean set;     /* FALSE only for a parameter without a default: "automatic" or "none" */
  double number;    /* if gc_param_is_number(); else these: */
  char *text;       /* what the user wrote */
  GcKernel *kernel; /* the parsed text; NULL for a GC_PARAM_TABLE */
  GcAsset *asset;   /* the kernel, table or picture, as the worker gets it */
} GcValue;

struct GcStep {
  const GcFilter *filter;
  GcValue *values;
};

GcStep *gc_step_new(const GcFilter *filter);
GcStep *gc_step_copy(const GcStep *step);
void gc_step_free(GcStep *step);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcStep, gc_step_free)

/* These set the parameter at @index. On failure the step is unchanged, and the message names the
 * parameter, the value and what is allowed. The text is as in a recipe, without quotes; "" unsets
 * a parameter that has no default, and so does "auto" if it is a number. */
gboolean gc_step_set_text(GcStep *step, int index, const char *text, GError **error);
gboolean gc_step_set_number(GcStep *step, int index, double number, GError **error);
gboolean gc_step_set_kernel(GcStep *step, int index, const GcKernel *kernel, GError **error);

/* Leaves the value's text empty, so the step can be run but not saved. */
gboolean gc_step_set_asset(GcStep *step, int index, GcAsset *asset, GError **error);

/* The text that gc_step_set_text() turns into the present value. */
char *gc_step_get_text(const GcStep *step, int index);

/* Whether the parameter has an effect under the step's other values. */
gboolean gc_step_uses(const GcStep *step, int index);

/* The choices of a "space" parameter. */
typedef enum { GC_SPACE_LINEAR, GC_SPACE_PERCEPTUAL, GC_SPACE_STORED } GcSpaceChoice;

gboolean gc_step_works_as_stored(const GcStep *step);

/* Whether the step's maths is in linear light. @stored_linear describes the layer. */
gboolean gc_step_works_in_linear(const GcStep *step, gboolean stored_linear);

/* Whether any GC_PARAM_TABLE is set, or the filter needs a model. */
gboolean gc_step_has_file(const GcStep *step);

/* Fields in the path of a second picture. Such a value has no asset until a front end binds it. */
#define GC_FIELD_STEM "{stem}"
#define GC_FIELD_SELECTION "{selection}"
#define GC_FIELD_LAYER "{layer:"

gboolean gc_path_has_field(const char *path);

static inline gboolean gc_step_adds_alpha(const GcStep *step) {
  return step->filter->adds_alpha && step->filter->adds_alpha(step);
}

/* Checks the values against each other. */
gboolean gc_step_check(const GcStep *step, GError **error);

/* What a parameter allows, in words: "0 to 1500", "circle, square". */
char *gc_param_describe(const GcParam *param);

G_END_DECLS
