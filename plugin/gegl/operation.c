#include "plugin/gegl/operation.h"

#include "engine/base/text.h"
#include "engine/job/request.h"
#include "plugin/gegl/engines.h"
#include "plugin/gegl/failures.h"
#include "plugin/gegl/flow.h"
#include "plugin/gegl/properties.h"

#include <gegl-plugin.h>
#include <glib/gi18n-lib.h>

#define MENU "<Image>/Filters/CUDA"

/* GIMP starts with chunks of 128x128, and keeps to those if each takes long. So from these margins
 * on, a whole block is rendered at once and cached. */
enum { WIDE_MARGIN_ON_CPU = 64, WIDE_MARGIN_ON_GPU = 1024 };

typedef struct {
  GeglOperationFilterClass parent;
  const GcFilter *filter; /* NULL for the recipe */
  guint n_values;         /* its properties are numbered from 1; the one after these is the error */
} OperationClass;

typedef struct {
  GeglOperationFilter parent;
  GRecMutex lock;
  GValue *values;
  gboolean constructed;
  GcRecipe *recipe; /* NULL while the values are bad */
  char *error;

  /* The input, as the flow was made for it. */
  const Babl *format, *format_read;
  GeglRectangle extent;
  guint64 generation;
  GcFlow *flow; /* without one, the input passes through */
  int block;    /* the side of the blocks that it renders, or 0 */

  /* These are atomic: GIMP paints on a thread of its own, which must not wait for a render. */
  gint input_changed, reach_x, reach_y;
} Operation;

static GObjectClass *parent_class;

static const OperationClass *class_of(const Operation *self) {
  return (const OperationClass *)G_OBJECT_GET_CLASS(self);
}

/* Values */

static void set_error(Operation *self, const GError *error) {
  g_autofree char *text = g_utf8_make_valid(error ? error->message : "", -1);

  if (g_str_equal(text, self->error))
    return;
  g_free(self->error);
  self->error = g_steal_pointer(&text);
  g_object_notify(G_OBJECT(self), GC_PROPERTY_ERROR);
}

/* Not while GEGL prepares the node: it holds a lock then, which it needs to hear of a new error. */
static void follow_values(Operation *self) {
  g_autoptr(GError) error = NULL;

  g_clear_pointer(&self->flow, gc_flow_free);
  g_clear_pointer(&self->recipe, g_ptr_array_unref);
  self->recipe = gc_properties_read(G_OBJECT(self), class_of(self)->filter, &error);
  set_error(self, error);
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
  Operation *self = (Operation *)object;

  if (id > class_of(self)->n_values)
    return;
  g_rec_mutex_lock(&self->lock);
  GValue *held = &self->values[id - 1];
  /* GIMP sets every property when one has changed, and a large kernel takes a while to read. */
  gboolean changed = self->constructed && g_param_values_cmp(spec, held, value) != 0;

  g_value_unset(held);
  g_value_copy(value, g_value_init(held, G_VALUE_TYPE(value)));
  if (changed)
    follow_values(self);
  g_rec_mutex_unlock(&self->lock);
}

static void get_property(GObject *object, guint id, GValue *value, G_GNUC_UNUSED GParamSpec *spec) {
  Operation *self = (Operation *)object;

  g_rec_mutex_lock(&self->lock);
  if (id > class_of(self)->n_values)
    g_value_set_string(value, self->error);
  else
    g_value_copy(&self->values[id - 1], value);
  g_rec_mutex_unlock(&self->lock);
}

/* The input */

/* GEGL's sources of colours and patterns have no edges. A filter that reads only its neighbours
 * can do with the largest picture that the engine takes. */
static GeglRectangle find_extent(GeglOperation *operation) {
  const GeglRectangle *box = gegl_operation_source_get_bounding_box(operation, "input");

  if (box && gegl_rectangle_is_infinite_plane(box))
    return (GeglRectangle){-GC_MAX_SIDE / 2, -GC_MAX_SIDE / 2, GC_MAX_SIDE, GC_MAX_SIDE};
  return box ? *box : (GeglRectangle){0};
}

static gboolean reaches_everywhere(const Operation *self) {
  return self->reach_x >= self->extent.width - 1 || self->reach_y >= self->extent.height - 1;
}

static void make_flow(Operation *self) {
  int x = 0, y = 0;

  if (!self->recipe || gegl_rectangle_is_empty(&self->extent) ||
      MAX(self->extent.width, self->extent.height) > GC_MAX_SIDE)
    return;
  gc_engines_read_settings();
  self->flow = gc_flow_new(self->recipe, self->format, &self->extent, self->generation, NULL);
  if (!self->flow)
    return;
  gc_flow_reach(self->flow, &x, &y);
  g_atomic_int_set(&self->reach_x, x);
  g_atomic_int_set(&self->reach_y, y);
  /* Other values can have babl give the same input as other numbers. */
  if (self->format_read != gc_flow_input_format(self->flow))
    g_atomic_int_set(&self->input_changed, TRUE);
  self->format_read = gc_flow_input_format(self->flow);
  if (self->extent.width == GC_MAX_SIDE && self->extent.height == GC_MAX_SIDE &&
      reaches_everywhere(self))
    g_clear_pointer(&self->flow, gc_flow_free);
}

