#include "plugin/common/selector.h"

#include "engine/base/error.h"
#include "plugin/common/host.h"
#include "plugin/common/item.h"
#include "plugin/common/last-values.h"
#include "plugin/common/selection.h"

#include <glib/gi18n-lib.h>

const GcChoice gc_select_modes[] = {{"replace", N_("Replace the selection")},
                                    {"add", N_("Add to the selection")},
                                    {"subtract", N_("Subtract from the selection")},
                                    {"intersect", N_("Intersect with the selection")},
                                    {"mask", N_("Make a layer mask")},
                                    {NULL, NULL}};

gboolean gc_select_set(const GcRecipe *recipe, const char *name, const char *text, GError **error) {
  GcStep *step = recipe->pdata[0];

  return gc_step_set_text(step, gc_filter_find_param(step->filter, name), text, error);
}

GcSelector *gc_selector_new(GcObject item, GError **error) {
  if (!gc_item_check_usable(item, FALSE, error))
    return NULL;

  g_autoptr(GcSelector) self = g_new(GcSelector, 1);

  /* With its mask active, the user still means the layer's picture. */
  if (gimp_item_is_layer_mask(item))
    item = gimp_layer_from_mask(item);
  *self = (GcSelector){.item = item,
                       .copy = gc_has_live_filters(item) ? gc_layer_copy_new(item) : NULL,
                       .recipe = gc_default_values(gc_filter_find("cut-out"))};
  gc_select_set(self->recipe, "result", "mask", NULL);
  self->drawable = gc_drawable_open(self->copy ? self->copy->shown : item, FALSE, error);
  self->engine = self->drawable ? gc_host_engine(error) : NULL;
  return self->engine ? g_steal_pointer(&self) : NULL;
}

void gc_selector_free(GcSelector *self) {
  gc_engine_free(self->engine);
  gc_drawable_close(self->drawable);
  gc_layer_copy_free(self->copy);
  g_ptr_array_unref(self->recipe);
  g_free(self);
}

GcRect gc_selector_rough_box(const GcSelector *self) {
  const GcSource *source = gc_drawable_source(self->drawable);

  return source->read_mask ? source->selection : (GcRect){0};
}

gboolean gc_selector_check(const GcSelector *self, GError **error) {
  const GcSource *source = gc_drawable_source(self->drawable);

  if (!gc_item_is_in_image(self->item) || !gc_drawable_exists(self->drawable) ||
      gimp_drawable_get_width(self->item) != source->width ||
      gimp_drawable_get_height(self->item) != source->height)
    return gc_fail(error, GC_ERROR_FAILED,
                   _("The layer was removed or changed. Nothing was selected."));
  if (self->mode == GC_SELECT_MASK && !gimp_item_is_layer(self->item))
    return gc_fail(error, GC_ERROR_INPUT, _("Only a layer can have a mask."));
  if (self->mode == GC_SELECT_MASK && gimp_layer_get_mask(self->item) != GC_NO_OBJECT)
    return gc_fail(error, GC_ERROR_INPUT,
                   _("The layer has a mask already. Apply or delete that first."));
  return TRUE;
}

typedef struct {
  GcSink sink; /* first, for the cast */
  GcFormat format;
  GcRect all;
  guint8 *levels;
} Levels;

static gboolean write_levels(GcSink *sink, GcRect rect, const void *pixels, size_t pitch,
                             G_GNUC_UNUSED GError **error) {
  const Levels *self = (const Levels *)sink;
  const size_t width = (size_t)self->all.w;

  for (size_t y = 0; y < (size_t)rect.h; y++)
    gc_mask_levels(&self->format, (const char *)pixels + y * pitch, (size_t)rect.w,
                   self->levels + gc_rect_offset(rect, self->all, width, 1) + y * width);
  return TRUE;
}

guint8 *gc_select_render(GcRenderer *renderer, const GcProgress *progress, GError **error) {
  const GcRect all = gc_renderer_bounds(renderer);
  g_autofree guint8 *levels = g_malloc_n((gsize)all.h, (gsize)all.w);
  Levels sink = {{.write = write_levels}, gc_renderer_format(renderer), all, levels};

  return gc_renderer_render(renderer, all, &sink.sink, progress, error) ? g_steal_pointer(&levels)
                                                                        : NULL;
}

/* The levels are a channel's numbers, whichever curve GIMP says that it has. */
static void fill_channel(GcObject channel, GcRect rect, const guint8 *levels) {
  gegl_init(NULL, NULL);

  g_autoptr(GeglBuffer) buffer = gimp_drawable_get_buffer(channel);
  const Babl *own = gimp_drawable_get_format(channel);

  /* GIMP 3 ends a plug-in that asks for a tile beyond a drawable. */
  const GcRect part = gc_rect_intersect(
      rect, (GcRect){0, 0, gimp_drawable_get_width(channel), gimp_drawable_get_height(channel)});

  if (part.w > 0)
    gegl_buffer_set(
        buffer, GEGL_RECTANGLE(part.x, part.y, part.w, part.h), 0,
        babl_format_with_space(strchr(babl_get_name(own), '\'') ? "Y' u8" : "Y u8", own),
        levels + gc_rect_offset(part, rect, (size_t)rect.w, 1), rect.w);
}

static void make_mask(GcObject layer, GcRect rect, const guint8 *levels) {
  GcObject mask = gimp_layer_create_mask(layer, GIMP_ADD_MASK_BLACK);

  fill_channel(mask, rect, levels);
  gimp_layer_add_mask(layer, mask);
  gimp_layer_set_edit_mask(layer, FALSE);
}

static void combine(const GcSelector *self, GcRect rect, const guint8 *levels) {
  static const GimpChannelOps operations[] = {GIMP_CHANNEL_OP_REPLACE, GIMP_CHANNEL_OP_ADD,
                                              GIMP_CHANNEL_OP_SUBTRACT, GIMP_CHANNEL_OP_INTERSECT};
  GcObject image = gimp_item_get_image(self->item);
  g_autoptr(GArray) selected = gc_image_get_selected_layers(image);
  GcObject channel = gimp_selection_save(image);

  gimp_drawable_get_offsets(self->item, &rect.x, &rect.y);
  gimp_context_push();
  gimp_context_set_default_colors();
  gimp_drawable_fill(channel, GIMP_FILL_FOREGROUND);
  gimp_context_pop();
  fill_channel(channel, rect, levels);
  gimp_drawable_update(channel, 0, 0, gimp_image_get_width(image), gimp_image_get_height(image));
  gc_select_item(image, operations[self->mode], channel);
  gimp_image_remove_channel(image, channel);
  gc_image_set_selected_layers(image, selected);
}

gboolean gc_selector_finish(GcSelector *self, const char *title, GError **error) {
  g_autoptr(GcRenderer) renderer =
      gc_selector_check(self, error)
          ? gc_renderer_new(self->engine, self->recipe, gc_drawable_source(self->drawable), error)
          : NULL;
  gint64 since = 0;

  if (!renderer)
    return FALSE;

  const GcProgress progress = gc_host_progress_start(title, &since);
  g_autofree guint8 *levels = gc_select_render(renderer, &progress, error);

  gc_host_progress_end(self->engine);
  if (!levels || !gc_selector_check(self, error))
    return FALSE;

  GcObject image = gimp_item_get_image(self->item);

  gimp_image_undo_group_start(image);
  if (self->mode == GC_SELECT_MASK)
    make_mask(self->item, gc_renderer_bounds(renderer), levels);
  else
    combine(self, gc_renderer_bounds(renderer), levels);
  gimp_image_undo_group_end(image);
  return TRUE;
}
