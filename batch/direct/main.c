/* gimp-cuda-direct, which is internal to batches.
 *
 *   serve                               speaks protocol.h, as a server of the direct route
 *   inspect FILE                        prints what the GIMP route must know of an input...
 *   compare FILE RESULT DELIVERY STEPS  ...and how GIMP's result differs from it, given the steps
 *                                       that change its size
 *   samples FILE MOST-PIXELS            prints a picture that a step names
 */
#include "batch/codecs/vips.h"
#include "batch/direct/audit.h"
#include "batch/direct/file.h"
#include "batch/direct/picture-file.h"
#include "batch/metadata/exif.h"
#include "batch/plan/files.h"
#include "batch/pool/direct-route.h"
#include "batch/server/engine.h"
#include "batch/server/protocol.h"

#include <glib/gi18n-lib.h>
#include <locale.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, KEPT_HEAP_BYTES = 200 << 20 };

static const char *scratch;

/* The batch, which would tidy up after us, may have been killed. */
static gpointer watch_batch(gpointer unused G_GNUC_UNUSED) {
  struct pollfd link = {GC_PROTOCOL_FD, POLLRDHUP, 0};

  TEMP_FAILURE_RETRY(poll(&link, 1, -1));
  gc_scratch_remove(scratch);
  _exit(EXIT_FAILURE);
}

static void hand_back(gboolean alone, const GError *reason) {
  gc_protocol_send(gc_protocol_parent(), "{'kind': <'return'>, 'alone': <%b>, 'error': <%s>}",
                   alone, reason ? reason->message : "");
}

static void tell_size(GcFileRequest *request, const GcDocument *source) {
  g_autoptr(GcPage) page = gc_page_copy(gc_document_page(source, 0));

  gc_metadata_make_upright(page);
  request->width = page->width;
  request->height = page->height;
}

static void serve_file(GVariant *message, const GcRecipe *recipe) {
  g_auto(GcFileRequest) request = {0};
  g_autoptr(GcDocument) source = NULL;
  g_autoptr(GError) error = NULL;

  if (gc_file_request_init(&request, message, scratch, &error))
    source = gc_document_open(request.input, &error);
  if (g_error_matches(error, GC_ERROR, GC_ERROR_UNAVAILABLE)) {
    hand_back(FALSE, error);
    return;
  }

  const GcDirectFormat *target = source ? gc_direct_target(&request, source) : NULL;

  if (source && gc_file_request_asks_size(&request)) {
    tell_size(&request, source);
  } else if (source && gc_document_check_memory(source, target, recipe, &request.delivery,
                                                request.all_memory_mb, &error)) {
    if (!gc_document_check_memory(source, target, recipe, &request.delivery, request.memory_mb,
                                  NULL)) {
      hand_back(TRUE, NULL);
      return;
    }
    if (recipe || request.histogram)
      gc_server_engine_warm();
    gc_direct_convert(&request, source, recipe, &error);
    gc_server_engine_review(request.notes);
  }
  gc_file_request_answer(&request, error);
}

static int serve(void) {
  g_autoptr(GError) error = NULL;
  GSocket *batch = gc_protocol_parent();

  g_thread_unref(g_thread_new("watch", watch_batch, NULL));
  prctl(PR_SET_PDEATHSIG, 0);
  /* We check our writes, so a limit on file sizes is an error like any other. */
  signal(SIGXFSZ, SIG_IGN);
  /* Pictures reuse each other's memory: fresh pages would cost a tenth of a photograph's time. */
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_BYTES);
  gc_server_engine_init(&error);

  g_autofree char *cause = gc_printable(error ? error->message : "");

  gc_protocol_send(batch, "{'kind': <'hello'>, 'version': <%s>, 'error': <%s>}",
                   GC_PROTOCOL_VERSION, cause);

  g_autoptr(GVariant) first = gc_protocol_receive(batch);
  const char *text = first ? gc_protocol_text(first, "text") : "";
  g_autoptr(GcRecipe) recipe = *text ? gc_recipe_parse(text, NULL) : NULL;

  if (*text && !recipe)
    return EXIT_FAILURE;
  if (first && gc_protocol_number(first, "prove")) {
    gc_server_engine_warm();
    gc_server_engine();
  }
  for (GVariant *message; (message = gc_protocol_receive(batch)); g_variant_unref(message)) {
    serve_file(message, recipe);
    if (mallinfo2().arena > KEPT_HEAP_BYTES)
      malloc_trim(0);
  }
  gc_scratch_remove(scratch);
  return EXIT_SUCCESS;
}

static int print(GVariant *floating) {
  g_autoptr(GVariant) answer = g_variant_ref_sink(floating);
  g_autofree char *text = g_variant_print(answer, TRUE);

  return puts(text) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* The translations lie beside the plug-in, and so do we. */
static void set_up_language(void) {
  g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
  g_autofree char *folder = g_path_get_dirname(self ? self : ".");
  g_autofree char *locale = g_build_filename(folder, "locale", NULL);

  setlocale(LC_ALL, "");
  /* Libraries read and write numbers in headers with the C library. */
  setlocale(LC_NUMERIC, "C");
  bindtextdomain(GETTEXT_PACKAGE, locale);
  bind_textdomain_codeset(GETTEXT_PACKAGE, "UTF-8");
}

int main(int argc, char **argv) {
  g_autoptr(GError) error = NULL;

  set_up_language();
  if (!gc_vips_start(GC_DIRECT_PROGRAM, &error)) {
    fprintf(stderr, "%s\n", error->message);
    return EXIT_FAILURE;
  }
  scratch = g_getenv(GC_PROTOCOL_ENV_SCRATCH);
  if (argc == 2 && g_str_equal(argv[1], "serve") && scratch && gc_protocol_parent())
    return serve();
  if (argc == 3 && g_str_equal(argv[1], "inspect"))
    return print(gc_audit_inspect(argv[2]));
  if (argc == 6 && g_str_equal(argv[1], "compare")) {
    GcDelivery delivery = gc_delivery_from_text(argv[4]);
    g_autoptr(GcRecipe) geometry = gc_recipe_parse_without_files(argv[5], NULL);

    return print(gc_audit_compare(argv[2], argv[3], geometry, &delivery));
  }
  if (argc == 4 && g_str_equal(argv[1], "samples"))
    return gc_picture_file_print(argv[2], g_ascii_strtoll(argv[3], NULL, 10));
  fprintf(stderr, "%s\n", _("This program is internal. Run gimp-cuda-batch."));
  return EXIT_USAGE;
}