/* Not between the question what a render needs and that render, whose input may be only a part. */
static void follow_input(Operation *self) {
  GeglOperation *operation = GEGL_OPERATION(self);
  const Babl *format = gegl_operation_get_source_format(operation, "input");
  GeglRectangle extent = find_extent(operation);

  format = format ? format : babl_format("RGBA float");
  if (format != self->format || !gegl_rectangle_equal(&extent, &self->extent)) {
    g_clear_pointer(&self->flow, gc_flow_free);
    self->format = format;
    self->extent = extent;
    self->generation = gc_generation_new();
  }
  if (!self->flow)
    make_flow(self);
  if (g_atomic_int_compare_and_exchange(&self->input_changed, TRUE, FALSE)) {
    self->generation = gc_generation_new();
    if (self->flow)
      gc_flow_set_generation(self->flow, self->generation);
  }
}

static int choose_block(const Operation *self) {
  int margin = self->flow ? gc_flow_margin(self->flow) : 0;

  if (margin < (gc_engines_use_cpu() ? WIDE_MARGIN_ON_CPU : WIDE_MARGIN_ON_GPU))
    return 0;
  return CLAMP(gc_div_up(6 * margin, GC_TILE) * GC_TILE, 1024, 4096);
}

static void prepare(GeglOperation *operation) {
  Operation *self = (Operation *)operation;

  g_rec_mutex_lock(&self->lock);
  follow_input(self);
  gegl_operation_set_format(operation, "input",
                            self->flow ? gc_flow_input_format(self->flow) : self->format);
  gegl_operation_set_format(operation, "output",
                            self->flow ? gc_flow_output_format(self->flow) : self->format);
  int block = choose_block(self);
  if (!block != !self->block)
    g_object_set(operation->node, "cache-policy",
                 block ? GEGL_CACHE_POLICY_ALWAYS : GEGL_CACHE_POLICY_AUTO, NULL);
  self->block = block;
  g_rec_mutex_unlock(&self->lock);
}

static GeglRectangle get_cached_region(GeglOperation *operation, const GeglRectangle *rect) {
  const Operation *self = (const Operation *)operation;
  GeglRectangle blocks = *rect;

  if (!self->block || !gegl_rectangle_contains(&self->extent, rect))
    return blocks;
  gegl_rectangle_align(&blocks, rect,
                       GEGL_RECTANGLE(self->extent.x, self->extent.y, self->block, self->block),
                       GEGL_RECTANGLE_ALIGNMENT_SUPERSET);
  gegl_rectangle_intersect(&blocks, &blocks, &self->extent);
  return blocks;
}

static GeglRectangle get_required_for_output(GeglOperation *operation,
                                             G_GNUC_UNUSED const char *pad,
                                             const GeglRectangle *rect) {
  Operation *self = (Operation *)operation;
  GeglRectangle needed = *rect;

  g_rec_mutex_lock(&self->lock);
  follow_input(self);
  if (self->flow) {
    needed = gc_flow_needs(self->flow, rect);
    gegl_rectangle_bounding_box(&needed, &needed, rect);
  }
  g_rec_mutex_unlock(&self->lock);
  return needed;
}

static GeglRectangle get_invalidated_by_change(GeglOperation *operation,
                                               G_GNUC_UNUSED const char *pad,
                                               const GeglRectangle *rect) {
  Operation *self = (Operation *)operation;
  int x = g_atomic_int_get(&self->reach_x), y = g_atomic_int_get(&self->reach_y);

  g_atomic_int_set(&self->input_changed, TRUE);
  if (gegl_rectangle_is_empty(rect) || MAX(rect->width, rect->height) > 2 * GC_MAX_SIDE)
    return *rect;
  return (GeglRectangle){rect->x - x, rect->y - y, rect->width + 2 * x, rect->height + 2 * y};
}

/* Rendering */

static void explain(const Operation *self, const char *cause) {
  const char *name = gegl_operation_get_name(GEGL_OPERATION(self));
  /* Translators: the name of an operation, and the cause. */
  g_autofree char *message = g_strdup_printf(_("%s left the picture as it was: %s"), name, cause);

  gc_failures_report(cause);
  gc_say_once(message);
}

/* GIMP's dialog follows each property of the node by its name. */
static gboolean has_dialog(const GeglOperation *operation) {
  return g_signal_handler_find(operation->node, G_SIGNAL_MATCH_ID | G_SIGNAL_MATCH_DETAIL,
                               g_signal_lookup("notify", G_TYPE_OBJECT),
                               g_quark_from_static_string(GC_PROPERTY_ERROR), NULL, NULL,
                               NULL) != 0;
}

