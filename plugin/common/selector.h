/* Select Object, apart from its window: a layer as it is shown, what the user has pointed at, and
 * what is to become of the mask. */
#pragma once

#include "plugin/common/drawable.h"
#include "plugin/common/layer-copy.h"

typedef enum {
  GC_SELECT_REPLACE,
  GC_SELECT_ADD,
  GC_SELECT_SUBTRACT,
  GC_SELECT_INTERSECT,
  GC_SELECT_MASK
} GcSelectMode;

/* In the order of GcSelectMode. */
extern const GcChoice gc_select_modes[];

typedef struct {
  GcObject item;
  GcLayerCopy *copy; /* NULL unless the layer has live filters */
  GcDrawable *drawable;
  GcEngine *engine; /* which keeps what the model has seen of the layer */
  GcRecipe *recipe; /* one cut-out, which gives a mask */
  GcSelectMode mode;
} GcSelector;

GcSelector *gc_selector_new(GcObject item, GError **error);
void gc_selector_free(GcSelector *selector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcSelector, gc_selector_free)

/* Sets a parameter of a @recipe like the selector's. */
gboolean gc_select_set(const GcRecipe *recipe, const char *name, const char *text, GError **error);

/* The bounds of the image's selection within the layer. Empty if there is none. */
GcRect gc_selector_rough_box(const GcSelector *selector);

/* Fails if the layer has gone, or cannot take the mode. */
gboolean gc_selector_check(const GcSelector *selector, GError **error);

/* The levels of the mask that @renderer makes, in packed rows. */
guint8 *gc_select_render(GcRenderer *renderer, const GcProgress *progress, GError **error);

/* Makes the selection or the layer's mask, in one undo step. */
gboolean gc_selector_finish(GcSelector *selector, const char *title, GError **error);
