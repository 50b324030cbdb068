#include "plugin/batch/convert.h"

#include "batch/plan/files.h"
#include "batch/server/output.h"
#include "batch/server/protocol.h"
#include "engine/base/error.h"
#include "plot/export.h"
#include "plugin/batch/fit.h"
#include "plugin/batch/layers.h"
#include "plugin/batch/save.h"
#include "plugin/batch/tags.h"
#include "plugin/batch/work.h"

#include <glib/gi18n-lib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Few of GIMP's savers notice a full disk, so they write to memory, and we copy that with every
 * write checked. They need a name with the right extension, which is a link in the scratch folder.
 */
typedef struct {
  int fd;
  char *path;
} Draft;

static void draft_clear(Draft *draft) {
  if (draft->path)
    unlink(draft->path);
  if (draft->fd >= 0)
    close(draft->fd);
  g_free(draft->path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, draft_clear)

static gboolean draft_open(Draft *draft, const char *scratch, const char *extension,
                           GError **error) {
  draft->path = g_strdup_printf("%s/image.%.*s", scratch, (int)strcspn(extension, " "), extension);
  draft->fd = memfd_create("gimp-cuda-draft", MFD_CLOEXEC);

  g_autofree char *memory = g_strdup_printf("/proc/%d/fd/%d", getpid(), draft->fd);

  return (draft->fd >= 0 && symlink(memory, draft->path) == 0) ||
         gc_fail_on_file(error, _("Cannot write \"%s\""), draft->path);
}

static double count_pixels(const GcPicture *picture) {
  g_autoptr(GArray) layers = gc_image_get_layers(picture->image);

  return (double)gimp_image_get_width(picture->image) * gimp_image_get_height(picture->image) *
         layers->len;
}

static gboolean check_undamaged(GcPicture *picture, GError **error) {
  gc_protocol_send(gc_protocol_parent(), "{'kind': <'ask'>}");

  g_autoptr(GVariant) answer = gc_protocol_receive(gc_protocol_parent());

  if (!answer)
    return gc_fail(error, GC_ERROR_CANCELLED, _("Interrupted"));
  if (*gc_protocol_text(answer, "error"))
    return gc_fail(error, GC_ERROR_FAILED, _("GIMP could read only part of it: %s"),
                   gc_protocol_text(answer, "error"));
  if (*gc_protocol_text(answer, "doubt"))
    gc_note(picture->notes, GC_NOTE_LOSS, "%s", gc_protocol_text(answer, "doubt"));
  return TRUE;
}

static gboolean check_loaded(GcPicture *picture, GError **error) {
  if (!picture->audit.format)
    return TRUE;

  g_autoptr(GArray) layers = gc_image_get_layers(picture->image);
  g_autoptr(GcHistogram) histogram = gc_picture_histogram(picture, GC_HISTOGRAM_MIN_BINS, error);

  if (!histogram)
    return FALSE;
  return gc_audit_loaded(&picture->audit, (int)layers->len, histogram, error);
}

static const GcFileFormat *choose_target(const GcPicture *picture, const GcFileRequest *request,
                                         GError **error) {
  const GcFileFormat *target =
      request->convert ? gc_file_format_find(gc_file_extension(request->image)) : picture->format;
  GcDepth depth = request->delivery.depth;
  GcFileTraits needed = depth == GC_DEPTH_FLOAT ? GC_HOLDS_FLOAT
                        : depth == GC_DEPTH_16  ? GC_HOLDS_16_BITS
                                                : 0;

  if (!target || !target->saver)
    gc_fail(error, GC_ERROR_FAILED,
            request->convert
                ? _("It needs GIMP, which cannot write that format. Use --format tif.")
                : _("Its format is not one that is written. Choose one with --format."));
  else if ((target->traits & needed) != needed)
    gc_fail_at_depth(target->name, depth, error);
  else
    return target;
  return NULL;
}

static gboolean draft_image(Draft *draft, GcPicture *picture, const GcFileFormat *target,
                            const GcFileRequest *request, GError **error) {
  const char *extension = gc_file_extension(request->image);
  struct stat saved;

  if (request->delivery.strip) {
    g_clear_object(&picture->tags);
    gimp_image_detach_parasite(picture->image, "gimp-comment");
  }
  if (request->delivery.strip_gps && picture->tags)
    gc_tags_remove_place(picture->tags);
  if (!draft_open(draft, request->scratch,
                  gc_file_format_find(extension) == target ? extension : target->extensions, error))
    return FALSE;
  if (!gc_picture_fit(picture, target, error))
    return FALSE;

  gboolean checkable =
      target->traits & GC_DIRECT && gimp_image_get_base_type(picture->image) != GIMP_INDEXED;
  g_autoptr(GcHistogram) wanted =
      checkable ? gc_picture_histogram(picture, GC_HISTOGRAM_MIN_BINS, error) : NULL;

  if (checkable && !wanted)
    return FALSE;
  if (!gc_picture_save(picture, target, draft->path, request->delivery.quality, error))
    return FALSE;
  if (stat(draft->path, &saved) != 0 || saved.st_size == 0)
    return gc_fail(error, GC_ERROR_FAILED, _("GIMP saved nothing"));
  return !wanted || gc_audit_saved(draft->path, wanted, request->notes, error);
}

static gboolean draft_histogram(GcPicture *picture, const GcFileRequest *request, GError **error) {
  g_autoptr(GcHistogram) histogram = gc_picture_bin(picture, &request->delivery.binning, error);
  g_autofree char *path = gc_file_request_histogram_draft(request);

  if (!histogram)
    return FALSE;
  return gc_histogram_export(histogram, NULL, path, error);
}

/* Without a census nothing shows that a result lacks nothing, except that XCF is GIMP's own. */
static gboolean check_result(const GcPicture *picture, const GcFileFormat *target,
                             const Draft *draft, const GcFileRequest *request,
                             const GcRecipe *recipe, GError **error) {
  gboolean compared = FALSE;

  if (picture->audit.format && target->traits & GC_DIRECT &&
      !gc_audit_result(request->input, draft->path, recipe, &request->delivery, request->notes,
                       &compared, error))
    return FALSE;
  if (!compared && !request->notes->loss &&
      (picture->format != &gc_file_xcf || target != &gc_file_xcf))
    request->notes->loss = _("nothing can show that GIMP keeps all that this format holds");
  return TRUE;
}

static gboolean save(GcPicture *picture, const GcFileFormat *target, GcFileRequest *request,
                     const GcRecipe *recipe, GError **error) {
  g_auto(Draft) draft = {.fd = -1};

  if (!draft_image(&draft, picture, target, request, error) || !check_undamaged(picture, error) ||
      !check_result(picture, target, &draft, request, recipe, error))
    return FALSE;

  g_auto(GcDraft) copy = gc_output_copy(draft.path, request->image, error);

  if (copy < 0)
    return FALSE;
  return gc_file_request_deliver(request, copy, error);
}

gboolean gc_convert_file(GcFileRequest *request, const GcRecipe *recipe, GError **error) {
  g_auto(GcPicture) picture = {.notes = request->notes};
  const GcFileFormat *target = NULL;

  gc_file_request_stage(_("loading"), (double)request->original.st_size, 0);
  if (!gc_picture_load(&picture, request->input, error) || !check_undamaged(&picture, error))
    return FALSE;

  if (gc_file_request_asks_size(request)) {
    request->width = gimp_image_get_width(picture.image);
    request->height = gimp_image_get_height(picture.image);
    return TRUE;
  }

  double pixels = count_pixels(&picture);

  gc_file_request_stage(_("filtering"), 0, pixels);
  if (!check_loaded(&picture, error))
    return FALSE;
  if (request->image) {
    target = choose_target(&picture, request, error);
    if (!target || !gc_picture_arrange(&picture, target, error))
      return FALSE;
  }
  if (!gc_picture_check_reshaping(&picture, target, recipe, error) ||
      !gc_picture_work(&picture, recipe, &request->delivery, error))
    return FALSE;
  if (request->histogram && !draft_histogram(&picture, request, error))
    return FALSE;

  gc_file_request_stage(_("saving"), 0, pixels);
  if (target)
    return save(&picture, target, request, recipe, error);
  if (!check_undamaged(&picture, error))
    return FALSE;
  return gc_file_request_deliver(request, -1, error);
}
