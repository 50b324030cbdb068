/* plug-in-cuda-batch-serve: the end of protocol.h that runs in each GIMP of a batch. It never
 * returns to that GIMP, which would idle for ever, but ends it. */
#include "batch/plan/files.h"
#include "batch/server/engine.h"
#include "batch/server/output.h"
#include "batch/server/protocol.h"
#include "engine/base/error.h"
#include "engine/base/socket.h"
#include "plugin/batch/convert.h"
#include "plugin/batch/direct-server.h"
#include "plugin/batch/procedures.h"
#include "plugin/common/drawable.h"
#include "plugin/common/host.h"

#include <glib/gi18n-lib.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static char *scratch;
static char *partial; /* of the file in hand */
static GMutex partial_lock;

/* Removes the temporary files first, as the batch may have been killed. */
static void end_gimp(void) {
  g_mutex_lock(&partial_lock);
  if (partial)
    unlink(partial);
  gc_scratch_remove(scratch);
  kill(0, SIGKILL);
}

static double processor_seconds(clockid_t clock) {
  struct timespec now = {0};

  clock_gettime(clock, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Keeps the batch from timing out while the other threads use the CPU, and ends GIMP if the batch
 * goes away while the main thread waits for a loader. */
static gpointer watch_batch(gpointer data G_GNUC_UNUSED) {
  enum { PERIOD_MS = 250 };
  struct pollfd link = {GC_PROTOCOL_FD, POLLRDHUP, 0};
  double reported = 0;

  while (poll(&link, 1, PERIOD_MS) <= 0) {
    double worked =
        processor_seconds(CLOCK_PROCESS_CPUTIME_ID) - processor_seconds(CLOCK_THREAD_CPUTIME_ID);

    if (worked > reported + 1e-3) {
      reported = worked;
      gc_protocol_send(gc_protocol_parent(), &(GcBatchMessage){.kind = GC_MESSAGE_ALIVE});
    }
  }
  end_gimp();
  return NULL;
}

static void serve_file(const GcBatchMessage *message, const char *recipe_text) {
  static GcRecipe *recipe;
  g_auto(GcFileRequest) request = {0};
  g_autoptr(GError) error = NULL;

  gc_file_request_init(&request, message, scratch, &error);
  g_mutex_lock(&partial_lock);
  g_free(partial);
  partial = gc_file_request_asks_size(&request)
                ? NULL
                : gc_output_partial(request.image ? request.image : request.histogram, scratch);
  g_mutex_unlock(&partial_lock);

  if (!error && recipe_text && !recipe)
    recipe = gc_recipe_parse(recipe_text, &error);
  if (!error && !gc_convert_file(&request, message, recipe, &error) && !error)
    gc_fail(&error, GC_ERROR_FAILED, _("GIMP cannot save it"));
  gc_server_engine_note_fallback(request.notes);
  request.exported = NULL;
  gc_file_request_send_result(&request, error);
}

static void serve(void) {
  g_autofree char *program = gc_host_program_file(PACKAGE);

  g_setenv("LANGUAGE", g_getenv(GC_PROTOCOL_ENV_LANGUAGE), TRUE);
  gc_set_pdb_error_handler(GIMP_PDB_ERROR_HANDLER_PLUGIN);
  gc_drawables_init_for_batch();
  gc_server_send_hello(program);
  g_thread_unref(g_thread_new("watch", watch_batch, NULL));

  g_autoptr(GcBatchMessage) recipe = gc_protocol_receive(gc_protocol_parent());

  if (!recipe)
    return;
  gc_direct_server_set_recipe(recipe->recipe.text);
  if (recipe->recipe.starts_backend) {
    gc_server_engine_start();
    gc_server_engine();
  }
  for (GcBatchMessage *request; (request = gc_protocol_receive(gc_protocol_parent()));
       gc_batch_message_free(request))
    serve_file(request, recipe->recipe.text);
}

/* end_gimp() kills the process group, which is safe only in a session that a batch has made. */
static gboolean started_by_batch(void) {
  if (!g_getenv(GC_PROTOCOL_ENV_SCRATCH) || !g_getenv(GC_PROTOCOL_ENV_LANGUAGE) ||
      !gc_protocol_parent())
    return FALSE;
  GPid batch = gc_socket_peer(gc_protocol_parent());
  return batch && getsid(batch) != getsid(0);
}

static gboolean run(const GcCall *call, GError **error) {
  if (!started_by_batch())
    return gc_fail(error, GC_ERROR_INPUT,
                   _("This procedure is internal. Call plug-in-cuda-batch."));

  scratch = g_strdup(g_getenv(GC_PROTOCOL_ENV_SCRATCH));
  /* libgimp calls exit() when GIMP is gone, and after a crash. */
  atexit(end_gimp);
  if (g_str_equal(call->args[0].text, "serve"))
    serve();
  end_gimp();
  return TRUE;
}

static const GcField args[] = {
    {.type = GC_FIELD_STRING, .name = "command", .help = "\"serve\" or \"end\""},
};

const GcProcedure gc_batch_serve_procedure = {
    .name = "batch-serve",
    .blurb = "Internal: the batch interpreter of the GIMPs that a batch starts",
    .help = "It is not for scripts, and may change. Call plug-in-cuda-batch.",
    .args = args,
    .n_args = G_N_ELEMENTS(args),
    .run = run,
};
