#include "plugin/batch/file-procedures.h"

#include "engine/base/error.h"

#include <glib/gi18n-lib.h>

enum { FIRST_OPTION = 5, MAX_OPTIONS = 16 };

typedef struct {
  const char *procedure;
  double options[MAX_OPTIONS];
} Saver;

/* The user may have told GIMP never to turn images, which then lose their orientation. */
static void ask_for_upright(void) {
  static const char *const types[] = {"jpeg", "png", "tiff", "webp", "x-psd", "jp2", "exr"};

  for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
    g_autofree char *name = g_strdup_printf("gimp-metadata-exif-rotate(image/%s)", types[i]);

    gimp_detach_parasite(name);
  }
}

GcObject gc_run_loader(const char *path, G_GNUC_UNUSED const GcFileFormat *format) {
  ask_for_upright();
  return gimp_file_load(GIMP_RUN_NONINTERACTIVE, path, path);
}

GcObject gc_run_unoptimize(GcObject image, GcObject layer) {
  int n_results;
  GimpParam *results = gimp_run_procedure("plug-in-animationunoptimize", &n_results, GIMP_PDB_INT32,
                                          GIMP_RUN_NONINTERACTIVE, GIMP_PDB_IMAGE, image,
                                          GIMP_PDB_DRAWABLE, layer, GIMP_PDB_END);
  GcObject whole =
      results[0].data.d_status == GIMP_PDB_SUCCESS ? results[1].data.d_image : GC_NO_OBJECT;

  gimp_destroy_params(results, n_results);
  return whole;
}

/* The stored defaults of the JPEG and PNG savers overrule gimprc. Their last field says whether to
 * write a profile. */
static void set_saver_defaults(const char *name, const char *fields, gboolean with_profile) {
  g_autofree char *text = g_strdup_printf("%s %d", fields, with_profile);
  GimpParasite *parasite = gimp_parasite_new(name, 0, (guint32)strlen(text) + 1, text);

  gimp_attach_parasite(parasite);
  gimp_parasite_free(parasite);
}

static Saver choose_saver(const GcSaveOptions *o) {
  static const int subsampling[2][2] = {{2, 3}, {1, 0}};
  Saver saver = {o->format->saver, {0}};

  if (o->format == &gc_file_jpeg) {
    set_saver_defaults("jpeg-save-defaults", "90 0 0 0 2 1 0 0 0 0 0 0 0 0 0", o->with_profile);
    /* quality, smoothing, optimize, progressive, comment, subsampling, baseline */
    return (Saver){
        saver.procedure,
        {o->quality / 100.0, 0, 0, 0, 0, subsampling[o->halved_across][o->halved_down], 1}};
  }
  if (o->format == &gc_file_png) {
    set_saver_defaults("png-save-defaults", "0 0 0 0 1 0 1 1 6 0 0 0 0", o->with_profile);
    /* interlace, compression, bKGD, gAMA, oFFs, pHYs, tIME, comment, colour of transparent pixels
     */
    return (Saver){saver.procedure, {0, 6, 0, o->with_gamma, 0, 1, 0, 1, 1}};
  }
  /* compression, colour of transparent pixels, BigTIFF */
  if (o->format == &gc_file_tiff)
    return (Saver){o->big ? "file-bigtiff-save" : saver.procedure, {o->compression, 1, 1}};
  /* preset, lossless, quality, alpha's quality, animation, loop, minimize, key frames, EXIF, IPTC,
   * XMP, delay */
  if (o->format == &gc_file_webp)
    return (Saver){saver.procedure,
                   {0, o->lossless, o->quality, 100, o->animated, 1, 0, 50, 0, 0, 0, 100}};
  for (size_t i = 0; i < G_N_ELEMENTS(o->format->options); i++)
    saver.options[i] = o->format->options[i];
  return saver;
}

/* The types of a procedure's arguments, into @args. Returns their number, or 0 if it is missing. */
static int query_arguments(const char *procedure, GimpParam *args, int most) {
  char *texts[5] = {NULL};
  GimpPDBProcType type;
  GimpParamDef *defs, *results;
  int n_defs, n_results;

  if (!gimp_procedural_db_proc_info(procedure, &texts[0], &texts[1], &texts[2], &texts[3],
                                    &texts[4], &type, &n_defs, &n_results, &defs, &results))
    return 0;
  for (int i = 0; i < MIN(n_defs, most); i++)
    args[i].type = defs[i].type;
  for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
    g_free(texts[i]);
  gimp_destroy_paramdefs(defs, n_defs);
  gimp_destroy_paramdefs(results, n_results);
  return MIN(n_defs, most);
}

gboolean gc_run_saver(GcObject image, GcObject layer, const char *path,
                      const GcSaveOptions *options, GError **error) {
  g_autofree char *name = options->format->traits & GC_SAVER_TAKES_URI
                              ? g_filename_to_uri(path, NULL, NULL)
                              : g_strdup(path);
  char *comment = options->format == &gc_file_jpeg ? (char *)options->comment : NULL;
  Saver saver = choose_saver(options);
  GimpParam args[FIRST_OPTION + MAX_OPTIONS] = {
      {.data.d_int32 = GIMP_RUN_NONINTERACTIVE},
      {.data.d_image = image},
      {.data.d_drawable = layer},
      {.data.d_string = name},
      {.data.d_string = name},
  };
  int n_args = query_arguments(saver.procedure, args, G_N_ELEMENTS(args)), n_results;

  if (n_args == 0)
    return gc_fail(error, GC_ERROR_FAILED, _("This GIMP cannot save the format: it has no %s"),
                   saver.procedure);
  for (int i = FIRST_OPTION; i < n_args; i++)
    if (args[i].type == GIMP_PDB_FLOAT)
      args[i].data.d_float = saver.options[i - FIRST_OPTION];
    else if (args[i].type == GIMP_PDB_STRING)
      args[i].data.d_string = comment ? comment : "";
    else
      args[i].data.d_int32 = (gint32)saver.options[i - FIRST_OPTION];

  GimpParam *results = gimp_run_procedure2(saver.procedure, &n_results, n_args, args);
  gboolean saved = results[0].data.d_status == GIMP_PDB_SUCCESS;

  gimp_destroy_params(results, n_results);
  return saved;
}
