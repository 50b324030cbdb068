/* Lets a test build and render a GEGL graph: a buffer and then a line of operations. See
 * tests/support/operations.py. Texts follow their request, and its first number is their length. */
#include "tests/gegl/values.h"
#include "tests/support/serve.h"

#include <gegl-plugin.h>
#include <locale.h>

static GeglBuffer *buffer;
static GeglNode *graph;
static GPtrArray *nodes;
static GString *messages;
static GeglRectangle invalid;

static void note_message(G_GNUC_UNUSED const char *domain, G_GNUC_UNUSED GLogLevelFlags level,
                         const char *message, G_GNUC_UNUSED gpointer data) {
  g_string_append_printf(messages, "%s\n", message);
}

static void note_invalid(G_GNUC_UNUSED GeglNode *node, const GeglRectangle *rect,
                         G_GNUC_UNUSED gpointer data) {
  gegl_rectangle_bounding_box(&invalid, &invalid, rect);
}

static GeglNode *last_node(void) {
  return nodes->pdata[nodes->len - 1];
}

static GeglRectangle rect_from(const int *n) {
  return (GeglRectangle){n[0], n[1], n[2], n[3]};
}

static size_t count_bytes(const GeglRectangle *rect, const Babl *format) {
  return (size_t)rect->width * (size_t)rect->height *
         (size_t)babl_format_get_bytes_per_pixel(format);
}

static void paint(GeglRectangle rect) {
  g_autofree void *pixels = gc_take_bytes(count_bytes(&rect, gegl_buffer_get_format(buffer)));

  gegl_buffer_set(buffer, &rect, 0, NULL, pixels, GEGL_AUTO_ROWSTRIDE);
}

/* Replies with the part of the result that a canvas would have to draw again. */
static void paint_and_watch(GeglRectangle rect, GString *reply) {
  gulong handler = g_signal_connect(last_node(), "invalidated", G_CALLBACK(note_invalid), NULL);

  invalid = (GeglRectangle){0};
  paint(rect);
  g_signal_handler_disconnect(last_node(), handler);
  gegl_rectangle_intersect(&invalid, &invalid, gegl_buffer_get_extent(buffer));
  g_string_printf(reply, "%d %d %d %d", invalid.x, invalid.y, invalid.width, invalid.height);
}

/* The format's name, an ICC profile of @profile_bytes, and the pixels. */
static void start_graph(const char *name, int profile_bytes, GeglRectangle extent) {
  g_autofree char *profile = gc_take_bytes((size_t)profile_bytes);
  const char *problem = NULL;
  const Babl *space = profile_bytes
                          ? babl_space_from_icc(profile, profile_bytes,
                                                BABL_ICC_INTENT_RELATIVE_COLORIMETRIC, &problem)
                          : NULL;

  g_assert_null(problem);
  g_clear_object(&graph);
  g_clear_object(&buffer);
  buffer = gegl_buffer_new(&extent, babl_format_with_space(name, space));
  paint(extent);
  graph = gegl_node_new();
  g_ptr_array_set_size(nodes, 0);
  g_ptr_array_add(
      nodes, gegl_node_new_child(graph, "operation", "gegl:buffer-source", "buffer", buffer, NULL));
}

static void append(const char *operation, GError **error) {
  if (!gegl_has_operation(operation)) {
    g_set_error(error, G_KEY_FILE_ERROR, 0, "there is no %s", operation);
    return;
  }
  GeglNode *node = gegl_node_new_child(graph, "operation", operation, NULL);
  if (gegl_node_has_pad(node, "input"))
    gegl_node_link(last_node(), node);
  g_ptr_array_add(nodes, node);
}

/* @setting is NAME=VALUE. */
static void set(GeglNode *node, const char *setting) {
  g_auto(GStrv) parts = g_strsplit(setting, "=", 2);

  gc_node_set_text(node, parts[0], parts[1]);
}

static void get(GeglNode *node, const char *name, GString *reply) {
  g_auto(GValue) value = G_VALUE_INIT;
  g_auto(GValue) text = G_VALUE_INIT;

  g_object_get_property(G_OBJECT(gegl_node_get_gegl_operation(node)), name, &value);
  g_value_transform(&value, g_value_init(&text, G_TYPE_STRING));
  g_string_assign(reply, g_value_get_string(&text));
}

static void refuse_signal(G_GNUC_UNUSED GObject *object, const GParamSpec *spec) {
  g_error("%s was set during a render", spec->name);
}

/* In the buffer's space, at 1 / @shrink of the size. GIMP 3 deadlocks if a node's property is set
 * meanwhile, so that is fatal here. */
static void render(const char *name, GeglRectangle rect, int shrink, GString *reply) {
  const Babl *format = babl_format_with_space(name, gegl_buffer_get_format(buffer));

  g_string_set_size(reply, count_bytes(&rect, format));
  memset(reply->str, 0xff, reply->len);
  for (guint i = 0; i < nodes->len; i++)
    g_signal_connect(nodes->pdata[i], "notify", G_CALLBACK(refuse_signal), NULL);
  gegl_node_blit(last_node(), 1.0 / shrink, &rect, format, reply->str, GEGL_AUTO_ROWSTRIDE,
                 GEGL_BLIT_DEFAULT);
  for (guint i = 0; i < nodes->len; i++)
    g_signal_handlers_disconnect_by_func(nodes->pdata[i], refuse_signal, NULL);
}

