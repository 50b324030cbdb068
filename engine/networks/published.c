#include "engine/networks/published.h"

#include "engine/base/error.h"

#include <glib/gi18n-lib.h>
#include <sys/stat.h>

const GcPublished gc_sam_model = {
    .title = "SAM 2.1 tiny",
    .publisher = "Meta",
    .licence = "Apache-2.0",
    .file_name = "sam2.1-hiera-tiny.safetensors",
    .repository = "facebook/sam2.1-hiera-tiny",
    .revision = "de431c4043854a71d8101e17995dfe596bf101a5",
    .bytes = 155908064,
    .sha256 = "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
    .checksum = 0x9d087e4503e440acu};

char *gc_models_folder(void) {
  const char *chosen = g_getenv("GIMP_CUDA_MODELS");

  return chosen && *chosen ? g_strdup(chosen)
                           : g_build_filename(g_get_user_data_dir(), PACKAGE, "models", NULL);
}

char *gc_published_url(const GcPublished *model) {
  const char *mirror = g_getenv("HF_ENDPOINT");

  return g_build_path("/", mirror && *mirror ? mirror : "https://huggingface.co", model->repository,
                      "resolve", model->revision, "model.safetensors", NULL);
}

char *gc_published_describe(const GcPublished *model) {
  g_autofree char *url = gc_published_url(model), *host = NULL;

  g_uri_split(url, G_URI_FLAGS_NONE, NULL, NULL, &host, NULL, NULL, NULL, NULL, NULL);
  return g_strdup_printf(
      _("The model %s has %.0f MB. %s publishes it under the licence %s, as %s on %s."),
      model->title, (double)model->bytes / 1e6, model->publisher, model->licence, model->repository,
      host ? host : url);
}

static gboolean has_size(const char *path, gint64 bytes) {
  struct stat file;

  return stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size == bytes;
}

char *gc_published_find(const GcPublished *model) {
  g_autofree char *folder = gc_models_folder();
  g_autofree char *own = g_build_filename(folder, model->file_name, NULL);

  if (g_file_test(own, G_FILE_TEST_EXISTS))
    return g_steal_pointer(&own);

  g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);

  for (const char *name; dir && (name = g_dir_read_name(dir));) {
    g_autofree char *path = g_build_filename(folder, name, NULL);

    if (g_str_has_suffix(name, ".safetensors") && has_size(path, model->bytes))
      return g_steal_pointer(&path);
  }
  return NULL;
}

/* SHA-256 is checked when a file is fetched, but would take longer at each use than the card takes
 * for its work. This finds accidents in a thirtieth of the time: any change of one word changes it.
 */
static guint64 add_up(const uint64_t *words, gint64 bytes) {
  guint64 sum = 0;

  for (gint64 i = 0; i < bytes / 8; i++)
    sum = ((sum << 23 | sum >> 41) ^ words[i]) * 0x9e3779b97f4a7c15u;
  return sum;
}

static gboolean fail_on(const GcPublished *model, const char *path, const char *cause,
                        GError **error) {
  g_autofree char *folder = gc_models_folder();
  g_autofree char *shown = g_filename_display_name(path ? path : folder);

  if (!path)
    return gc_fail(
        error, GC_ERROR_INPUT,
        _("the model %s is not in \"%s\", or is not whole. Select Object fetches it, and so does "
          "\"gimp-cuda-batch --get-models\"."),
        model->title, shown);
  if (cause)
    return gc_fail(error, GC_ERROR_INPUT, "%s", cause);
  return gc_fail(error, GC_ERROR_INPUT,
                 _("the model \"%s\" is damaged. Select Object fetches it again, and so does "
                   "\"gimp-cuda-batch --get-models\"."),
                 shown);
}

static GMappedFile *map_checked(const GcPublished *model, GError **error) {
  g_autofree char *path = gc_published_find(model);
  g_autoptr(GError) cause = NULL;
  g_autoptr(GMappedFile) file =
      path && has_size(path, model->bytes) ? g_mapped_file_new(path, FALSE, &cause) : NULL;

  if (file && (gint64)g_mapped_file_get_length(file) == model->bytes &&
      add_up((const uint64_t *)g_mapped_file_get_contents(file), model->bytes) == model->checksum)
    return g_steal_pointer(&file);
  fail_on(model, path, cause ? cause->message : NULL, error);
  return NULL;
}

gboolean gc_published_check(const GcPublished *model, gboolean reads, GError **error) {
  g_autoptr(GMappedFile) file = reads ? map_checked(model, error) : NULL;
  g_autofree char *path = gc_published_find(model);

  if (reads)
    return file != NULL;
  return (path && has_size(path, model->bytes)) || fail_on(model, path, NULL, error);
}

GcTensors *gc_published_load(const GcPublished *model, GError **error) {
  static GMutex lock;
  static GData *loaded;
  g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
  GMappedFile *file =
      g_datalist_get_data(&loaded, model->sha256) ? NULL : map_checked(model, error);

  if (file)
    g_datalist_set_data(&loaded, model->sha256,
                        gc_safetensors_index((const uint64_t *)g_mapped_file_get_contents(file)));
  return g_datalist_get_data(&loaded, model->sha256);
}
