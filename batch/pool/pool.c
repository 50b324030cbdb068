#include "batch/pool/pool.h"

#include "batch/plan/files.h"
#include "batch/pool/cards.h"
#include "batch/pool/machine.h"
#include "batch/server/output.h"
#include "batch/server/protocol.h"
#include "engine/base/error.h"

#include <glib/gi18n-lib.h>
#include <poll.h>
#include <unistd.h>

enum { TICK_MS = 200, FILES_WORTH_A_START = 4 };

typedef struct {
  GcServer *server; /* NULL between two servers */
  gboolean greeted, retired;
  int files;
  GcTask *task;
  char *stage;
  double seconds_left;
} Slot;

typedef struct {
  const GcBatch *batch;
  GPtrArray *tasks;
  guint next; /* no task before it is waiting */
  char *recipe;
  GcServerSetup setup;
  Slot *slots;
  int n_slots;
  int memory_mb; /* that was free before the servers started */
  GcCards cards;
  gboolean *told_of_cpu;
  gboolean abandoned; /* a server could not work after all, and its task was not done */
  GError *start_error;
} Pool;

static G_GNUC_PRINTF(2, 3) void notify(const Pool *pool, const char *format, ...) {
  va_list args;

  va_start(args, format);
  g_autofree char *text = g_strdup_vprintf(format, args);
  va_end(args);
  pool->batch->notice(text, pool->batch->data);
}

static GcTask *waiting_task(Pool *pool) {
  for (; pool->next < pool->tasks->len; pool->next++) {
    GcTask *task = pool->tasks->pdata[pool->next];

    if (task->state == GC_TASK_PENDING)
      return task;
  }
  return NULL;
}

static void share_machine(Pool *pool, int jobs) {
  enum { GIMP_MAX_THREADS = 64 };

  pool->n_slots = jobs;
  pool->setup.threads = CLAMP(gc_machine_cores() / jobs, 1, GIMP_MAX_THREADS);
  pool->setup.memory_mb = pool->memory_mb / jobs;
}

static void finish(const Pool *pool, Slot *slot) {
  GcTask *task = g_steal_pointer(&slot->task);

  pool->batch->finished(task, pool->batch->data);
  g_clear_pointer(&task->notes, g_strfreev);
}

static void stop(Pool *pool, Slot *slot) {
  g_autofree char *scratch = g_strdup(slot->server->scratch);

  gc_cards_give_back(&pool->cards, slot->server->card);
  g_clear_pointer(&slot->server, gc_server_free);
  g_clear_pointer(&slot->stage, g_free);
  for (int kind = 0; slot->task && kind < GC_N_OUTPUTS; kind++)
    if (slot->task->outputs[kind].path) {
      g_autofree char *partial = gc_output_partial(slot->task->outputs[kind].target, scratch);

      unlink(partial);
    }
}

/* @format has a %s for the stage. */
static G_GNUC_PRINTF(3, 0) void lose(Pool *pool, Slot *slot, const char *format) {
  if (slot->task)
    gc_task_fail(slot->task, format, slot->stage);
  stop(pool, slot);
  if (slot->task)
    finish(pool, slot);
}

static void retire(Pool *pool, Slot *slot, GError *error) {
  if (slot->server)
    stop(pool, slot);
  slot->retired = TRUE;
  if (g_steal_pointer(&slot->task))
    pool->abandoned = TRUE;
  g_clear_error(&pool->start_error);
  pool->start_error = error;
}

static void start(Pool *pool, Slot *slot) {
  GError *error = NULL;
  int card = gc_cards_take(&pool->cards);

  if (card < 0)
    return;
  *slot = (Slot){.server = gc_server_start(&pool->setup, card, &error),
                 .seconds_left = GC_SERVER_START_SECONDS};
  if (error) {
    gc_cards_give_back(&pool->cards, card);
    retire(pool, slot, error);
  }
}

static const char *output_to_write(const Pool *pool, const GcOutput *output) {
  gboolean wanted = output->path && !(output->exists && pool->batch->options->skip_existing);

  return wanted ? output->target : "";
}

/* Gives an idle server the next task, or ends it. */
static void feed(Pool *pool, Slot *slot) {
  const GcBatchOptions *options = pool->batch->options;
  GcTask *task = waiting_task(pool);
  gboolean spent = slot->files > 0 && (slot->files == pool->setup.route->max_files ||
                                       gc_cards_is_crowded(&pool->cards, slot->server->card));

  if (!task || spent) {
    stop(pool, slot);
    return;
  }

  const GcOutput *outputs = task->outputs;
  g_autofree char *input = gc_path_resolve(task->input);
  g_autofree char *output_options = gc_output_options_to_text(&options->output);
  const char *image = output_to_write(pool, &outputs[GC_OUTPUT_IMAGE]);
  const char *histogram = output_to_write(pool, &outputs[GC_OUTPUT_HISTOGRAM]);

  pool->next++;
  slot->task = task;
  slot->files++;
  slot->seconds_left = options->timeout;
  g_free(slot->stage);
  slot->stage = g_strdup(_("loading"));
  g_clear_pointer(&slot->server->damage, g_free);
  g_clear_pointer(&slot->server->warning, g_free);
  /* If this or any other message cannot be sent, the end of the link or the timeout will tell. */
  gc_protocol_send(
      slot->server->link,
      &(GcBatchMessage){GC_MESSAGE_FILE,
                        .file = {.input = input,
                                 .image = image,
                                 .histogram = histogram,
                                 .options = output_options,
                                 .replace_image = outputs[GC_OUTPUT_IMAGE].exists,
                                 .replace_histogram = outputs[GC_OUTPUT_HISTOGRAM].exists,
                                 .convert = options->format != NULL,
                                 .skip_existing = options->skip_existing,
                                 .memory_mb = pool->setup.memory_mb,
                                 .all_memory_mb = pool->memory_mb}});
}

