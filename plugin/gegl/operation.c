/* GEGL holds locks while it prepares or renders a graph, and GIMP answers a node's signals by
 * preparing that graph again. So only set_property() here may set a property or emit a signal. */
#include "plugin/gegl/operation.h"

#include "plugin/gegl/blocks.h"
#include "plugin/gegl/buffers.h"
#include "plugin/gegl/engines.h"
#include "plugin/gegl/failures.h"
#include "plugin/gegl/flow.h"
#include "plugin/gegl/keys.h"
#include "plugin/gegl/properties.h"

#include <gegl-plugin.h>
#include <glib/gi18n-lib.h>

/* GIMP starts with chunks of 128x128, and keeps to those if each takes long. So from these margins
 * on, a whole block is rendered at once and cached: fewer calls, but a longer wait for each. */
enum { WIDE_MARGIN_ON_CPU = 64, WIDE_MARGIN_ON_GPU = 1024 };

typedef struct {
  GeglOperationFilterClass parent;
  const GcFilter *filter; /* NULL for the recipe */
  guint n_values;         /* its properties, which are numbered from 1 */
} OperationClass;

typedef struct {
  GeglOperationFilter parent;
  GRecMutex lock;
  GValue *values;
  gboolean constructed;
  GcRecipe *recipe; /* NULL while the values are bad */
  char *error;      /* what is wrong with the values, or "" */
  char *caller;     /* the socket of a procedure call that applies it, or NULL: see failures.h */

  /* The input, as the flow was made for it. */
  const Babl *format, *format_read;
  GeglRectangle extent;
  guint64 generation;
  GcFlow *flow;          /* if NULL, the input passes through */
  GcBlocks *blocks;      /* NULL while each chunk is rendered by itself */
  GError *failure;       /* why the flow could not be made, or why the caller's render failed */
  gboolean has_rendered; /* some chunk, with this flow */

  /* These are atomic: GIMP paints on a thread of its own, which must not wait for a render. */
  gint input_changed, reach_x, reach_y;
} Operation;

static GObjectClass *parent_class;

static const OperationClass *class_of(const Operation *self) {
  return (const OperationClass *)G_OBJECT_GET_CLASS(self);
}

static void drop_flow(Operation *self) {
  g_clear_pointer(&self->flow, gc_flow_free);
  g_clear_pointer(&self->blocks, gc_blocks_free);
  g_clear_error(&self->failure);
  self->has_rendered = FALSE;
}

/* Values */

static void set_error(Operation *self, const GError *error) {
  g_autofree char *text = g_utf8_make_valid(error ? error->message : "", -1);

  if (g_str_equal(text, self->error))
    return;
  g_free(self->error);
  self->error = g_steal_pointer(&text);
  g_object_notify(G_OBJECT(self), GC_PROPERTY_ERROR);
  g_object_notify(G_OBJECT(self), GC_PROPERTY_HAS_ERROR);
}

static void update_recipe(Operation *self) {
  g_autoptr(GError) error = NULL;

  drop_flow(self);
  g_clear_pointer(&self->recipe, g_ptr_array_unref);
  g_clear_pointer(&self->caller, g_free);
  self->caller = gc_properties_read_caller(G_OBJECT(self));
  self->recipe = gc_properties_read(G_OBJECT(self), class_of(self)->filter, &error);
  set_error(self, error);
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
  Operation *self = (Operation *)object;

  if (g_str_equal(spec->name, GC_PROPERTY_ERROR) || g_str_equal(spec->name, GC_PROPERTY_HAS_ERROR))
    return;
  g_rec_mutex_lock(&self->lock);
  GValue *held = &self->values[id - 1];
  /* GIMP sets every property when one has changed, and a large kernel takes a while to read. */
  gboolean changed = self->constructed && g_param_values_cmp(spec, held, value) != 0;

  g_value_unset(held);
  g_value_copy(value, g_value_init(held, G_VALUE_TYPE(value)));
  if (changed)
    update_recipe(self);
  g_rec_mutex_unlock(&self->lock);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
  Operation *self = (Operation *)object;

  g_rec_mutex_lock(&self->lock);
  if (g_str_equal(spec->name, GC_PROPERTY_ERROR))
    g_value_set_string(value, self->error);
  else if (g_str_equal(spec->name, GC_PROPERTY_HAS_ERROR))
    g_value_set_boolean(value, *self->error != '\0');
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

  if (!self->recipe || self->failure || gegl_rectangle_is_empty(&self->extent) ||
      MAX(self->extent.width, self->extent.height) > GC_MAX_SIDE)
    return;
  gc_engines_read_settings();
  self->flow =
      gc_flow_new(self->recipe, self->format, &self->extent, self->generation, &self->failure);
  if (!self->flow)
    return;
  gc_flow_reach(self->flow, &x, &y);
  g_atomic_int_set(&self->reach_x, x);
  g_atomic_int_set(&self->reach_y, y);
  /* A new recipe may read the input in another format, which voids its measurements. */
  if (self->format_read != gc_flow_input_format(self->flow))
    g_atomic_int_set(&self->input_changed, TRUE);
  self->format_read = gc_flow_input_format(self->flow);
  if (self->extent.width == GC_MAX_SIDE && self->extent.height == GC_MAX_SIDE &&
      reaches_everywhere(self))
    g_clear_pointer(&self->flow, gc_flow_free);
}