/* Replies with the microseconds that a render into a buffer takes. */
static void time_render(GeglRectangle rect, GString *reply) {
  g_autoptr(GeglBuffer) result = gegl_buffer_new(&rect, gegl_buffer_get_format(buffer));
  gint64 start = g_get_monotonic_time();

  gegl_node_blit_buffer(last_node(), result, &rect, 0, GEGL_ABYSS_NONE);
  g_string_printf(reply, "%" G_GINT64_FORMAT, g_get_monotonic_time() - start);
}

static void describe_property(const char *operation, GParamSpec *spec, GString *reply) {
  g_autofree char *head = g_strdup_printf("operation %s %s", operation, spec->name);

  if (G_IS_PARAM_SPEC_DOUBLE(spec)) {
    const GParamSpecDouble *number = G_PARAM_SPEC_DOUBLE(spec);

    g_string_append_printf(reply, "%s double %g to %g = %g\n", head, number->minimum,
                           number->maximum, number->default_value);
  } else if (G_IS_PARAM_SPEC_INT(spec)) {
    const GParamSpecInt *number = G_PARAM_SPEC_INT(spec);

    g_string_append_printf(reply, "%s int %d to %d = %d\n", head, number->minimum, number->maximum,
                           number->default_value);
  } else if (G_IS_PARAM_SPEC_ENUM(spec)) {
    g_string_append_printf(reply, "%s enum = %d\n", head, G_PARAM_SPEC_ENUM(spec)->default_value);
    for (const GEnumValue *value = G_PARAM_SPEC_ENUM(spec)->enum_class->values; value->value_nick;
         value++)
      g_string_append_printf(reply, "%s %s is %d\n", head, value->value_nick, value->value);
  } else {
    g_autofree char *start = g_strdup_value_contents(g_param_spec_get_default_value(spec));

    g_string_append_printf(reply, "%s %s = %s\n", head,
                           G_IS_PARAM_SPEC_STRING(spec) ? "string" : "boolean", start);
  }
}

static void list_signatures(GString *reply) {
  guint n_operations = 0, n_specs = 0;
  g_autofree char **names = gegl_list_operations(&n_operations);

  for (guint i = 0; i < n_operations; i++) {
    if (!g_str_has_prefix(names[i], "cuda:"))
      continue;
    g_autofree GParamSpec **specs = gegl_operation_list_properties(names[i], &n_specs);

    for (guint p = 0; p < n_specs; p++)
      describe_property(names[i], specs[p], reply);
  }
}

/* @path is "OPERATION KEY" or "OPERATION PROPERTY KEY". */
static void read_key(const char *path, GString *reply) {
  g_auto(GStrv) words = g_strsplit(path, " ", 3);
  const char *value = words[2] ? gegl_operation_get_property_key(words[0], words[1], words[2])
                               : gegl_operation_get_key(words[0], words[1]);

  g_string_assign(reply, value ? value : "");
}

static void answer(const char *command, const int *n, GString *reply, GError **error) {
  g_autofree char *text = gc_take_bytes((size_t)n[0]);

  if (g_str_equal(command, "buffer"))
    start_graph(text, n[1], rect_from(n + 2));
  else if (g_str_equal(command, "paint"))
    paint_and_watch(rect_from(n + 1), reply);
  else if (g_str_equal(command, "append"))
    append(text, error);
  else if (g_str_equal(command, "set"))
    set(nodes->pdata[n[1]], text);
  else if (g_str_equal(command, "get"))
    get(nodes->pdata[n[1]], text, reply);
  else if (g_str_equal(command, "watch"))
    g_signal_connect(nodes->pdata[n[1]], text, G_CALLBACK(g_get_monotonic_time), NULL);
  else if (g_str_equal(command, "render"))
    render(text, rect_from(n + 1), n[5], reply);
  else if (g_str_equal(command, "bypass"))
    gegl_node_set_passthrough(nodes->pdata[n[1]], n[2]);
  else if (g_str_equal(command, "time"))
    time_render(rect_from(n + 1), reply);
  else if (g_str_equal(command, "signatures"))
    list_signatures(reply);
  else if (g_str_equal(command, "key"))
    read_key(text, reply);
  else if (g_str_equal(command, "messages")) {
    g_string_assign(reply, messages->str);
    g_string_truncate(messages, 0);
  } else
    g_set_error(error, G_KEY_FILE_ERROR, 0, "no such command");
}

int main(int argc, char **argv) {
  setlocale(LC_MESSAGES, "");
  nodes = g_ptr_array_new();
  messages = g_string_new(NULL);
  g_log_set_handler(NULL, G_LOG_LEVEL_MESSAGE, note_message, NULL);
  gegl_init(&argc, &argv);
  g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
  gc_serve(answer);
  return 0;
}
