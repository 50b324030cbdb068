/* Prints docs/filters.md from the filters' descriptors. With --examples it prints each filter's
 * example recipe instead, for the benchmark and the pictures. */
#include "engine/api/step.h"
#include "engine/base/text.h"
#include "engine/filters/registry.h"

static const char introduction[] =
    "<!-- Made from the filters' descriptors by `make update-docs`. Change those, not this. -->\n"
    "# Filter reference\n\n"
    "Each filter is a step for [recipes](scripting.md#recipes). Most are also an entry under "
    "Filters > CUDA,\n"
    "and a procedure whose arguments are `run-mode image drawable` and then the parameters in the\n"
    "order shown. The [rules for every filter](scripting.md#rules-for-every-filter) cover\n"
    "precisions, borders, selections and accuracy. The histogram has\n"
    "[its own page](histogram.md), and [Worked examples](jobs.md) puts filters together.\n\n"
    "*Linear* values are proportional to light, and *perceptual* ones are encoded by the\n"
    "image's tone curve, mostly sRGB's. GEGL is the library behind GIMP's own filters. The\n"
    "column Argument gives a parameter's type in the procedure.\n\n"
    "The pictures show before on the left and after on the right. The photograph is NASA's\n"
    "portrait of Eileen Collins, and the rocket is SpaceX's. Both are in the public domain,\n"
    "as scikit-image ships them.\n\n";

static const char *type_in_procedure(const GcFilter *filter, int index) {
  static const char *const names[] = {"integer", "float", "string"};

  return index < filter->n_positional ? names[gc_param_argument(&filter->params[index])] : "none";
}

static void print_ways_in(const GcFilter *filter) {
  g_autofree char *entry = gc_text_plain_label(filter->label);

  g_print("The procedure is `plug-in-cuda-%s`.", filter->name);
  if (filter->repeats_gimp)
    g_print(" It has no menu entry, as GIMP's own tools do the same for one picture.");
  else if (!filter->has_own_window)
    g_print(" In the menu it is **%s**.", entry);
  g_print("\n\n");
}

static void print_filter(const GcFilter *filter) {
  g_print("\n## %s\n\n%s\n\n", filter->name, filter->help);
  if (filter->makes_image)
    g_print(
        "The procedure is `plug-in-cuda-%s`, which returns a [new image](dialogs.md#upscale). In "
        "a recipe it is for [batches](batch.md).\n\n",
        filter->name);
  else if (filter->needs)
    g_print("It is for [batches](batch.md). Inside GIMP, use %s.\n\n", filter->gimp_command);
  else
    print_ways_in(filter);
  g_print("| Parameter | Values | Default | Argument | Meaning |\n|---|---|---|---|---|\n");
  for (int i = 0; i < filter->n_params; i++) {
    const GcParam *param = &filter->params[i];
    g_autofree char *allowed = gc_param_describe(param);
    const char *unset = gc_param_is_number(param) ? "auto" : "none";

    g_print("| `%s` | %s | %s | %s | %s |\n", param->name, allowed,
            param->default_text ? param->default_text : unset, type_in_procedure(filter, i),
            param->help);
  }
  g_print("\n    %s\n\n![Before and after %s](images/%s.jpg)\n", filter->example, filter->name,
          filter->name);
}

static void print_contents(GcCategory category) {
  const char *separator = "";

  g_print("- **%s:**", gc_category_labels[category]);
  for (int i = 0; gc_filters[i]; i++) {
    if (gc_filters[i]->category != category)
      continue;
    g_print("%s [%s](#%s)", separator, gc_filters[i]->name, gc_filters[i]->name);
    separator = ",";
  }
  g_print("\n");
}

/* For the tests that walk the menu: a line for each filter, then one for each of its parameters. */
static void print_table(void) {
  for (const GcFilter *const *each = gc_filters; *each; each++) {
    const GcFilter *filter = *each;
    const char *entry = filter->makes_image                                  ? "image"
                        : filter->needs || !gc_filter_has_menu_entry(filter) ? "none"
                        : gc_filter_has_operation_in_menu(filter)            ? "operation"
                                                                             : "dialog";
    g_autofree char *label = gc_text_plain_label(filter->label);
    g_autoptr(GcStep) defaults = gc_step_new(filter);

    g_print("filter\t%s\t%s\t%s\t%s\n", filter->name, gc_category_labels[filter->category], label,
            entry);
    for (const GcParam *param = filter->params; param < filter->params + filter->n_params;
         param++) {
      g_autofree char *caption = gc_text_plain_label(param->label);
      gboolean is_number = param->type == GC_PARAM_INT || param->type == GC_PARAM_NUMBER;

      if (is_number && param->default_text && gc_step_uses(defaults, (int)(param - filter->params)))
        g_print("number\t%s\t%s\t%s\t%g\t%g\t%d\t%d\n", param->name, caption, param->default_text,
                param->slider_max, param->max, param->digits, param->unit == GC_UNIT_PIXELS);
    }
  }
}

int main(int argc, char **argv) {
  if (argc > 1 && g_str_equal(argv[1], "--examples")) {
    for (int i = 0; gc_filters[i]; i++)
      g_print("%s\n", gc_filters[i]->example);
    return 0;
  }
  if (argc > 1 && g_str_equal(argv[1], "--table")) {
    print_table();
    return 0;
  }
  g_print("%s", introduction);
  for (GcCategory category = 0; category < GC_N_CATEGORIES; category++)
    if (category != GC_CATEGORY_RECIPES)
      print_contents(category);
  for (int i = 0; gc_filters[i]; i++)
    print_filter(gc_filters[i]);
  return 0;
}