/* Returns whether the server can work. */
static gboolean heed_backend(Pool *pool, Slot *slot, const GcBatchMessage *message) {
  const char *reason = message->backend.reason ? message->backend.reason : "";
  int card = slot->server->card;
  GError *error = NULL;

  /* The other cards do the work of one that cannot. */
  if (!pool->cards.each[card].proven && card > 0 && !message->backend.cuda) {
    g_autofree char *name = gc_card_name(card);

    notify(pool, _("Card %s is not used: %s"), name, reason);
    stop(pool, slot);
    return FALSE;
  }
  if (message->backend.refuses) {
    gc_fail(&error, GC_ERROR_UNAVAILABLE, _("The GPU is required, but cannot be used: %s"), reason);
    retire(pool, slot, error);
    return FALSE;
  }
  if (!*pool->told_of_cpu && message->backend.falls_back) {
    notify(pool, _("Running on the CPU: %s"), reason);
    *pool->told_of_cpu = TRUE;
  }
  if (card == 0)
    gc_cards_count(&pool->cards, message->backend.cards);
  if (!pool->cards.each[card].proven)
    gc_cards_prove(&pool->cards, card, pool->n_slots);
  return TRUE;
}

static void greet(Pool *pool, Slot *slot, const GcBatchMessage *hello) {
  GError *error = NULL;

  if (!gc_server_check_hello(slot->server, hello, &error)) {
    retire(pool, slot, error);
    return;
  }

  gboolean proven = pool->cards.each[slot->server->card].proven;

  slot->greeted = TRUE;
  gc_protocol_send(slot->server->link,
                   &(GcBatchMessage){GC_MESSAGE_RECIPE, .recipe = {pool->recipe, !proven}});
  if (proven)
    feed(pool, slot);
}

static void answer(GcServer *server) {
  /* All that GIMP printed before it asked is in the pipe by now. */
  gc_server_read_log(server);
  gc_protocol_send(server->link,
                   &(GcBatchMessage){GC_MESSAGE_LOG, .log = {server->damage, server->warning}});
  g_clear_pointer(&server->warning, g_free);
}

/* A server whose files the card decodes and encodes spends most of its time waiting. */
static void add_servers(Pool *pool) {
  int jobs = pool->setup.most_jobs;

  if (jobs <= pool->n_slots || pool->tasks->len - pool->next < (guint)jobs * FILES_WORTH_A_START)
    return;
  for (int card = 0; card < pool->cards.count; card++)
    if (pool->cards.each[card].proven)
      gc_cards_prove(&pool->cards, card, jobs);
  share_machine(pool, jobs);
}

static void take_result(Pool *pool, Slot *slot, const GcBatchMessage *message) {
  GcTask *task = slot->task;

  task->state = message->result.skipped ? GC_TASK_SKIPPED : GC_TASK_DONE;
  task->width = message->result.width;
  task->height = message->result.height;
  task->decoder = (GcCodecChoice)message->result.decoder;
  task->encoder = (GcCodecChoice)message->result.encoder;
  if (task->via == GC_VIA_DIRECT && task->decoder == GC_CODEC_GPU && task->encoder == GC_CODEC_GPU)
    add_servers(pool);
  if (message->result.error)
    gc_task_fail(task, "%s", message->result.error);
  else if (task->state == GC_TASK_DONE)
    task->notes = g_strdupv((char **)message->result.notes);
  gc_server_read_log(slot->server);
  finish(pool, slot);
  feed(pool, slot);
}

static void take_back(Pool *pool, Slot *slot, const GcBatchMessage *message) {
  GcTask *task = slot->task;

  if (message->declined.needs_all_memory) {
    task->alone = TRUE;
  } else if (pool->batch->options->via == GC_VIA_AUTO) {
    task->via = GC_VIA_GIMP;
  } else {
    gc_task_fail(task, "%s", message->declined.error);
    finish(pool, slot);
  }
  slot->task = NULL;
  feed(pool, slot);
}

