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

enum { TICK_MS = 200 };

/* A seat is disabled for good when its server cannot start or cannot work. */
typedef enum { SEAT_EMPTY, SEAT_STARTING, SEAT_READY, SEAT_DISABLED } SeatState;

typedef struct {
  SeatState state;
  GcServer *server; /* while starting or ready */
  int n_tasks;      /* that this server has been given */
  GcTask *task;
  char *stage;
  double seconds_left;
} Seat;

typedef struct {
  const GcBatch *batch;
  GPtrArray *tasks;
  guint next; /* no task before this index is pending */
  char *recipe;
  GcServerSetup setup;
  Seat *seats;
  int n_seats, n_cores;
  int memory_mb; /* free before the servers started */
  GcCards cards;
  gboolean *cpu_notice_given;
  gboolean task_dropped; /* a server could not work after all, and its task was not done */
  GError *start_error;
} Pool;

static G_GNUC_PRINTF(2, 3) void notify(const Pool *pool, const char *format, ...) {
  va_list args;

  va_start(args, format);
  g_autofree char *text = g_strdup_vprintf(format, args);
  va_end(args);
  pool->batch->notice(text, pool->batch->data);
}

static GcTask *next_task(Pool *pool) {
  for (; pool->next < pool->tasks->len; pool->next++) {
    GcTask *task = pool->tasks->pdata[pool->next];

    if (task->state == GC_TASK_PENDING)
      return task;
  }
  return NULL;
}

static void share_machine(Pool *pool, int n_servers) {
  enum { GIMP_MAX_THREADS = 64 };

  pool->n_seats = n_servers;
  pool->setup.threads = CLAMP(pool->n_cores / n_servers, 1, GIMP_MAX_THREADS);
  pool->setup.memory_mb = pool->memory_mb / n_servers;
}

static void finish_task(const Pool *pool, Seat *seat) {
  GcTask *task = g_steal_pointer(&seat->task);

  pool->batch->finished(task, pool->batch->data);
  g_clear_pointer(&task->notes, g_strfreev);
}

static void stop_server(Pool *pool, Seat *seat) {
  g_autofree char *scratch = g_strdup(seat->server->scratch);

  gc_cards_release(&pool->cards, seat->server->card);
  g_clear_pointer(&seat->server, gc_server_free);
  seat->state = SEAT_EMPTY;
  g_clear_pointer(&seat->stage, g_free);
  for (int kind = 0; seat->task && kind < GC_N_OUTPUTS; kind++)
    if (seat->task->outputs[kind].path) {
      g_autofree char *partial = gc_output_partial(seat->task->outputs[kind].target, scratch);

      unlink(partial);
    }
}

/* Stops a crashed or stalled server and fails its task. @format has a %s for the stage. */
static G_GNUC_PRINTF(3, 0) void abort_server(Pool *pool, Seat *seat, const char *format) {
  if (seat->task)
    gc_task_fail(seat->task, format, seat->stage);
  stop_server(pool, seat);
  if (seat->task)
    finish_task(pool, seat);
}

static void disable_seat(Pool *pool, Seat *seat, GError *error) {
  if (seat->server)
    stop_server(pool, seat);
  seat->state = SEAT_DISABLED;
  if (g_steal_pointer(&seat->task))
    pool->task_dropped = TRUE;
  g_clear_error(&pool->start_error);
  pool->start_error = error;
}

static void start_server(Pool *pool, Seat *seat) {
  GError *error = NULL;
  int card = gc_cards_acquire(&pool->cards);

  if (card < 0)
    return;
  *seat = (Seat){.state = SEAT_STARTING,
                 .server = gc_server_start(&pool->setup, card, &error),
                 .seconds_left = GC_SERVER_START_SECONDS};
  if (error) {
    gc_cards_release(&pool->cards, card);
    disable_seat(pool, seat, error);
  }
}

static const char *output_to_write(const Pool *pool, const GcOutput *output) {
  gboolean wanted = output->path && !(output->exists && pool->batch->options->skip_existing);

  return wanted ? output->target : "";
}

