#include "plugin/common/selection.h"

GcSavedSelection gc_selection_set_aside(GcObject image) {
  GcSavedSelection saved = {image, GC_NO_OBJECT, gc_image_get_selected_layers(image)};

  if (!gimp_selection_is_empty(image)) {
    saved.channel = gimp_selection_save(image);
    gimp_selection_none(image);
  }
  return saved;
}

void gc_select_item(GcObject image, GimpChannelOps operation, GcObject item) {
  gimp_context_push();
  gimp_context_set_feather(FALSE);
  gimp_image_select_item(image, operation, item);
  gimp_context_pop();
}

void gc_selection_restore(const GcSavedSelection *saved) {
  if (saved->channel != GC_NO_OBJECT) {
    gc_select_item(saved->image, GIMP_CHANNEL_OP_REPLACE, saved->channel);
    gimp_image_remove_channel(saved->image, saved->channel);
  }
  gc_image_set_selected_layers(saved->image, saved->selected_layers);
  g_array_unref(saved->selected_layers);
}

static gboolean is_whole(GcObject item, GcRect rect) {
  return rect.w == gimp_drawable_get_width(item) && rect.h == gimp_drawable_get_height(item);
}

GcRect gc_selection_fit(GcObject item, GcRect rect) {
  GcObject image = gimp_item_get_image(item);
  int x = 0, y = 0;

  gimp_drawable_get_offsets(item, &x, &y);
  return is_whole(item, rect)
             ? rect
             : gc_rect_intersect(rect, (GcRect){-x, -y, gimp_image_get_width(image),
                                                gimp_image_get_height(image)});
}

static gboolean merge_rect(GcDrawable *drawable, GcObject item, GError **error) {
  const GcRect rect = gc_drawable_source(drawable)->selection;
  g_auto(GcSavedSelection) saved = gc_selection_set_aside(gimp_item_get_image(item));
  int x = 0, y = 0;

  gimp_drawable_get_offsets(item, &x, &y);
  gimp_context_push();
  gimp_context_set_feather(FALSE);
  if (!is_whole(item, rect))
    gimp_image_select_rectangle(saved.image, GIMP_CHANNEL_OP_REPLACE, x + rect.x, y + rect.y,
                                rect.w, rect.h);
  gimp_context_pop();

  const gboolean merged = gc_drawable_merge(drawable, error);

  gimp_selection_none(saved.image);
  return merged;
}

gboolean gc_drawable_merge_past_selection(GcDrawable *drawable, GcObject item, GError **error) {
  if (!gc_drawable_exists(drawable))
    return gc_drawable_merge(drawable, error);

  GcObject image = gimp_item_get_image(item);

  gimp_image_undo_group_start(image);

  const gboolean merged = merge_rect(drawable, item, error);

  gimp_image_undo_group_end(image);
  return merged;
}