static void hear(Pool *pool, Slot *slot) {
  g_autoptr(GcBatchMessage) message = gc_protocol_receive(slot->server->link);
  double timeout = pool->batch->options->timeout;

  if (!slot->greeted) {
    greet(pool, slot, message);
  } else if (!message) {
    gc_server_read_log(slot->server);
    lose(pool, slot, _(pool->setup.route->crashed));
  } else if (message->kind == GC_MESSAGE_ALIVE) {
    slot->seconds_left = MAX(slot->seconds_left, timeout);
  } else if (message->kind == GC_MESSAGE_STAGE) {
    g_free(slot->stage);
    slot->stage = g_strdup(message->stage.name);
    slot->seconds_left = timeout + message->stage.seconds;
  } else if (message->kind == GC_MESSAGE_ASK_LOG) {
    answer(slot->server);
  } else if (message->kind == GC_MESSAGE_RESULT) {
    take_result(pool, slot, message);
  } else if (message->kind == GC_MESSAGE_DECLINED) {
    take_back(pool, slot, message);
  } else if (message->kind == GC_MESSAGE_BACKEND) {
    if (heed_backend(pool, slot, message) && !slot->task)
      feed(pool, slot);
  }
}

/* For a server that has nothing to say. */
static void check(Pool *pool, Slot *slot) {
  GError *error = NULL;

  if (!slot->greeted) {
    if (!gc_server_check_start(slot->server, slot->seconds_left > 0, &error))
      retire(pool, slot, error);
  } else if (gc_server_has_ended(slot->server)) {
    lose(pool, slot, _(pool->setup.route->crashed));
  } else if (slot->seconds_left <= 0) {
    lose(pool, slot, _(pool->setup.route->stalled));
  }
}

/* Starts servers while tasks wait. Returns how many are running. */
static int fill_slots(Pool *pool) {
  int running = 0;

  for (Slot *slot = pool->slots; slot < pool->slots + pool->n_slots; slot++) {
    if (!slot->server && !slot->retired && waiting_task(pool))
      start(pool, slot);
    running += slot->server != NULL;
  }
  return running;
}

static void wait_and_serve(Pool *pool) {
  size_t n_slots = (size_t)pool->n_slots;
  g_autofree struct pollfd *fds = g_new(struct pollfd, 2 * n_slots);
  gint64 before = g_get_monotonic_time();

  for (size_t i = 0; i < n_slots; i++) {
    const GcServer *server = pool->slots[i].server;

    fds[2 * i] = (struct pollfd){server ? server->log : -1, POLLIN, 0};
    fds[2 * i + 1] = (struct pollfd){server ? g_socket_get_fd(server->link) : -1, POLLIN, 0};
  }
  if (poll(fds, 2 * n_slots, TICK_MS) < 0)
    return;

  for (size_t i = 0; i < n_slots; i++) {
    Slot *slot = &pool->slots[i];

    if (!slot->server)
      continue;
    if (fds[2 * i].revents)
      gc_server_read_log(slot->server);
    if (fds[2 * i + 1].revents)
      hear(pool, slot);
    else
      check(pool, slot);
  }

  /* Time in which we were stopped, by Ctrl-Z or a sleeping laptop, counts against no file. */
  double seconds = MIN((double)(g_get_monotonic_time() - before) / G_USEC_PER_SEC, 1);

  for (Slot *slot = pool->slots; slot < pool->slots + n_slots; slot++) {
    slot->seconds_left -= seconds;
    if (slot->task)
      slot->task->seconds += seconds;
  }
}

static gboolean is_busy(Pool *pool) {
  for (int i = 0; i < pool->n_slots; i++)
    if (pool->slots[i].task)
      return TRUE;
  return waiting_task(pool) != NULL;
}

static gboolean run(Pool *pool, GError **error) {
  while (is_busy(pool) || pool->abandoned) {
    if (!pool->batch->tick(pool->batch->data))
      return gc_fail(error, GC_ERROR_CANCELLED, _("Interrupted"));
    if (pool->abandoned || fill_slots(pool) == 0) {
      g_propagate_error(error, g_steal_pointer(&pool->start_error));
      return FALSE;
    }
    wait_and_serve(pool);
  }
  return TRUE;
}

gboolean gc_pool_run(const GcBatch *batch, GcServerSetup setup, GPtrArray *tasks, int jobs,
                     gboolean *told_of_cpu, GError **error) {
  g_autofree Slot *slots = g_new0(Slot, MAX(jobs, setup.most_jobs));
  g_autofree char *recipe =
      batch->recipe ? gc_recipe_to_text(batch->recipe, GC_RECIPE_BRIEF) : g_strdup("");
  Pool pool = {.batch = batch,
               .tasks = tasks,
               .recipe = recipe,
               .slots = slots,
               .setup = setup,
               .memory_mb = gc_machine_free_mb(),
               .told_of_cpu = told_of_cpu};

  share_machine(&pool, jobs);
  gc_cards_count(&pool.cards, 1);
  gc_cards_prove(&pool.cards, 0, jobs);

  gboolean ran = run(&pool, error);

  /* All are killed before any is waited for, so that none goes on working after a Ctrl-C. */
  for (int i = 0; i < MAX(jobs, setup.most_jobs); i++)
    if (slots[i].server)
      gc_server_kill(slots[i].server);
  for (int i = 0; i < MAX(jobs, setup.most_jobs); i++)
    if (slots[i].server)
      stop(&pool, &slots[i]);
  gc_end_workers();
  g_clear_error(&pool.start_error);
  return ran;
}
