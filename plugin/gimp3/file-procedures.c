#include "plugin/batch/file-procedures.h"

#include "batch/plan/files.h"
#include "engine/base/error.h"

#include <glib/gi18n-lib.h>

static gboolean succeeded(GimpValueArray *reply) {
  return reply && GIMP_VALUES_GET_ENUM(reply, 0) == GIMP_PDB_SUCCESS;
}

static void set_flag(GObject *config, const char *name, gboolean on) {
  if (g_object_class_find_property(G_OBJECT_GET_CLASS(config), name))
    g_object_set(config, name, on, NULL);
}

/* Those that gimp_file_load() does not serve. In 3.0 it cannot call a loader that takes a choice.
 * It also makes layers of mipmaps, and goes by a signature that an Alias PIX may have by chance. */
static GimpProcedure *special_loader(const char *extension) {
  static const char *const kinds[][2] = {{"als", "pix"}, {"dcx", "dcx"}, {"dds", "dds"},
                                         {"eps", "eps"}, {"j2c", "j2k"}, {"j2k", "j2k"},
                                         {"jpc", "j2k"}, {"pcc", "pcx"}, {"pcx", "pcx"},
                                         {"pix", "pix"}, {"ps", "ps"},   {"svg", "svg"}};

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

  /* The batch's gimprc says to turn it. */
  if (image && format != &gc_file_xcf && !gimp_image_policy_rotate(image, FALSE))
    return GC_NO_OBJECT;
  return image;
}

GcObject gc_run_unoptimize(GcObject image, GcObject layer) {
  GimpProcedure *procedure =
      gimp_pdb_lookup_procedure(gimp_get_pdb(), "plug-in-animationunoptimize");
  GimpValueArray *reply =
      procedure ? gimp_procedure_run(procedure, "run-mode", GIMP_RUN_NONINTERACTIVE, "image", image,
                                     "drawables", (GcObject[]){layer, NULL}, NULL)
                : NULL;
  GcObject whole = succeeded(reply) ? GIMP_VALUES_GET_IMAGE(reply, 1) : GC_NO_OBJECT;

  g_clear_pointer(&reply, gimp_value_array_unref);
  return whole;
}

/* The formats whose defaults will not do. For the others, GIMP goes by the extension. */
static const char *exporter_of(const GcFileFormat *format) {
  static const char *const exporters[][2] = {
      {"JPEG", "file-jpeg-export"},      {"PNG", "file-png-export"},
      {"TIFF", "file-tiff-export"},      {"WebP", "file-webp-export"},
      {"GIF", "file-gif-export"},        {"PSD", "file-psd-export"},
      {"JPEG XL", "file-jpegxl-export"}, {"HEIF", "file-heif-export"},
      {"AVIF", "file-heif-av1-export"}};

  for (size_t i = 0; i < G_N_ELEMENTS(exporters); i++)
    if (g_str_equal(format->name, exporters[i][0]))
      return exporters[i][1];
  return NULL;
}

static void set_options(GObject *config, const GcSaveOptions *o) {
  static const char *const subsampling[2][2] = {{"sub-sampling-1x1", "sub-sampling-1x2"},
                                                {"sub-sampling-2x1", "sub-sampling-2x2"}};
  static const char *const compressions[] = {[GC_TIFF_NONE] = "none",
                                             [GC_TIFF_LZW] = "lzw",
                                             [GC_TIFF_PACKBITS] = "packbits",
                                             [GC_TIFF_DEFLATE] = "adobe_deflate"};

  set_flag(config, "include-color-profile", o->with_profile);
  set_flag(config, "include-comment", o->comment != NULL);
  set_flag(config, "include-exif", o->with_tags);
  set_flag(config, "include-iptc", o->with_tags);
  set_flag(config, "include-xmp", o->with_tags);
  set_flag(config, "include-thumbnail", FALSE);
  if (o->format == &gc_file_jpeg)
    g_object_set(config, "quality", o->quality / 100.0, "progressive", FALSE, "sub-sampling",
                 subsampling[o->halved_across][o->halved_down], NULL);
  else if (o->format == &gc_file_png)
    g_object_set(config, "compression", 6, "bkgd", FALSE, "time", FALSE, "save-transparent", TRUE,
                 NULL);
  else if (o->format == &gc_file_tiff)
    g_object_set(config, "compression", compressions[o->compression], "bigtiff", o->big, NULL);
  else if (o->format == &gc_file_webp)
    g_object_set(config, "lossless", o->lossless, "quality", (double)o->quality, "animation",
                 o->animated, "minimize-size", FALSE, "default-delay", 100, NULL);
  else if (o->format == &gc_file_gif)
    g_object_set(config, "as-animation", o->animated, "default-dispose", "replace", NULL);
}

gboolean gc_run_saver(GcObject image, G_GNUC_UNUSED GcObject layer, const char *path,
                      const GcSaveOptions *options, GError **error) {
  g_autoptr(GFile) file = g_file_new_for_path(path);
  const char *name = exporter_of(options->format);

  if (!name)
    return gimp_file_save(GIMP_RUN_NONINTERACTIVE, image, file, NULL);
  if (!gimp_pdb_procedure_exists(gimp_get_pdb(), name))
    return gc_fail(error, GC_ERROR_FAILED, _("This GIMP cannot save the format: it has no %s"),
                   name);

  GimpProcedure *procedure = gimp_pdb_lookup_procedure(gimp_get_pdb(), name);
  g_autoptr(GimpProcedureConfig) config = gimp_procedure_create_config(procedure);

  g_object_set(config, "run-mode", GIMP_RUN_NONINTERACTIVE, "image", image, "file", file, NULL);
  set_options(G_OBJECT(config), options);

  GimpValueArray *reply = gimp_procedure_run_config(procedure, config);
  gboolean saved = succeeded(reply);

  g_clear_pointer(&reply, gimp_value_array_unref);
  return saved;
}
