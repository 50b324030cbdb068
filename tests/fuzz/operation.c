/* The operations' properties, which an XCF file may hold any values for. The bytes up to a NUL are
 * the text of every text property. Their hash chooses the operation and its other values. */
#include "plugin/gegl/operation.h"
#include "engine/filters/registry.h"
#include "fuzz.h"
#include "plugin/gegl/properties.h"

#include <gegl-plugin.h>
#include <sanitizer/lsan_interface.h>
#include <string.h>

enum { WIDTH = 5, HEIGHT = 4 };

gboolean gegl_module_register(GTypeModule *module);

static void init_module_class(gpointer class, G_GNUC_UNUSED gpointer data) {
  G_TYPE_MODULE_CLASS(class)->load = gegl_module_register;
}

static void ignore(G_GNUC_UNUSED const char *domain, G_GNUC_UNUSED GLogLevelFlags level,
                   const char *message, G_GNUC_UNUSED gpointer data) {
  g_assert_true(g_utf8_validate(message, -1, NULL));
}

static void start(void) {
  GTypeInfo info = {.class_size = sizeof(GTypeModuleClass),
                    .class_init = init_module_class,
                    .instance_size = sizeof(GTypeModule)};

  g_setenv("GIMP_CUDA_BACKEND", "cpu", TRUE);
  g_setenv("GIMP_CUDA_MEMORY_MB", "8", TRUE);
  g_setenv("XDG_DATA_HOME", "/nonexistent", TRUE); /* where a copy may be installed */
  g_log_set_handler(NULL, G_LOG_LEVEL_MESSAGE, ignore, NULL);
  __lsan_disable(); /* GEGL's own modules leak as they load */
  gegl_init(NULL, NULL);
  __lsan_enable();
  g_type_module_use(
      g_object_new(g_type_register_static(G_TYPE_TYPE_MODULE, "GcFuzzed", &info, 0), NULL));
}

/* The ends of a range are the likeliest to be wrong. */
static double pick(GRand *dice, double low, double high) {
  double near_low = MIN(low + g_rand_double(dice) * 8, high);
  const double choices[] = {low, high, near_low, near_low, CLAMP(0, low, high)};

  return choices[g_rand_int_range(dice, 0, G_N_ELEMENTS(choices))];
}

static void set_value(GeglNode *node, GParamSpec *spec, GRand *dice, const char *text) {
  if (G_IS_PARAM_SPEC_STRING(spec)) {
    gegl_node_set(node, spec->name, *text ? text : NULL, NULL);
  } else if (g_rand_boolean(dice)) {
    return;
  } else if (G_IS_PARAM_SPEC_DOUBLE(spec)) {
    const GParamSpecDouble *number = G_PARAM_SPEC_DOUBLE(spec);

    gegl_node_set(node, spec->name, pick(dice, number->minimum, number->maximum), NULL);
  } else if (G_IS_PARAM_SPEC_INT(spec)) {
    const GParamSpecInt *number = G_PARAM_SPEC_INT(spec);

    gegl_node_set(node, spec->name, (int)pick(dice, number->minimum, number->maximum), NULL);
  } else if (G_IS_PARAM_SPEC_ENUM(spec)) {
    int n_values = (int)G_PARAM_SPEC_ENUM(spec)->enum_class->n_values;

    gegl_node_set(node, spec->name, g_rand_int_range(dice, 0, n_values), NULL);
  } else {
    gegl_node_set(node, spec->name, g_rand_boolean(dice), NULL);
  }
}

static char *pick_operation(GRand *dice) {
  int n_filters = 0;

  while (gc_filters[n_filters])
    n_filters++;
  int i = g_rand_int_range(dice, 0, n_filters + 3);
  gboolean own = i < n_filters && gc_filter_has_operation(gc_filters[i]);

  return g_strconcat("cuda:", own ? gc_filters[i]->name : "recipe", NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static gboolean started;
  g_autofree char *text = g_strndup((const char *)data, size);
  g_autoptr(GBytes) bytes = g_bytes_new(data, size);
  g_autoptr(GRand) dice = g_rand_new_with_seed(g_bytes_hash(bytes));
  g_autofree char *name = pick_operation(dice);
  const GeglRectangle extent = {-2, 3, WIDTH, HEIGHT};
  guchar pixels[WIDTH * HEIGHT * 3], result[sizeof pixels];
  g_autofree char *error = NULL;
  guint n_specs = 0;

  if (!started)
    start();
  started = TRUE;
  for (size_t i = 0; i < sizeof pixels; i++)
    pixels[i] = (guchar)g_rand_int(dice);
  const Babl *format = babl_format("R'G'B' u8");
  g_autoptr(GeglBuffer) buffer = gegl_buffer_new(&extent, format);
  g_autoptr(GeglNode) graph = gegl_node_new();
  GeglNode *node = gegl_node_new_child(graph, "operation", name, NULL);
  g_autofree GParamSpec **specs = gegl_operation_list_properties(name, &n_specs);

  g_assert_cmpuint(n_specs, >, 0);
  gegl_buffer_set(buffer, &extent, 0, format, pixels, GEGL_AUTO_ROWSTRIDE);
  gegl_node_link(
      gegl_node_new_child(graph, "operation", "gegl:buffer-source", "buffer", buffer, NULL), node);
  for (guint i = 0; i < n_specs; i++)
    set_value(node, specs[i], dice, text);
  gegl_node_blit(node, 1, &extent, format, result, GEGL_AUTO_ROWSTRIDE, GEGL_BLIT_DEFAULT);

  gegl_node_get(node, GC_PROPERTY_ERROR, &error, NULL);
  g_assert_true(g_utf8_validate(error, -1, NULL));
  g_assert_true(!*error || memcmp(pixels, result, sizeof pixels) == 0);
  return 0;
}
