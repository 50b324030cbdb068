#include "plugin/ui/widgets/main-thread.h"

typedef struct {
  gboolean (*function)(gpointer data, GError **error);
  gpointer data;
  GError **error;
  gboolean result;
  GAsyncQueue *finished;
} Call;

static gboolean run(gpointer data) {
  Call *call = data;
  g_autoptr(GAsyncQueue) finished = g_async_queue_ref(call->finished);

  call->result = call->function(call->data, call->error);
  g_async_queue_push(finished, call);
  return G_SOURCE_REMOVE;
}

gboolean gc_call_on_main_thread(gboolean (*function)(gpointer data, GError **error), gpointer data,
                                GError **error) {
  g_autoptr(GAsyncQueue) finished = g_async_queue_new();
  Call call = {.function = function, .data = data, .error = error, .finished = finished};

  g_idle_add(run, &call);
  g_async_queue_pop(finished);
  return call.result;
}
