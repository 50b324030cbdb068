#include "batch/server/request.h"

#include "batch/plan/files.h"
#include "batch/server/output.h"
#include "engine/base/error.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <unistd.h>

/* On top of the timeout, and far more than the slowest decoder and encoder need. */
enum { SECONDS_PER_MEGABYTE = 1, SECONDS_PER_MEGAPIXEL = 10 };

/* A histogram belongs to the first size, whether its image is written or not. */
static gboolean choose_size(GcFileRequest *request) {
  const char *const *images = request->message->file.images;

  while (images && images[request->next_size]) {
    const int i = request->next_size++;

    request->image = *images[i] ? images[i] : NULL;
    request->replace_image = request->message->file.replace_images >> i & 1;
    request->size = request->output.sizes[i];
    if (request->image || request->histogram)
      return TRUE;
  }
  return FALSE;
}

static void remove_histogram_draft(GcFileRequest *request) {
  g_autofree char *draft =
      request->histogram && !request->exported ? gc_file_request_histogram_draft(request) : NULL;

  if (draft)
    unlink(draft);
}

gboolean gc_file_request_next_size(GcFileRequest *request) {
  if (request->exported)
    return FALSE;
  remove_histogram_draft(request);
  request->histogram = NULL;
  return choose_size(request);
}

static gboolean make_folders(const GcFileRequest *request, GError **error) {
  for (const char *const *image = request->message->file.images; image && *image; image++)
    if (**image && !gc_output_prepare(*image, error))
      return FALSE;
  return !request->histogram || gc_output_prepare(request->histogram, error);
}

gboolean gc_file_request_init(GcFileRequest *request, const GcBatchMessage *message,
                              const char *scratch, GError **error) {
  *request = (GcFileRequest){.input = message->file.input,
                             .message = message,
                             .histogram = message->file.histogram,
                             .replace_histogram = message->file.replace_histogram,
                             .convert = message->file.convert,
                             .output = gc_output_options_from_text(message->file.options),
                             .skip_existing = message->file.skip_existing,
                             .memory_mb = message->file.memory_mb,
                             .all_memory_mb = message->file.all_memory_mb,
                             .scratch = scratch,
                             .import = message->file.import,
                             .export = message->file.export,
                             .import_format = message->file.import_format
                                                  ? gc_file_format_find(message->file.import_format)
                                                  : NULL,
                             .only_metadata = message->file.only_metadata,
                             .notes = gc_notes_new()};
  if (request->only_metadata)
    request->histogram = NULL;
  choose_size(request);
  if (stat(request->input, &request->original) != 0)
    return gc_fail(error, GC_ERROR_FAILED, "%s", g_strerror(errno));
  return make_folders(request, error);
}

gboolean gc_file_request_asks_size(const GcFileRequest *request) {
  return !request->image && !request->histogram;
}

void gc_file_request_clear(GcFileRequest *request) {
  remove_histogram_draft(request);
  g_clear_pointer(&request->notes, gc_notes_free);
}

GcRecipe *gc_file_request_bind(const GcFileRequest *request, const GcRecipe *recipe,
                               GError **error) {
  g_autofree char *stem = gc_file_stem(request->input);

  return gc_recipe_bind_stem(recipe, stem, error);
}

void gc_file_request_stage(const char *name, double bytes, double pixels) {
  double seconds = (SECONDS_PER_MEGABYTE * bytes + SECONDS_PER_MEGAPIXEL * pixels) / 1e6;

  gc_protocol_send(
      gc_protocol_parent(),
      &(GcBatchMessage){GC_MESSAGE_STAGE, .stage = {name, (int)MIN(seconds, G_MAXINT)}});
}

char *gc_file_request_histogram_draft(const GcFileRequest *request) {
  return g_strdup_printf("%s/histogram.%s", request->scratch,
                         gc_file_extension(request->histogram));
}

/* The ctime counts too, as a program can set the mtime back. */
static gboolean check_unchanged(gconstpointer data, GError **error) {
  const GcFileRequest *request = data;
  const struct stat *before = &request->original;
  struct stat now;

  if (stat(request->input, &now) != 0 || now.st_dev != before->st_dev ||
      now.st_ino != before->st_ino || now.st_size != before->st_size ||
      memcmp(&now.st_mtim, &before->st_mtim, sizeof now.st_mtim) != 0 ||
      (before->st_nlink == 1 && memcmp(&now.st_ctim, &before->st_ctim, sizeof now.st_ctim) != 0))
    return gc_fail(error, GC_ERROR_FAILED,
                   _("It was changed while it was being filtered, and stays as it now is"));
  return TRUE;
}

