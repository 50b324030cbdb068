#include "plugin/common/apply.h"

#include "plugin/common/host.h"

gboolean gc_can_stay_live(G_GNUC_UNUSED GcDrawables drawables) {
  return FALSE;
}

gboolean gc_apply(GcDrawables drawables, const GcRecipe *recipe, const char *title,
                  G_GNUC_UNUSED gboolean live, GError **error) {
  return gc_host_apply(drawables.items[0], recipe, title, error);
}