static void render(Operation *self, GeglBuffer *input, GeglBuffer *output,
                   const GeglRectangle *rect) {
  g_autoptr(GError) error = NULL;

  if (!gegl_rectangle_contains(&self->extent, rect))
    gegl_buffer_copy(input, rect, GEGL_ABYSS_NONE, output, rect);
  if (gc_flow_render(self->flow, input, output, rect, &error))
    return;
  gegl_buffer_copy(input, rect, GEGL_ABYSS_NONE, output, rect);
  explain(self, error->message);
}

/* GIMP ignores a failure here and keeps whatever the output holds, so this always fills it. */
static gboolean process(GeglOperation *operation, GeglOperationContext *context, const char *pad,
                        const GeglRectangle *rect, G_GNUC_UNUSED int level) {
  Operation *self = (Operation *)operation;
  g_autoptr(GObject) input = gegl_operation_context_dup_object(context, "input");

  if (!input)
    return FALSE;
  g_rec_mutex_lock(&self->lock);
  if (self->flow)
    render(self, GEGL_BUFFER(input), gegl_operation_context_get_target(context, pad), rect);
  else
    gegl_operation_context_set_object(context, pad, input);
  if (*self->error && !has_dialog(operation))
    explain(self, self->error);
  g_rec_mutex_unlock(&self->lock);
  return TRUE;
}

/* The type */

static void init(GTypeInstance *instance, gpointer class) {
  Operation *self = (Operation *)instance;

  g_rec_mutex_init(&self->lock);
  self->values = g_new0(GValue, ((OperationClass *)class)->n_values);
  self->error = g_strdup("");
}

static void constructed(GObject *object) {
  Operation *self = (Operation *)object;

  parent_class->constructed(object);
  self->constructed = TRUE;
  follow_values(self);
}

static void finalize(GObject *object) {
  Operation *self = (Operation *)object;

  g_clear_pointer(&self->flow, gc_flow_free);
  g_clear_pointer(&self->recipe, g_ptr_array_unref);
  for (guint i = 0; i < class_of(self)->n_values; i++)
    g_value_unset(&self->values[i]);
  g_free(self->values);
  g_free(self->error);
  g_rec_mutex_clear(&self->lock);
  parent_class->finalize(object);
}

/* No "op-version": GIMP discards a saved filter whose version has changed. */
static void set_keys(GeglOperationClass *class, const GcFilter *filter) {
  static const char *const categories[GC_N_CATEGORIES] = {[GC_CATEGORY_GENERIC] = "generic",
                                                          [GC_CATEGORY_COLORS] = "color",
                                                          [GC_CATEGORY_BLUR] = "blur",
                                                          [GC_CATEGORY_ENHANCE] = "enhance"};
  const char *label = filter ? _(filter->label) : _("Recipe as _Text...");
  g_autofree char *name = g_strconcat("cuda:", filter ? filter->name : "recipe", NULL);
  g_autofree char *title = gc_text_plain_label(filter ? label : _("Recipe"));
  GcCategory category = filter ? filter->category : GC_CATEGORY_GENERIC;
  g_autofree char *menu = g_strconcat(MENU "/", _(gc_category_labels[category]), NULL);

  gegl_operation_class_set_keys(class, "name", name, "title", title, "description",
                                filter ? _(filter->blurb) : _("Apply several filters in one step"),
                                "categories", categories[category], NULL);
  if (!filter || !filter->repeats_gimp)
    gegl_operation_class_set_keys(class, "gimp:menu-path", menu, "gimp:menu-label", label, NULL);
}

static void class_init(gpointer data, gpointer filter) {
  OperationClass *class = data;
  GObjectClass *object = data;
  GeglOperationClass *operation = data;
  g_autoptr(GPtrArray) specs = gc_properties_list(filter);

  parent_class = g_type_class_peek_parent(class);
  class->filter = filter;
  class->n_values = specs->len - 1;
  object->set_property = set_property;
  object->get_property = get_property;
  object->constructed = constructed;
  object->finalize = finalize;
  for (guint i = 0; i < specs->len; i++)
    g_object_class_install_property(object, i + 1, specs->pdata[i]);

  operation->prepare = prepare;
  operation->get_cached_region = get_cached_region;
  operation->get_required_for_output = get_required_for_output;
  operation->get_invalidated_by_change = get_invalidated_by_change;
  operation->process = process;
  operation->threaded = FALSE;
  operation->cache_policy = GEGL_CACHE_POLICY_NEVER;
  set_keys(operation, filter);
}

void gc_operation_register(GTypeModule *module, const GcFilter *filter) {
  g_autofree char *name =
      g_strdelimit(g_strconcat("GcOperation_", filter ? filter->name : "recipe", NULL), "-", '_');
  GTypeInfo info = {.class_size = sizeof(OperationClass),
                    .class_init = class_init,
                    .class_data = filter,
                    .instance_size = sizeof(Operation),
                    .instance_init = init};
  GType known = g_type_from_name(name);

  if (known && g_type_get_plugin(known) != G_TYPE_PLUGIN(module))
    return;
  if (filter)
    gc_properties_register_enums(module, filter);
  g_type_module_register_type(module, GEGL_TYPE_OPERATION_FILTER, name, &info, 0);
}