/* With --skip-existing, an output that has appeared meanwhile is another command's. */
static gboolean commit(const GcFileRequest *request, int draft, GcOutputTarget target,
                       gboolean *written, GError **error) {
  g_autoptr(GError) cause = NULL;

  target.input_mode = request->original.st_mode;
  target.scratch = request->scratch;
  if (gc_output_commit(draft, &target, &cause)) {
    *written = TRUE;
    return TRUE;
  }
  if (request->skip_existing && g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_EXIST))
    return TRUE;
  g_propagate_error(error, g_steal_pointer(&cause));
  return FALSE;
}

static gboolean commit_histogram(const GcFileRequest *request, gboolean *written, GError **error) {
  g_autofree char *path = gc_file_request_histogram_draft(request);
  g_auto(GcDraft) draft = gc_output_copy(path, request->histogram, error);

  if (draft < 0)
    return FALSE;
  return commit(request, draft,
                (GcOutputTarget){.path = request->histogram, .replace = request->replace_histogram},
                written, error);
}

gboolean gc_file_request_commit(GcFileRequest *request, int image, GError **error) {
  gboolean in_place =
      request->image && request->replace_image &&
      (g_str_equal(request->input, request->image) || gc_same_file(request->input, request->image));
  const GcOutputTarget target = {.path = request->image,
                                 .replace = request->replace_image,
                                 .time =
                                     request->output.keep_dates ? &request->original.st_mtim : NULL,
                                 .last_check = in_place ? check_unchanged : NULL,
                                 .data = request};

  /* The input may be the only copy. */
  if (in_place && request->notes->loss)
    return gc_fail(error, GC_ERROR_FAILED,
                   _("The result may not replace the input (%s). Choose another output folder."),
                   request->notes->loss);
  if (in_place && !check_unchanged(request, error))
    return FALSE;
  if (request->histogram && !commit_histogram(request, &request->has_written, error))
    return FALSE;
  /* The image goes last, so that a task that fails never replaces its input. */
  if (request->image && !commit(request, image, target, &request->has_written, error))
    return FALSE;
  request->skipped = !request->has_written;
  return TRUE;
}

void gc_file_request_send_result(const GcFileRequest *request, const GError *error) {
  g_autofree char *message = gc_printable(error ? error->message : "");
  const char *extensions = request->exported ? request->exported->extensions : "";
  g_autofree char *exported = g_strndup(extensions, strcspn(extensions, " "));
  g_auto(GStrv) notes = gc_notes_to_list(request->notes);

  gc_protocol_send(
      gc_protocol_parent(),
      &(GcBatchMessage){GC_MESSAGE_RESULT, .result = {.error = message,
                                                      .notes = (const char *const *)notes,
                                                      .loss = request->notes->loss,
                                                      .skipped = request->skipped,
                                                      .width = request->width,
                                                      .height = request->height,
                                                      .decoder = (int)request->decoder,
                                                      .encoder = (int)request->encoder,
                                                      .exported = exported,
                                                      .day = request->taken.day,
                                                      .millisecond = request->taken.millisecond}});
}

gboolean gc_file_request_read_result(GcFileRequest *request, const GcBatchMessage *answer,
                                     GError **error) {
  if (answer->result.error)
    return gc_fail(error, GC_ERROR_FAILED, "%s", answer->result.error);
  for (const char *const *note = answer->result.notes; note && *note; note++)
    gc_note(request->notes, GC_NOTE_CHANGE, "%s", *note);
  if (!request->notes->loss)
    request->notes->loss = g_intern_string(answer->result.loss);
  request->skipped = answer->result.skipped;
  request->width = answer->result.width;
  request->height = answer->result.height;
  request->taken = (GcMoment){answer->result.day, answer->result.millisecond};
  request->decoder = (GcCodecChoice)answer->result.decoder;
  request->encoder = (GcCodecChoice)answer->result.encoder;
  request->exported = answer->result.exported ? gc_file_format_find(answer->result.exported) : NULL;
  return TRUE;
}
