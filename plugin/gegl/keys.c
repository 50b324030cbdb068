#include "plugin/gegl/keys.h"

#include "engine/base/text.h"

#include <glib/gi18n-lib.h>

static const char *const gegl_categories[GC_N_CATEGORIES] = {[GC_CATEGORY_BASICS] = "enhance",
                                                             [GC_CATEGORY_BLUR] = "blur",
                                                             [GC_CATEGORY_COLORS] = "color",
                                                             [GC_CATEGORY_RECIPES] = "generic",
                                                             [GC_CATEGORY_TECHNICAL] = "generic"};

/* No "op-version": GIMP discards a saved filter whose version has changed. */
void gc_keys_set(GeglOperationClass *class, const GcFilter *filter) {
  GcCategory category = filter ? filter->category : GC_CATEGORY_RECIPES;
  g_autofree char *name = g_strconcat("cuda:", filter ? filter->name : "recipe", NULL);
  g_autofree char *title = gc_text_plain_label(filter ? _(filter->label) : _("Recipe"));
  g_autofree char *menu = g_strconcat(GC_MENU "/", _(gc_category_labels[category]), NULL);

  gegl_operation_class_set_keys(class, "name", name, "title", title, "description",
                                filter ? _(filter->blurb) : _("Apply several filters in one step"),
                                "categories", gegl_categories[category], NULL);
  if (filter && gc_filter_has_operation_in_menu(filter))
    gegl_operation_class_set_keys(class, "gimp:menu-path", menu, "gimp:menu-label",
                                  _(filter->label), NULL);
}
