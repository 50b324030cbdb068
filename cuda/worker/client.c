#include "cuda/worker/client.h"

#include "cuda/worker/files.h"
#include "cuda/worker/pipeline.h"
#include "engine/base/error.h"

/* A band in flight is polled every BAND_POLL_US. A call's only band is polled without a pause for
 * URGENT_US first, because a sleep would take longer than the band. */
#define BAND_POLL_US 200
#define URGENT_US 1000
#define IDLE_POLL_US (100 * G_TIME_SPAN_MILLISECOND)

typedef struct {
  GcClient *client;
  GcCard *card;
  GcPipeline *pipeline;
  GcAssets *assets;
  gboolean has_ring;
  gint64 submitted; /* when the last band came */
} Session;

void gc_client_send(GcClient *client, GcWireKind kind, GVariant *body, int fd) {
  g_mutex_lock(&client->sending);
  /* A half-sent message spoils the connection. */
  if (!gc_wire_send(client->socket, kind, body, fd, NULL))
    g_socket_shutdown(client->socket, TRUE, TRUE, NULL);
  g_mutex_unlock(&client->sending);
}

void gc_client_send_heartbeat(GcClient *client) {
  if (!g_mutex_trylock(&client->sending))
    return;
  if (gc_socket_poll(client->socket, G_IO_OUT, 0))
    gc_wire_send(client->socket, GC_WIRE_ALIVE,
                 g_variant_new_int32(g_atomic_int_get(&client->permille)), -1, NULL);
  g_mutex_unlock(&client->sending);
}

static gboolean hung_up(GError **error) {
  return gc_fail(error, GC_ERROR_CANCELLED, "hung up");
}

static void note_progress(GcClient *client, int permille) {
  g_atomic_int_set(&client->stalled, 0);
  g_atomic_int_set(&client->permille, permille);
}

static gboolean report_finished_bands(Session *session, GError **error) {
  gboolean done = FALSE;

  while (gc_pipeline_poll(session->pipeline, &done, error)) {
    if (!done)
      return TRUE;
    note_progress(session->client, 0);
    gc_client_send(session->client, GC_WIRE_DONE, NULL, -1);
  }
  return FALSE;
}

static gboolean while_busy(gpointer data, int permille, GError **error) {
  Session *session = data;

  if (permille >= 0)
    note_progress(session->client, permille);
  if (gc_socket_poll(session->client->socket, G_IO_HUP, 0))
    return hung_up(error);
  return report_finished_bands(session, error);
}

static gboolean send_ready(Session *session, GError **error) {
  const GcDevice *device = &session->card->device;
  const GcUnified *unified = &session->card->unified;
  size_t free_bytes = 0, total_bytes = 0;

  gc_turn_begin(&session->card->turns);
  gboolean known = GC_CUDA(error, cudaMemGetInfo, &free_bytes, &total_bytes);
  gc_turn_end(&session->card->turns);
  if (known)
    gc_client_send(session->client, GC_WIRE_READY,
                   g_variant_new("(ssttisi)", device->name, device->driver, (guint64)total_bytes,
                                 (guint64)free_bytes, unified->support, unified->card,
                                 device->n_cards),
                   -1);
  return known;
}

/* Preparing a chain needs no card, and a long reply may block, so both are done out of turn. */
static gboolean handle_job(Session *session, GVariant *body, GError **error) {
  GcRequest *request = gc_request_decode(body, session->assets, error);
  GcPlan plan;
  int ring = -1;

  if (!request)
    return FALSE;
  gc_turn_begin(&session->card->turns);
  gboolean planned = gc_pipeline_begin(session->pipeline, request, &plan, &ring, error);
  gc_turn_end(&session->card->turns);
  if (!planned)
    return FALSE;
  session->has_ring = TRUE;
  gc_client_send(session->client, GC_WIRE_PLAN,
                 g_variant_new("(iiitttib)", plan.band_w, plan.band_h, plan.n_slots,
                               (guint64)plan.slot_bytes, (guint64)plan.arena_bytes,
                               (guint64)plan.counter_bytes, plan.input, plan.in_place),
                 ring);
  return TRUE;
}

/* Once bands are under way, smaller ones are no cure for a lack of memory. */
static gboolean fail_in_band(GError *cause, GError **error) {
  if (cause->code == GC_ERROR_MEMORY)
    cause->code = GC_ERROR_GPU;
  g_propagate_error(error, cause);
  return FALSE;
}

static gboolean handle_band(Session *session, GVariant *body, GError **error) {
  GError *cause = NULL;
  GcRect area;
  int index = 0;

  g_variant_get(body, "(iiiii)", &index, &area.x, &area.y, &area.w, &area.h);
  gc_turn_begin(&session->card->turns);
  gc_pipeline_submit(session->pipeline, area, index, &cause);
  gc_turn_end(&session->card->turns);
  session->submitted = g_get_monotonic_time();
  return cause ? fail_in_band(cause, error) : TRUE;
}

