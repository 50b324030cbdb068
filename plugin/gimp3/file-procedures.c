#include "plugin/batch/file-procedures.h"

static gboolean succeeded(GimpValueArray *reply) {
  return reply && GIMP_VALUES_GET_ENUM(reply, 0) == GIMP_PDB_SUCCESS;
}

static void set_flag(GObject *config, const char *name, gboolean on) {
  if (g_object_class_find_property(G_OBJECT_GET_CLASS(config), name))
    g_object_set(config, name, on, NULL);
}

/* The loaders to call directly: GIMP 3.0's gimp_file_load() cannot call a loader that takes a
 * choice, and makes layers of mipmaps. */
static GimpProcedure *special_loader(const char *extension) {
  static const char *const kinds[][2] = {{"dcx", "dcx"}, {"dds", "dds"}, {"eps", "eps"},
                                         {"j2c", "j2k"}, {"j2k", "j2k"}, {"jpc", "j2k"},
                                         {"ps", "ps"},   {"svg", "svg"}};

  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
    if (g_ascii_strcasecmp(extension, kinds[i][0]) == 0) {
      g_autofree char *name = g_strdup_printf("file-%s-load", kinds[i][1]);

      return gimp_pdb_lookup_procedure(gimp_get_pdb(), name);
    }
  return NULL;
}

static GcObject load_with(GimpProcedure *loader, GFile *file) {
  g_autoptr(GimpProcedureConfig) config = gimp_procedure_create_config(loader);

  g_object_set(config, "run-mode", GIMP_RUN_NONINTERACTIVE, "file", file, NULL);
  set_flag(G_OBJECT(config), "load-mipmaps", FALSE);

  GimpValueArray *reply = gimp_procedure_run_config(loader, config);
  GcObject image = succeeded(reply) ? GIMP_VALUES_GET_IMAGE(reply, 1) : GC_NO_OBJECT;

  g_clear_pointer(&reply, gimp_value_array_unref);
  return image;
}

GcObject gc_run_loader(const char *path, const GcFileFormat *format) {
  g_autoptr(GFile) file = g_file_new_for_path(path);
  const char *extension = gc_file_extension(path);
  GimpProcedure *loader =
      format == gc_file_format_find(extension) ? special_loader(extension) : NULL;
  GcObject image = loader ? load_with(loader, file) : gimp_file_load(GIMP_RUN_NONINTERACTIVE, file);

  /* The batch's gimprc sets the policy to rotate. */
  if (image && format != &gc_file_xcf && !gimp_image_policy_rotate(image, FALSE))
    return GC_NO_OBJECT;
  return image;
}

gboolean gc_run_saver(GcObject image, G_GNUC_UNUSED GcObject layer, const char *path,
                      const GcFileFormat *format) {
  g_autoptr(GFile) file = g_file_new_for_path(path);
  GimpProcedure *psd =
      format == &gc_file_psd ? gimp_pdb_lookup_procedure(gimp_get_pdb(), "file-psd-export") : NULL;

  if (!psd)
    return gimp_file_save(GIMP_RUN_NONINTERACTIVE, image, file, NULL);

  g_autoptr(GimpProcedureConfig) config = gimp_procedure_create_config(psd);
  g_autoptr(GimpColorProfile) profile = gimp_image_get_color_profile(image);

  /* A picture without a profile should not gain one. */
  g_object_set(config, "run-mode", GIMP_RUN_NONINTERACTIVE, "image", image, "file", file, NULL);
  set_flag(G_OBJECT(config), "include-color-profile", profile != NULL);
  for (const char *const *name = (const char *const[]){"include-exif", "include-iptc",
                                                       "include-xmp", "include-thumbnail", NULL};
       *name; name++)
    set_flag(G_OBJECT(config), *name, FALSE);

  GimpValueArray *reply = gimp_procedure_run_config(psd, config);
  gboolean saved = succeeded(reply);

  g_clear_pointer(&reply, gimp_value_array_unref);
  return saved;
}
