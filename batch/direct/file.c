#include "batch/direct/file.h"

#include "batch/direct/card-codec.h"
#include "batch/direct/inventory.h"
#include "batch/direct/page-steps.h"
#include "batch/plan/files.h"
#include "batch/server/output.h"
#include "plot/export.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>

/* A failure to write is the cause of whatever else the codec says. */
static gboolean check_written(const GcFilePlan *plan, const GcWriter *writer, gboolean encoded,
                              GError **error) {
  if (!writer->write_errno)
    return encoded;
  g_clear_error(error);
  errno = writer->write_errno;
  return gc_fail_on_file(error, _("Cannot write \"%s\""), plan->request->image);
}

static void put_trailers(GcWriter *writer, const GcPage *page) {
  for (guint i = 0; i < page->blocks->len; i++) {
    const GcBlock *block = page->blocks->pdata[i];

    if (block->id == GC_TRAILER_ID && block->stored)
      gc_writer_put_bytes(writer, block->stored);
  }
}

static gboolean finish_image(const GcFilePlan *plan, GcWriter *writer, GError **error) {
  const GcCodec *codec = plan->codec;
  g_autofree char *path =
      writer->name ? g_strdup(writer->name) : g_strdup_printf("/proc/self/fd/%d", writer->fd);
  const gboolean finished =
      plan->copies ? codec->copy(writer, error) : !codec->finish || codec->finish(writer, error);

  put_trailers(writer, plan->pages->pdata[0]);
  return check_written(plan, writer, finished, error) && gc_inventory_check(plan, path, error);
}

/* Pixels that are copied are decoded all the same, so that a damaged file fails. */
static gboolean write_drafts(const GcFilePlan *plan, GcWriter *writer, GError **error) {
  g_auto(GcResults) results = {0};

  gc_results_init(&results, plan, plan->target && !plan->copies ? writer : NULL);
  for (int i = 0; i < (int)plan->pages->len; i++)
    if (!check_written(plan, writer, gc_page_steps_run(&results, i, error), error))
      return FALSE;
  if (plan->target && !finish_image(plan, writer, error))
    return FALSE;
  if (!results.histogram)
    return TRUE;

  g_autofree char *path = gc_file_request_histogram_draft(plan->request);

  return gc_histogram_export(results.histogram, NULL, path, error);
}

static GcDraft open_draft(const GcFilePlan *plan, GError **error) {
  const GcFileRequest *request = plan->request;

  if (plan->codec != &gc_spool_codec)
    return gc_output_open(request->image, error);

  const GcDraft spool = open(request->export, O_RDWR | O_TRUNC | O_CLOEXEC);

  if (spool < 0)
    gc_fail_on_file(error, _("Cannot write \"%s\""), request->export);
  return spool;
}

GcDraft gc_direct_draft(const GcFilePlan *plan, GError **error) {
  GcFileRequest *request = plan->request;
  const GcDocument *source = plan->source;
  const gboolean spools = plan->codec == &gc_spool_codec;
  g_auto(GcDraft) draft = plan->target ? open_draft(plan, error) : -1;
  g_auto(GcWriter) writer = {.format = plan->target,
                             .codec = plan->codec,
                             .source = source,
                             .planned = plan->pages,
                             .same_codec = gc_file_plan_has_same_codec(plan),
                             .output = request->output,
                             .notes = request->notes,
                             .fd = draft,
                             .name = spools ? request->export : NULL};

  if (plan->target && draft < 0)
    return -1;
  if ((source->codec->on_card || (plan->codec && plan->codec->on_card)) &&
      !gc_card_codec_check(request->output.codec, error))
    return -1;
  if (!write_drafts(plan, &writer, error))
    return -1;
  if (source->warning)
    gc_note(request->notes, GC_NOTE_LOSS, "%s", source->warning);
  if (source->hides_losses && !request->notes->loss &&
      !(source->format == &gc_file_xcf && plan->target == &gc_file_xcf))
    request->notes->loss = _("this format cannot be checked for losses");
  request->exported = spools ? plan->target : NULL;
  return gc_draft_steal(&draft);
}
