#include "engine/render/remote.h"

#include "engine/base/error.h"
#include "engine/wire/request.h"

#include <glib/gi18n-lib.h>
#include <sys/mman.h>
#include <sys/stat.h>

typedef struct {
  GcBackend backend;
  GcLink *link;
  GcSettings settings;
  GcAssets *sent;
  ino_t ring;        /* the file that the slots are mapped from... */
  size_t ring_bytes; /* ...and how much of it */
} Remote;

static void unmap_ring(Remote *self) {
  if (self->backend.slots)
    munmap(self->backend.slots, self->ring_bytes);
  self->backend.slots = NULL;
}

static gboolean map_ring(Remote *self, int fd, size_t bytes, GError **error) {
  struct stat file = {0};

  if (fstat(fd, &file) == 0 && self->backend.slots && file.st_ino == self->ring &&
      bytes <= self->ring_bytes)
    return TRUE;
  unmap_ring(self);
  /* Mapping the pages in one go is several times cheaper than a fault for each. */
  void *slots = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, 0);
  if (slots == MAP_FAILED)
    return gc_fail(error, GC_ERROR_MEMORY, _("out of memory"));
  self->backend.slots = slots;
  self->ring = file.st_ino;
  self->ring_bytes = bytes;
  return TRUE;
}

static gboolean begin(GcBackend *backend, GError **error) {
  Remote *self = (Remote *)backend;
  GcPlan *plan = &backend->plan;
  g_auto(GcMessage) reply = GC_MESSAGE_INIT;
  guint64 slot_bytes, arena_bytes, counter_bytes;
  int input;

  if (!gc_link_send(self->link, GC_WIRE_JOB,
                    gc_request_encode(&backend->job, &self->settings, self->sent), -1,
                    backend->waiter, error))
    return FALSE;
  if (!gc_link_expect(self->link, GC_WIRE_PLAN, &reply, backend->waiter, error))
    return FALSE;
  g_variant_get(reply.body, "(iiitttib)", &plan->band_w, &plan->band_h, &plan->n_slots, &slot_bytes,
                &arena_bytes, &counter_bytes, &input, &plan->in_place);
  plan->slot_bytes = slot_bytes;
  plan->arena_bytes = arena_bytes;
  plan->counter_bytes = counter_bytes;
  plan->input = input;
  backend->shares_rows = !plan->in_place;
  if (gc_plan_skips_ring(plan, &backend->job)) {
    unmap_ring(self);
    return TRUE;
  }
  return map_ring(self, reply.fd, (size_t)plan->n_slots * plan->slot_bytes, error);
}

static gboolean submit(GcBackend *backend, GcRect area, int index, GError **error) {
  return gc_link_send(((Remote *)backend)->link, GC_WIRE_BAND,
                      g_variant_new("(iiiii)", index, area.x, area.y, area.w, area.h), -1,
                      backend->waiter, error);
}

static gboolean wait_for_band(GcBackend *backend, GError **error) {
  g_auto(GcMessage) reply = GC_MESSAGE_INIT;

  return gc_link_expect(((Remote *)backend)->link, GC_WIRE_DONE, &reply, backend->waiter, error);
}

static GBytes *take_counters(GcBackend *backend, GError **error) {
  Remote *self = (Remote *)backend;
  g_auto(GcMessage) reply = GC_MESSAGE_INIT;

  if (!gc_link_send(self->link, GC_WIRE_FINISH, NULL, -1, backend->waiter, error))
    return NULL;
  if (!gc_link_expect(self->link, GC_WIRE_COUNTERS, &reply, backend->waiter, error))
    return NULL;
  return g_variant_get_data_as_bytes(reply.body);
}

static gboolean is_alive(GcBackend *backend) {
  return !gc_link_has_hung_up(((Remote *)backend)->link);
}

static void free_remote(GcBackend *backend) {
  Remote *self = (Remote *)backend;

  /* Unmap first, because hanging up passes the ring to another client. */
  unmap_ring(self);
  gc_link_close(self->link);
  g_hash_table_unref(self->sent);
  g_free(self);
}

gboolean gc_remote_query(GcBackend *backend, const GcQuery *query, GcMessage *reply,
                         GError **error) {
  Remote *self = (Remote *)backend;

  /* The worker lets go of the last job, and may pass its ring on. */
  backend->chain_id = 0;
  unmap_ring(self);
  if (!gc_link_send(self->link, query->kind, query->body, query->fd, backend->waiter, error))
    return FALSE;
  return gc_link_expect(self->link, query->answer, reply, backend->waiter, error);
}

GcBackend *gc_remote_backend_new(GcLink *link, const GcSettings *settings) {
  Remote *self = g_new(Remote, 1);

  *self = (Remote){.backend = {.begin = begin,
                               .submit = submit,
                               .wait = wait_for_band,
                               .take_counters = take_counters,
                               .is_alive = is_alive,
                               .free = free_remote},
                   .link = link,
                   .settings = *settings,
                   .sent = gc_assets_new()};
  return &self->backend;
}
