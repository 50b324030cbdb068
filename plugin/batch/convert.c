#include "plugin/batch/convert.h"

#include "batch/plan/files.h"
#include "batch/server/output.h"
#include "batch/server/protocol.h"
#include "batch/server/spool.h"
#include "engine/base/error.h"
#include "plot/export.h"
#include "plugin/batch/direct-server.h"
#include "plugin/batch/layers.h"
#include "plugin/batch/pages.h"
#include "plugin/batch/save.h"
#include "plugin/batch/work.h"

#include <glib/gi18n-lib.h>
#include <sys/mman.h>
#include <unistd.h>

/* A file in memory, by way of a link in the scratch folder. Few of GIMP's savers notice a full
 * disk, so they too write to memory, and we copy the result with every write checked. */
typedef struct {
  int fd;
  char *path;
} MemoryFile;

static void memory_file_clear(MemoryFile *file) {
  if (!file->path)
    return;

  g_autofree char *carrier = gc_spool_carrier(file->path);

  unlink(carrier);
  unlink(file->path);
  if (file->fd >= 0)
    close(file->fd);
  g_free(file->path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MemoryFile, memory_file_clear)

/* Only the first word of @extensions counts. */
static gboolean memory_file_open(MemoryFile *file, const char *scratch, const char *extensions,
                                 GError **error) {
  file->path = g_strdup_printf("%s/image.%.*s", scratch, (int)strcspn(extensions, " "), extensions);
  file->fd = memfd_create("gimp-cuda-draft", MFD_CLOEXEC);

  g_autofree char *memory = g_strdup_printf("/proc/%d/fd/%d", getpid(), file->fd);

  if (file->fd < 0 || symlink(memory, file->path) != 0)
    return gc_fail_on_file(error, _("Cannot write \"%s\""), file->path);
  return TRUE;
}

typedef struct {
  GcFileRequest *request;
  const GcBatchMessage *message;
  GcPicture picture;
  MemoryFile opened, result; /* the spools to the direct server and from it */
} Conversion;

static void conversion_clear(Conversion *self) {
  gc_picture_clear(&self->picture);
  memory_file_clear(&self->opened);
  memory_file_clear(&self->result);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Conversion, conversion_clear)

static gboolean check_undamaged(const GcFileRequest *request, GError **error) {
  gc_protocol_send(gc_protocol_parent(), &(GcBatchMessage){.kind = GC_MESSAGE_ASK_LOG});

  g_autoptr(GcBatchMessage) answer = gc_protocol_receive(gc_protocol_parent());

  if (!answer)
    return gc_fail(error, GC_ERROR_CANCELLED, _("Interrupted"));
  if (answer->log.error)
    return gc_fail(error, GC_ERROR_FAILED, _("GIMP could read only part of it: %s"),
                   answer->log.error);
  if (answer->log.warning)
    gc_note(request->notes, GC_NOTE_LOSS, "%s", answer->log.warning);
  return TRUE;
}

/* Has the direct server do the file, or the spool that GIMP has opened it into. The error is
 * GC_ERROR_UNAVAILABLE if it cannot read the file. */
static gboolean run_direct_server(const Conversion *self, gboolean only_metadata, GError **error) {
  const GcFileFormat *format = self->picture.format;
  g_autofree char *extension =
      format ? g_strndup(format->extensions, strcspn(format->extensions, " ")) : g_strdup("");
  GcBatchMessage task = *self->message;

  task.file.import = self->opened.path;
  task.file.import_format = extension;
  task.file.export = self->result.path;
  task.file.only_metadata = only_metadata;
  task.file.memory_mb = self->request->all_memory_mb;

  g_autoptr(GcBatchMessage) answer = gc_direct_server_ask(&task, error);

  if (!answer)
    return FALSE;
  if (answer->kind == GC_MESSAGE_DECLINED)
    return gc_fail(error, GC_ERROR_UNAVAILABLE, "%s", answer->declined.error);
  return gc_file_request_read_result(self->request, answer, error);
}

static void report_stage(const char *stage, const GcPicture *picture) {
  g_autoptr(GArray) layers = gc_image_get_layers(picture->image);

  gc_file_request_stage(stage, 0,
                        (double)gimp_image_get_width(picture->image) *
                            gimp_image_get_height(picture->image) * layers->len);
}

static gboolean save(Conversion *self, GError **error) {
  GcFileRequest *request = self->request;
  const GcFileFormat *target = g_steal_pointer(&request->exported);
  const char *extension = gc_file_extension(request->image);
  g_auto(MemoryFile) saved = {0};

  report_stage(_("saving"), &self->picture);
  if (!memory_file_open(&saved, request->scratch,
                        gc_file_format_find(extension) == target ? extension : target->extensions,
                        error) ||
      !gc_picture_save(&self->picture, target, saved.path, error) ||
      !check_undamaged(request, error))
    return FALSE;

  g_auto(GcDraft) copy = gc_output_copy(saved.path, request->image, error);

  return copy >= 0 && gc_file_request_commit(request, copy, error);
}

static gboolean save_if_spooled(Conversion *self, GError **error) {
  if (!self->request->exported)
    return TRUE;
  gc_picture_clear(&self->picture);
  return gc_picture_from_spool(&self->picture, self->result.path, error) && save(self, error);
}

static gboolean draft_histogram(Conversion *self, GError **error) {
  g_autoptr(GcHistogram) histogram =
      gc_picture_bin(&self->picture, &self->request->output.binning, error);
  g_autofree char *path = gc_file_request_histogram_draft(self->request);

  return histogram && gc_histogram_export(histogram, NULL, path, error);
}

static gboolean filter_layers(Conversion *self, const GcRecipe *recipe, GError **error) {
  GcPicture *picture = &self->picture;
  const GcOutputOptions *output_options = &self->request->output;

  if (output_options->n_sizes || (recipe && !gc_recipe_check_in_gimp(recipe, NULL)))
    return gc_fail(error, GC_ERROR_FAILED,
                   _("Its layers must be merged to change their size. Use --format tif."));

  g_autoptr(GcRecipe) bound = recipe ? gc_file_request_bind(self->request, recipe, error) : NULL;

  if ((recipe && !bound) || !gc_picture_to_spool(picture, FALSE, self->opened.path, error) ||
      !run_direct_server(self, TRUE, error) ||
      !gc_picture_take_metadata(picture, self->result.path, error))
    return FALSE;
  if (output_options->strip_gps)
    gc_picture_detach_unknown(picture);
  report_stage(_("filtering"), picture);
  return gc_picture_process(picture, bound, output_options, self->request->exported, error) &&
         (!self->request->histogram || draft_histogram(self, error)) && save(self, error);
}

static gboolean keeps_layers(const Conversion *self) {
  const GcFileRequest *request = self->request;
  const GcFileFormat *source = self->picture.format;
  const GcFileFormat *target = !request->image ? NULL
                               : request->convert
                                   ? gc_file_format_find(gc_file_extension(request->image))
                                   : source;

  return source && target && source->traits & target->traits & GC_HOLDS_LAYERS;
}

static gboolean open_in_gimp(Conversion *self, const GcRecipe *recipe, GError **error) {
  GcFileRequest *request = self->request;

  gc_file_request_stage(_("loading"), (double)request->original.st_size, 0);
  if (!gc_picture_load(&self->picture, request->input, error) || !check_undamaged(request, error) ||
      !memory_file_open(&self->opened, request->scratch, "opened", error))
    return FALSE;
  if (keeps_layers(self))
    return filter_layers(self, recipe, error);
  report_stage(_("loading"), &self->picture);
  if (!gc_picture_merge(&self->picture, request->image != NULL, error) ||
      !gc_picture_to_spool(&self->picture, TRUE, self->opened.path, error) ||
      !check_undamaged(request, error))
    return FALSE;
  gc_picture_clear(&self->picture);
  return run_direct_server(self, FALSE, error) && save_if_spooled(self, error);
}

gboolean gc_convert_file(GcFileRequest *request, const GcBatchMessage *message,
                         const GcRecipe *recipe, GError **error) {
  g_auto(Conversion) self = {request, message, .picture.notes = request->notes};
  g_autoptr(GError) cause = NULL;

  if (!memory_file_open(&self.result, request->scratch, "result", error))
    return FALSE;
  if (run_direct_server(&self, FALSE, &cause))
    return save_if_spooled(&self, error);

  const gboolean is_raw = gc_file_format_find(gc_file_extension(request->input)) == &gc_file_raw;

  /* GIMP may have a plug-in for a camera that LibRaw does not know. If not, that is the cause. */
  if (g_error_matches(cause, GC_ERROR, GC_ERROR_UNAVAILABLE)) {
    g_autoptr(GError) in_gimp = NULL;

    if (open_in_gimp(&self, recipe, &in_gimp))
      return TRUE;
    if (!is_raw || self.opened.path)
      g_propagate_error(error, g_steal_pointer(&in_gimp));
    else
      g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
  }
  g_propagate_error(error, g_steal_pointer(&cause));
  return FALSE;
}
