/* An operation's properties: made from a filter's parameters, and read back as a recipe.
 *
 * XCF files hold their names, types and enum numbers, and a value outside a range is lost. So once
 * released these only grow: see tests/signatures.txt. */
#pragma once

#include "engine/engine.h"

#include <glib-object.h>

/* The text that explains a bad value. GIMP shows it in the dialog. */
#define GC_PROPERTY_ERROR "error"
/* Whether there is such a text. GIMP 3 hides a control only by a boolean or a choice. */
#define GC_PROPERTY_HAS_ERROR "has-error"
/* Of the recipe alone: where a procedure listens for a failure. See failures.h. */
#define GC_PROPERTY_CALLER "caller"

/* Registers the types that @filter's choices need. */
void gc_properties_register_enums(GTypeModule *module, const GcFilter *filter);

/* Floating GParamSpecs, in the dialog's order. A NULL @filter stands for the recipe. */
GPtrArray *gc_properties_list(const GcFilter *filter);

/* What @object's properties say. It opens no file. */
GcRecipe *gc_properties_read(GObject *object, const GcFilter *filter, GError **error);

/* NULL unless the property is a UUID, as a procedure's is: it may come from any XCF file. */
char *gc_properties_read_caller(GObject *object);