/* 0 for no blocks. A procedure's result is one block, to be rendered whole or not at all. */
static int choose_block_side(const Operation *self) {
  if (!self->flow)
    return 0;
  if (self->caller)
    return MAX(self->extent.width, self->extent.height);

  int margin = gc_flow_margin(self->flow);

  if (margin < (gc_engines_use_cpu() ? WIDE_MARGIN_ON_CPU : WIDE_MARGIN_ON_GPU))
    return 0;
  return CLAMP(gc_div_up(6 * margin, GC_TILE) * GC_TILE, 1024, 4096);
}

static void update_blocks(Operation *self) {
  int side = choose_block_side(self);

  if (self->blocks && gc_blocks_side(self->blocks) != side)
    g_clear_pointer(&self->blocks, gc_blocks_free);
  if (!self->blocks && side)
    self->blocks = gc_blocks_new(&self->extent, gc_flow_output_format(self->flow), side);
}

/* Catches up with changes to the input. process() must not call this: GEGL has by then computed
 * only as much of the input as get_required_for_output() asked for. */
static void update_input(Operation *self) {
  GeglOperation *operation = GEGL_OPERATION(self);
  const Babl *format = gegl_operation_get_source_format(operation, "input");
  GeglRectangle extent = find_extent(operation);

  format = format ? format : babl_format("RGBA float");
  if (format != self->format || !gegl_rectangle_equal(&extent, &self->extent)) {
    drop_flow(self);
    self->format = format;
    self->extent = extent;
    self->generation = gc_generation_new();
  }
  if (!self->flow)
    make_flow(self);
  if (g_atomic_int_compare_and_exchange(&self->input_changed, TRUE, FALSE)) {
    self->generation = gc_generation_new();
    g_clear_pointer(&self->blocks, gc_blocks_free);
    if (self->flow)
      gc_flow_set_generation(self->flow, self->generation);
  }
  update_blocks(self);
}

static void prepare(GeglOperation *operation) {
  Operation *self = (Operation *)operation;

  g_rec_mutex_lock(&self->lock);
  update_input(self);
  gegl_operation_set_format(operation, "input",
                            self->flow ? gc_flow_input_format(self->flow) : self->format);
  gegl_operation_set_format(operation, "output",
                            self->flow ? gc_flow_output_format(self->flow) : self->format);
  g_rec_mutex_unlock(&self->lock);
}

static gboolean uses_blocks(const Operation *self, const GeglRectangle *rect) {
  return self->blocks && gegl_rectangle_contains(&self->extent, rect);
}

/* The result includes @rect, which passes through after a failure. */
static GeglRectangle find_needed_input(const Operation *self, const GeglRectangle *rect) {
  GeglRectangle needed = uses_blocks(self, rect) ? gc_blocks_missing(self->blocks, rect) : *rect;

  if (self->flow && !gegl_rectangle_is_empty(&needed))
    needed = gc_flow_needs(self->flow, &needed);
  gegl_rectangle_bounding_box(&needed, &needed, rect);
  return needed;
}

