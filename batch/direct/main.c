/* gimp-cuda-direct, which is internal to batches.
 *
 *   serve                      speaks protocol.h, as a server of the direct route
 *   samples FILE MAX-PIXELS    prints a picture that a step names
 *   lettering TEXT             prints a watermark's text as such a picture
 */
#include "batch/codecs/vips.h"
#include "batch/direct/costs.h"
#include "batch/direct/delivery.h"
#include "batch/direct/picture-file.h"
#include "batch/metadata/moment.h"
#include "batch/plan/files.h"
#include "batch/server/engine.h"
#include "batch/server/protocol.h"
#include "readers/picture.h"

#include <glib/gi18n-lib.h>
#include <malloc.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

/* The heap that is kept holds an input and a result of 24 MP. */
enum { EXIT_USAGE = 2, KEPT_HEAP_BYTES = 200 << 20 };

static const char *scratch;

/* The batch, which would tidy up after this process, may have been killed. */
static gpointer watch_batch(gpointer unused G_GNUC_UNUSED) {
  struct pollfd link = {GC_PROTOCOL_FD, POLLRDHUP, 0};

  TEMP_FAILURE_RETRY(poll(&link, 1, -1));
  gc_scratch_remove(scratch);
  _exit(EXIT_FAILURE);
}

static void report_size(GcFileRequest *request, const GcDocument *source) {
  const GcPage *page = source->primary ? source->primary : gc_document_page(source, 0);
  const gboolean transposed = page->orientation >= GC_FIRST_TRANSPOSED;

  request->taken = gc_page_taken(page);
  request->width = transposed ? page->height : page->width;
  request->height = transposed ? page->width : page->height;
}

/* With --via gimp, GIMP may also try the variants of a format that our codec does not know. */
static GcDocument *open_source(const GcFileRequest *request, gboolean presumes, GError **error) {
  if (request->import)
    return gc_document_open_as(request->import, &gc_spool_codec, request->import_format, error);

  GcDocument *source = (presumes ? gc_document_open_presuming : gc_document_open)(
      request->input, gc_file_format_find(gc_file_extension(request->input)), error);

  if (request->export && g_error_matches(*error, GC_ERROR, GC_ERROR_INPUT))
    (*error)->code = GC_ERROR_UNAVAILABLE;
  return source;
}

/* As if all files were like this one, so that the answer does not depend on their order. A GIMP
 * does not say how many there are. */
static double estimate_batch_seconds(const GcBatchMessage *message, const GcFilePlan *plan) {
  if (message->file.n_cores == 0 || plan->request->output.codec == GC_CODEC_GPU)
    return INFINITY;
  return gc_file_plan_estimate_seconds(plan) * message->file.n_tasks / message->file.n_cores;
}

/* Looking for a JPEG's end takes longer than the card takes to decode it, and the card finds any
 * marker anyway. So after a file that the card has decoded, the next is opened with *@presumes.
 * Returns FALSE, with nothing done, if that was wrong. */
static gboolean serve_file(const GcBatchMessage *message, const GcRecipe *asked,
                           gboolean *presumes) {
  g_auto(GcFileRequest) request = {0};
  g_autoptr(GError) error = NULL;
  g_autoptr(GcDocument) source = gc_file_request_init(&request, message, scratch, &error)
                                     ? open_source(&request, *presumes, &error)
                                     : NULL;
  g_autoptr(GcRecipe) recipe = source && asked && !request.only_metadata
                                   ? gc_file_request_bind(&request, asked, &error)
                                   : NULL;
  g_auto(GcFilePlan) plan = {0};

  if (source && gc_file_request_asks_size(&request))
    report_size(&request, source);
  else if (!error && gc_delivery_plan(&plan, &request, source, recipe, &error))
    gc_file_plan_check_memory(&plan, request.all_memory_mb, &error);

  const gboolean is_planned = plan.pages && !error;

  const gboolean declines =
      g_error_matches(error, GC_ERROR, GC_ERROR_UNAVAILABLE) ||
      (is_planned && !gc_file_plan_check_memory(&plan, request.memory_mb, NULL));

  if (is_planned && !declines) {
    gc_server_engine_choose(estimate_batch_seconds(message, &plan));
    if (plan.recipe || request.histogram)
      gc_server_engine_start();
    gc_deliver(&plan, recipe, &error);
    gc_server_engine_note_fallback(request.notes);
  }

  const gboolean is_final = !*presumes || (source && !source->presumes_end);

  *presumes = is_final && request.decoder == GC_CODEC_GPU;
  if (is_final && declines)
    gc_protocol_send(gc_protocol_parent(),
                     &(GcBatchMessage){GC_MESSAGE_DECLINED,
                                       .declined = {error ? error->message : NULL, is_planned}});
  else if (is_final)
    gc_file_request_send_result(&request, error);
  return is_final;
}

static int serve(void) {
  GSocket *batch = gc_protocol_parent();

  g_thread_unref(g_thread_new("watch", watch_batch, NULL));
  prctl(PR_SET_PDEATHSIG, 0);
  /* Writes are checked, so a limit on file sizes is an error like any other. */
  signal(SIGXFSZ, SIG_IGN);
  /* Pictures reuse each other's memory: fresh pages would cost a tenth of a photograph's time. */
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_BYTES);
  gc_server_send_hello(NULL);

  g_autoptr(GcBatchMessage) first = gc_protocol_receive(batch);
  const char *text = first ? first->recipe.text : NULL;
  g_autoptr(GcRecipe) recipe = text ? gc_recipe_parse(text, NULL) : NULL;

  gboolean presumes = FALSE;

  if (text && !recipe)
    return EXIT_FAILURE;
  if (first && first->recipe.starts_backend) {
    gc_server_engine_start();
    gc_server_engine();
  }
  for (GcBatchMessage *message; (message = gc_protocol_receive(batch));
       gc_batch_message_free(message)) {
    while (!serve_file(message, recipe, &presumes))
      continue;
    if (mallinfo2().arena > KEPT_HEAP_BYTES)
      malloc_trim(0);
  }
  gc_scratch_remove(scratch);
  return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
  g_autoptr(GError) error = NULL;

  gc_set_up_helper_language();
  if (!gc_vips_start(GC_DIRECT_PROGRAM, &error)) {
    fprintf(stderr, "%s\n", error->message);
    return EXIT_FAILURE;
  }
  scratch = g_getenv(GC_PROTOCOL_ENV_SCRATCH);
  if (argc == 2 && g_str_equal(argv[1], "serve") && scratch && gc_protocol_parent())
    return serve();
  if (argc == 4 && (g_str_equal(argv[1], "samples") || g_str_equal(argv[1], "srgb")))
    return gc_picture_file_print(argv[2], g_ascii_strtoll(argv[3], NULL, 10),
                                 g_str_equal(argv[1], "srgb"));
  if (argc == 3 && g_str_equal(argv[1], "lettering"))
    return gc_lettering_print(argv[2]);
  fprintf(stderr, "%s\n", _("This program is internal. Run gimp-cuda-batch."));
  return EXIT_USAGE;
}