/* Gives an idle server the next task, or stops the server. */
static void assign_task(Pool *pool, Seat *seat) {
  const GcBatchOptions *options = pool->batch->options;
  GcTask *task = next_task(pool);
  gboolean must_restart =
      seat->n_tasks > 0 && (seat->n_tasks == pool->setup.route->max_files ||
                            gc_cards_is_crowded(&pool->cards, seat->server->card));

  if (!task || must_restart) {
    stop_server(pool, seat);
    return;
  }

  const GcOutput *outputs = task->outputs;
  g_autofree char *input = gc_path_resolve(task->input);
  g_autofree char *output_options = gc_output_options_to_text(&options->output);
  const char *images[GC_MAX_SIZES + 1] = {NULL};
  int existing = 0;

  for (int i = 0; i < GC_MAX_SIZES; i++) {
    images[i] = output_to_write(pool, &outputs[GC_OUTPUT_IMAGE + i]);
    existing |= outputs[GC_OUTPUT_IMAGE + i].exists << i;
  }
  pool->next++;
  seat->task = task;
  seat->n_tasks++;
  seat->seconds_left = options->timeout;
  g_free(seat->stage);
  seat->stage = g_strdup(_("loading"));
  g_clear_pointer(&seat->server->damage, g_free);
  g_clear_pointer(&seat->server->warning, g_free);
  /* A failure to send any message shows later, as a closed link or a timeout. */
  gc_protocol_send(
      seat->server->link,
      &(GcBatchMessage){GC_MESSAGE_FILE,
                        .file = {.input = input,
                                 .images = images,
                                 .histogram = output_to_write(pool, &outputs[GC_OUTPUT_HISTOGRAM]),
                                 .options = output_options,
                                 .replace_images = existing,
                                 .replace_histogram = outputs[GC_OUTPUT_HISTOGRAM].exists,
                                 .convert = options->format != NULL,
                                 .skip_existing = options->skip_existing,
                                 .memory_mb = pool->setup.memory_mb,
                                 .all_memory_mb = pool->memory_mb,
                                 .n_tasks = (int)pool->tasks->len,
                                 .n_cores = pool->n_cores}});
}

/* Returns whether the server can work. */
static gboolean handle_backend(Pool *pool, Seat *seat, const GcBatchMessage *message) {
  const char *reason = message->backend.reason ? message->backend.reason : "";
  int card = seat->server->card;
  GError *error = NULL;

  /* The other cards take over the work of a card that fails. */
  if (!pool->cards.each[card].works && card > 0 && !message->backend.cuda) {
    g_autofree char *name = gc_card_name(card);

    notify(pool, _("Card %s is not used: %s"), name, reason);
    stop_server(pool, seat);
    return FALSE;
  }
  if (message->backend.refuses) {
    gc_fail(&error, GC_ERROR_UNAVAILABLE, _("The GPU is required, but cannot be used: %s"), reason);
    disable_seat(pool, seat, error);
    return FALSE;
  }
  if (!*pool->cpu_notice_given && message->backend.falls_back) {
    notify(pool, _("Running on the CPU: %s"), reason);
    *pool->cpu_notice_given = TRUE;
  }
  if (card == 0)
    gc_cards_set_count(&pool->cards, message->backend.cards);
  if (!pool->cards.each[card].works)
    gc_cards_enable(&pool->cards, card, pool->n_seats);
  return TRUE;
}

static void handle_hello(Pool *pool, Seat *seat, const GcBatchMessage *hello) {
  GError *error = NULL;

  if (!gc_server_check_hello(seat->server, hello, &error)) {
    disable_seat(pool, seat, error);
    return;
  }

  gboolean works = pool->cards.each[seat->server->card].works;

  seat->state = SEAT_READY;
  gc_protocol_send(seat->server->link,
                   &(GcBatchMessage){GC_MESSAGE_RECIPE, .recipe = {pool->recipe, !works}});
  if (works)
    assign_task(pool, seat);
}

static void send_log(GcServer *server) {
  /* All that GIMP printed before it asked is in the pipe by now. */
  gc_server_read_log(server);
  gc_protocol_send(server->link,
                   &(GcBatchMessage){GC_MESSAGE_LOG, .log = {server->damage, server->warning}});
  g_clear_pointer(&server->warning, g_free);
}

static void handle_result(Pool *pool, Seat *seat, const GcBatchMessage *message) {
  GcTask *task = seat->task;

  task->state = message->result.skipped ? GC_TASK_SKIPPED : GC_TASK_DONE;
  task->width = message->result.width;
  task->height = message->result.height;
  task->taken = (GcMoment){message->result.day, message->result.millisecond};
  task->decoder = (GcCodecChoice)message->result.decoder;
  task->encoder = (GcCodecChoice)message->result.encoder;
  if (message->result.error)
    gc_task_fail(task, "%s", message->result.error);
  else if (task->state == GC_TASK_DONE)
    task->notes = g_strdupv((char **)message->result.notes);
  gc_server_read_log(seat->server);
  finish_task(pool, seat);
  assign_task(pool, seat);
}

static void handle_declined(Pool *pool, Seat *seat, const GcBatchMessage *message) {
  GcTask *task = seat->task;

  if (message->declined.needs_all_memory) {
    task->alone = TRUE;
  } else if (pool->batch->options->via == GC_VIA_AUTO) {
    task->via = GC_VIA_GIMP;
  } else {
    gc_task_fail(task, "%s", message->declined.error);
    finish_task(pool, seat);
  }
  seat->task = NULL;
  assign_task(pool, seat);
}

