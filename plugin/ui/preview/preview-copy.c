#include "plugin/ui/preview/preview-copy.h"

#include "plugin/common/apply.h"
#include "plugin/common/layer-copy.h"
#include "plugin/ui/preview/snapshot.h"
#include "plugin/ui/widgets/main-thread.h"

struct GcPreviewCopy {
  GcSink sink; /* first, for the cast */
  GcLayerCopy *copy;
  GcDrawable *beneath; /* the layer's own pixels */
  GcSnapshot *shown;
};

typedef struct {
  GcSink *sink;
  GcRect rect;
  const void *pixels;
  size_t pitch;
} Band;

static gboolean write_band(gpointer data, GError **error) {
  const Band *band = data;

  return band->sink->write(band->sink, band->rect, band->pixels, band->pitch, error);
}

static gboolean forward_band(GcSink *sink, GcRect rect, const void *pixels, size_t pitch,
                             GError **error) {
  const GcPreviewCopy *self = (const GcPreviewCopy *)sink;
  Band band = {gc_drawable_sink(self->beneath), rect, pixels, pitch};

  return gc_call_on_main_thread(write_band, &band, error);
}

GcPreviewCopy *gc_preview_copy_new(GcObject layer, const GcRecipe *recipe, GError **error) {
  g_autoptr(GcLayerCopy) copy = gc_layer_copy_new(layer);

  if (gc_recipe_reads_selection(recipe))
    gimp_selection_none(copy->image);
  if (gc_recipe_adds_alpha(recipe))
    gimp_layer_add_alpha(copy->layer);

  g_autoptr(GcDrawable) beneath = gc_drawable_open(copy->layer, FALSE, error);
  GcDrawable *shown = beneath ? gc_drawable_open(copy->shown, FALSE, error) : NULL;

  if (!shown)
    return NULL;

  GcPreviewCopy *self = g_new(GcPreviewCopy, 1);
  *self = (GcPreviewCopy){.sink.write = forward_band,
                          .copy = g_steal_pointer(&copy),
                          .beneath = g_steal_pointer(&beneath),
                          .shown = gc_snapshot_new(shown)};
  return self;
}

void gc_preview_copy_free(GcPreviewCopy *self) {
  if (!self)
    return;
  gc_snapshot_free(self->shown);
  gc_drawable_close(self->beneath);
  gc_layer_copy_free(self->copy);
  g_free(self);
}

GcSource *gc_preview_copy_source(GcPreviewCopy *self) {
  return gc_snapshot_source(self->shown);
}

gboolean gc_preview_copy_append(GcPreviewCopy *self, const GcRecipe *recipe, GError **error) {
  return gc_apply((GcDrawables){&self->copy->layer, 1}, recipe, "", TRUE, error);
}

static gboolean merge_shadow(gpointer drawable, GError **error) {
  return gc_drawable_merge(drawable, error);
}

gboolean gc_preview_copy_merge(GcPreviewCopy *self, GcRenderer *renderer,
                               const GcProgress *progress, GError **error) {
  GcRect area = gc_drawable_source(self->beneath)->selection;

  if (area.w == 0)
    return TRUE;
  return gc_renderer_render(renderer, area, &self->sink, progress, error) &&
         gc_call_on_main_thread(merge_shadow, self->beneath, error);
}