static GeglRectangle get_required_for_output(GeglOperation *operation,
                                             G_GNUC_UNUSED const char *pad,
                                             const GeglRectangle *rect) {
  Operation *self = (Operation *)operation;

  g_rec_mutex_lock(&self->lock);
  update_input(self);
  GeglRectangle needed = find_needed_input(self, rect);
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

/* GEGL does not call get_invalidated_by_change() for a node that it passes by. */
static void note_invalidation(Operation *self) {
  if (gegl_node_get_passthrough(GEGL_OPERATION(self)->node))
    g_atomic_int_set(&self->input_changed, TRUE);
}

static void attach(GeglOperation *operation) {
  GEGL_OPERATION_CLASS(parent_class)->attach(operation);
  g_signal_connect_object(operation->node, "invalidated", G_CALLBACK(note_invalidation), operation,
                          G_CONNECT_SWAPPED);
}

/* Rendering */

static void report_failure(const Operation *self, const char *cause) {
  if (self->caller && gc_failures_report(self->caller, cause))
    return;

  const char *name = gegl_operation_get_name(GEGL_OPERATION(self));
  g_autofree char *message = g_strdup_printf(
      /* Translators: the name of an operation, and the cause. */
      self->has_rendered ? _("%s left a part of the picture unfiltered: %s")
                         : _("%s left the picture as it was: %s"),
      name, cause);

  gc_show_message_once(message);
}

/* GIMP's dialog follows each property of the node by its name. */
static gboolean has_dialog(const GeglOperation *operation) {
  return g_signal_handler_find(operation->node, G_SIGNAL_MATCH_ID | G_SIGNAL_MATCH_DETAIL,
                               g_signal_lookup("notify", G_TYPE_OBJECT),
                               g_quark_from_static_string(GC_PROPERTY_ERROR), NULL, NULL,
                               NULL) != 0;
}

static gboolean render_blocks(Operation *self, GeglOperationContext *context, GeglBuffer *input,
                              const GeglRectangle *rect, GError **error) {
  GeglRectangle missing = gc_blocks_missing(self->blocks, rect);
  GeglBuffer *result = gc_blocks_buffer(self->blocks);

  if (!gegl_rectangle_is_empty(&missing) &&
      !gc_flow_render(self->flow, input, result, &missing, error))
    return FALSE;
  gc_blocks_add(self->blocks, &missing);
  gegl_operation_context_set_object(context, "output", G_OBJECT(result));
  return TRUE;
}

static gboolean render_chunk(Operation *self, GeglOperationContext *context, GeglBuffer *input,
                             const GeglRectangle *rect, GError **error) {
  GeglBuffer *output = gegl_operation_context_get_target(context, "output");

  if (!gegl_rectangle_contains(&self->extent, rect))
    gegl_buffer_copy(input, rect, GEGL_ABYSS_NONE, output, rect);
  return gc_flow_render(self->flow, input, output, rect, error);
}

/* Above level 0, the operations before this one may have rendered only that level of the mipmap.
 * Lengths are in pixels of level 0, so the input is enlarged again. What is measured from it must
 * not serve a later render at full size. */
static gboolean render_mipmap(Operation *self, GeglOperationContext *context, GeglBuffer *input,
                              const GeglRectangle *rect, int level, GError **error) {
  GeglRectangle needed = gc_flow_needs(self->flow, rect);
  g_autoptr(GeglBuffer) enlarged =
      gc_buffer_enlarge_level(input, &needed, gc_flow_input_format(self->flow), level);

  g_atomic_int_set(&self->input_changed, TRUE);
  return render_chunk(self, context, enlarged, rect, error);
}

static gboolean has_blocks_for(const Operation *self, const GeglRectangle *rect) {
  return uses_blocks(self, rect) && gc_blocks_missing(self->blocks, rect).width == 0;
}

/* Sets the output, or reports why it cannot. */
static gboolean render(Operation *self, GeglOperationContext *context, GeglBuffer *input,
                       const GeglRectangle *rect, int level) {
  g_autoptr(GError) error = NULL;
  gboolean done = FALSE;

  if (*self->error && !has_dialog(GEGL_OPERATION(self)))
    report_failure(self, self->error);
  if (self->failure)
    report_failure(self, self->failure->message);
  if (!self->flow || self->failure)
    return FALSE;

  if (level > 0 && !has_blocks_for(self, rect))
    done = render_mipmap(self, context, input, rect, level, &error);
  else if (uses_blocks(self, rect))
    done = render_blocks(self, context, input, rect, &error);
  else
    done = render_chunk(self, context, input, rect, &error);
  self->has_rendered |= done;
  if (!done)
    report_failure(self, error->message);
  /* The procedure has failed, so its later chunks must not be filtered either. */
  if (!done && self->caller)
    self->failure = g_steal_pointer(&error);
  return done;
}

/* GIMP ignores a failure and keeps whatever the output holds, so a failure outputs the input. */
static gboolean process(GeglOperation *operation, GeglOperationContext *context, const char *pad,
                        const GeglRectangle *rect, int level) {
  Operation *self = (Operation *)operation;
  g_autoptr(GObject) input = gegl_operation_context_dup_object(context, "input");

  if (!input)
    return FALSE;
  g_rec_mutex_lock(&self->lock);
  if (!render(self, context, GEGL_BUFFER(input), rect, level))
    gegl_operation_context_set_object(context, pad, input);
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
  update_recipe(self);
}

static void finalize(GObject *object) {
  Operation *self = (Operation *)object;

  drop_flow(self);
  g_clear_pointer(&self->recipe, g_ptr_array_unref);
  for (guint i = 0; i < class_of(self)->n_values; i++)
    g_value_unset(&self->values[i]);
  g_free(self->caller);
  g_free(self->values);
  g_free(self->error);
  g_rec_mutex_clear(&self->lock);
  parent_class->finalize(object);
}

static void class_init(gpointer data, gpointer filter) {
  OperationClass *class = data;
  GObjectClass *object = data;
  GeglOperationClass *operation = data;
  g_autoptr(GPtrArray) specs = gc_properties_list(filter);

  parent_class = g_type_class_peek_parent(class);
  class->filter = filter;
  class->n_values = specs->len;
  object->set_property = set_property;
  object->get_property = get_property;
  object->constructed = constructed;
  object->finalize = finalize;
  for (guint i = 0; i < specs->len; i++)
    g_object_class_install_property(object, i + 1, specs->pdata[i]);

  operation->prepare = prepare;
  operation->attach = attach;
  operation->get_required_for_output = get_required_for_output;
  operation->get_invalidated_by_change = get_invalidated_by_change;
  operation->process = process;
  operation->threaded = FALSE;
  operation->cache_policy = GEGL_CACHE_POLICY_NEVER;
  gc_keys_set(operation, filter);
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