static gboolean handle_finish(Session *session, GError **error) {
  GError *cause = NULL;

  gc_turn_begin(&session->card->turns);
  g_autoptr(GBytes) counters = gc_pipeline_take_counters(session->pipeline, &cause);
  gc_turn_end(&session->card->turns);
  if (!counters)
    return fail_in_band(cause, error);
  gc_client_send(session->client, GC_WIRE_COUNTERS,
                 g_variant_new_from_bytes(gc_wire_type(GC_WIRE_COUNTERS), counters, TRUE), -1);
  return TRUE;
}

static gboolean handle_reuse(Session *session, GVariant *body, GError **error) {
  GcView result = {0};

  gc_turn_begin(&session->card->turns);
  GcStore *store = gc_pipeline_end_job(session->pipeline, &result, error);
  gc_turn_end(&session->card->turns);
  if (!store || !result.data)
    return store && gc_malformed("nothing to reuse", error);
  gc_store_reuse_result(store, g_variant_get_uint64(body));
  gc_client_send(session->client, GC_WIRE_DECODED, NULL, -1);
  return TRUE;
}

static gboolean handle_file(Session *session, const GcMessage *message, GError **error) {
  g_autoptr(GError) cause = NULL;
  GcReply reply = {.fd = -1};

  if (gc_files_answer(session->card, session->pipeline, message, &reply, &cause)) {
    gc_client_send(session->client, reply.kind, reply.body, reply.fd);
    return TRUE;
  }
  if (cause->code != GC_ERROR_DECLINED && cause->code != GC_ERROR_MEMORY) {
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
  }
  g_autofree char *why = g_utf8_make_valid(cause->message, -1);
  gc_client_send(session->client, GC_WIRE_DECLINED, g_variant_new_string(why), -1);
  return TRUE;
}

static gboolean handle_message(Session *session, GError **error) {
  g_auto(GcMessage) message = GC_MESSAGE_INIT;
  g_autoptr(GError) cause = NULL;

  g_atomic_int_set(&session->client->waiting, TRUE);
  g_atomic_int_set(&session->client->active, TRUE);
  if (!gc_wire_receive(session->client->socket, &message, &cause)) {
    if (cause->code == GC_ERROR_GPU)
      return hung_up(error);
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
  }
  switch (message.kind) {
  case GC_WIRE_JOB:
    return handle_job(session, message.body, error);
  case GC_WIRE_BAND:
    return handle_band(session, message.body, error);
  case GC_WIRE_FINISH:
    return handle_finish(session, error);
  case GC_WIRE_REUSE:
    return handle_reuse(session, message.body, error);
  case GC_WIRE_DECODE:
  case GC_WIRE_ENCODE:
    return handle_file(session, &message, error);
  default:
    return gc_malformed("unexpected message", error);
  }
}

static gboolean poll_bands(Session *session, GError **error) {
  GError *cause = NULL;

  gc_turn_begin(&session->card->turns);
  report_finished_bands(session, &cause);
  gc_turn_end(&session->card->turns);
  return cause ? fail_in_band(cause, error) : TRUE;
}

/* Waits a little for a message or a band, and deals with what came. */
static gboolean serve_once(Session *session, GError **error) {
  GcClient *client = session->client;
  gint64 pause = BAND_POLL_US;

  if (gc_pipeline_count_pending(session->pipeline) > 0 && !poll_bands(session, error))
    return FALSE;
  if (gc_pipeline_count_pending(session->pipeline) == 0) {
    /* An idle client has no time limit. */
    g_atomic_int_set(&client->waiting, FALSE);
    note_progress(client, 0);
    pause = IDLE_POLL_US;
  } else if (gc_pipeline_is_urgent(session->pipeline) &&
             g_get_monotonic_time() - session->submitted < URGENT_US) {
    pause = 0;
  }
  if (gc_pipeline_is_rendering(session->pipeline))
    g_atomic_int_set(&client->active, TRUE);
  return gc_socket_poll(client->socket, G_IO_IN, pause) ? handle_message(session, error) : TRUE;
}

static void send_error(Session *session, const GError *cause) {
  GcClient *client = session->client;

  gc_client_send(client, GC_WIRE_ERROR, g_variant_new("(is)", cause->code, cause->message), -1);
  g_atomic_int_set(&client->waiting, FALSE);
  /* The ring cannot go to another client while this one may still write to it. */
  while (session->has_ring && !gc_socket_poll(client->socket, G_IO_HUP, IDLE_POLL_US))
    continue;
}

gboolean gc_client_serve(GcClient *client, GcCard *card, GError **error) {
  g_autoptr(GcAssets) assets = gc_assets_new();
  g_autoptr(GError) cause = NULL;
  Session session = {.client = client, .card = card, .assets = assets};

  if (!send_ready(&session, error))
    return FALSE;
  session.pipeline = gc_pipeline_new(card, while_busy, &session);
  while (serve_once(&session, &cause))
    continue;
  if (cause->code == GC_ERROR_GPU) {
    /* The process is about to exit, and takes the pipeline with it. */
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
  }
  if (cause->code != GC_ERROR_CANCELLED)
    send_error(&session, cause);

  g_atomic_int_set(&client->waiting, TRUE);
  gc_turn_begin(&card->turns);
  gboolean freed = gc_pipeline_free(session.pipeline, error);
  gc_turn_end(&card->turns);
  return freed;
}
