/* The census, for files that take the GIMP route. Each answer is a floating dictionary, with an
 * "error" if the file is to fail. It is empty for a format that the direct route does not read. */
#pragma once

#include "batch/plan/delivery.h"
#include "engine/job/recipe.h"

G_BEGIN_DECLS

/* Reads all of an input. The answer has the usual "extension" of its format, its "pages", whether
 * it is "lossless", "opaque" and in all its pages "turned-alike", and the "means" of its
 * histogram's channels. */
GVariant *gc_audit_inspect(const char *path);

/* The answer has "notes", and the one of them that tells of a "loss". */
GVariant *gc_audit_compare(const char *input, const char *result, const GcRecipe *recipe,
                           const GcDelivery *delivery);

G_END_DECLS