static void handle_message(Pool *pool, Seat *seat) {
  g_autoptr(GcBatchMessage) message = gc_protocol_receive(seat->server->link);
  double timeout = pool->batch->options->timeout;

  if (seat->state == SEAT_STARTING) {
    handle_hello(pool, seat, message);
  } else if (!message) {
    gc_server_read_log(seat->server);
    abort_server(pool, seat, _(pool->setup.route->crashed));
  } else if (message->kind == GC_MESSAGE_ALIVE) {
    seat->seconds_left = MAX(seat->seconds_left, timeout);
  } else if (message->kind == GC_MESSAGE_STAGE) {
    g_free(seat->stage);
    seat->stage = g_strdup(message->stage.name);
    seat->seconds_left = timeout + message->stage.seconds;
  } else if (message->kind == GC_MESSAGE_ASK_LOG) {
    send_log(seat->server);
  } else if (message->kind == GC_MESSAGE_RESULT) {
    handle_result(pool, seat, message);
  } else if (message->kind == GC_MESSAGE_DECLINED) {
    handle_declined(pool, seat, message);
  } else if (message->kind == GC_MESSAGE_BACKEND) {
    if (handle_backend(pool, seat, message) && !seat->task)
      assign_task(pool, seat);
  }
}

static void check_silent_server(Pool *pool, Seat *seat) {
  GError *error = NULL;

  if (seat->state == SEAT_STARTING) {
    if (!gc_server_check_start(seat->server, seat->seconds_left > 0, &error))
      disable_seat(pool, seat, error);
  } else if (gc_server_has_ended(seat->server)) {
    abort_server(pool, seat, _(pool->setup.route->crashed));
  } else if (seat->seconds_left <= 0) {
    abort_server(pool, seat, _(pool->setup.route->stalled));
  }
}

/* Starts servers while tasks wait. Returns how many are running. */
static int fill_seats(Pool *pool) {
  int running = 0;

  for (Seat *seat = pool->seats; seat < pool->seats + pool->n_seats; seat++) {
    if (seat->state == SEAT_EMPTY && next_task(pool))
      start_server(pool, seat);
    running += seat->server != NULL;
  }
  return running;
}

static void wait_and_serve(Pool *pool) {
  size_t n_seats = (size_t)pool->n_seats;
  g_autofree struct pollfd *fds = g_new(struct pollfd, 2 * n_seats);
  gint64 before = g_get_monotonic_time();

  for (size_t i = 0; i < n_seats; i++) {
    const GcServer *server = pool->seats[i].server;

    fds[2 * i] = (struct pollfd){server ? server->log : -1, POLLIN, 0};
    fds[2 * i + 1] = (struct pollfd){server ? g_socket_get_fd(server->link) : -1, POLLIN, 0};
  }
  if (poll(fds, 2 * n_seats, TICK_MS) < 0)
    return;

  for (size_t i = 0; i < n_seats; i++) {
    Seat *seat = &pool->seats[i];

    if (!seat->server)
      continue;
    if (fds[2 * i].revents)
      gc_server_read_log(seat->server);
    if (fds[2 * i + 1].revents)
      handle_message(pool, seat);
    else
      check_silent_server(pool, seat);
  }

  /* Time in which we were stopped, by Ctrl-Z or a sleeping laptop, counts against no file. */
  double seconds = MIN((double)(g_get_monotonic_time() - before) / G_USEC_PER_SEC, 1);

  for (Seat *seat = pool->seats; seat < pool->seats + n_seats; seat++) {
    seat->seconds_left -= seconds;
    if (seat->task)
      seat->task->seconds += seconds;
  }
}

static gboolean is_busy(Pool *pool) {
  for (int i = 0; i < pool->n_seats; i++)
    if (pool->seats[i].task)
      return TRUE;
  return next_task(pool) != NULL;
}

static gboolean run(Pool *pool, GError **error) {
  while (is_busy(pool) || pool->task_dropped) {
    if (!pool->batch->tick(pool->batch->data))
      return gc_fail(error, GC_ERROR_CANCELLED, _("Interrupted"));
    if (pool->task_dropped || fill_seats(pool) == 0) {
      g_propagate_error(error, g_steal_pointer(&pool->start_error));
      return FALSE;
    }
    wait_and_serve(pool);
  }
  return TRUE;
}

gboolean gc_pool_run(const GcBatch *batch, GcServerSetup setup, GPtrArray *tasks, int n_servers,
                     gboolean *cpu_notice_given, GError **error) {
  g_autofree Seat *seats = g_new0(Seat, n_servers);
  g_autofree char *recipe =
      batch->recipe ? gc_recipe_to_text(batch->recipe, GC_RECIPE_BRIEF) : g_strdup("");
  Pool pool = {.batch = batch,
               .tasks = tasks,
               .recipe = recipe,
               .seats = seats,
               .setup = setup,
               .n_cores = gc_machine_cores(),
               .memory_mb = gc_machine_free_mb(),
               .cpu_notice_given = cpu_notice_given};

  share_machine(&pool, n_servers);
  gc_cards_set_count(&pool.cards, 1);
  gc_cards_enable(&pool.cards, 0, n_servers);

  gboolean ran = run(&pool, error);

  /* All are killed before any is waited for, so that none goes on working after a Ctrl-C. */
  for (int i = 0; i < n_servers; i++)
    if (seats[i].server)
      gc_server_kill(seats[i].server);
  for (int i = 0; i < n_servers; i++)
    if (seats[i].server)
      stop_server(&pool, &seats[i]);
  gc_end_workers();
  g_clear_error(&pool.start_error);
  return ran;
}
