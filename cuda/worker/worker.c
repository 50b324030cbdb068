/* gimp-cuda-worker: holds the CUDA context for one running GIMP or batch, so that only its first
 * call pays for one. An engine starts it as `gimp-cuda-worker OWNER-PID STAMP`, with a listening
 * socket. It starts itself once more for the memory test: see memory-test-launcher.h.
 *
 * The main thread accepts clients, sends heartbeats and decides when to exit. A second one opens
 * the card and closes it. Each client has a thread, and those take turns: see turns.h. */
#include "cuda/worker/client.h"
#include "cuda/worker/memory-test-launcher.h"
#include "cuda/worker/memory-test.h"
#include "engine/base/error.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HEARTBEAT_MS 50
#define DEFAULT_IDLE_SECONDS 300
#define DEFAULT_CHECK_SECONDS 3
/* A card that does not move on for this many of a client's time-outs is taken to hang. */
#define STALL_TIMEOUTS 12

typedef struct {
  GcCard card;
  char *build;
  GSocket *listener;
  GcTestLauncher launcher; /* the main thread's */

  GMutex lock; /* for all that follows */
  GCond changed;
  GQueue clients;
  gboolean opened; /* the card is open, or else these say why not */
  GError *no_card;
  GcNoGpu why;
  gboolean leaving, broken;
  gint64 idle_since;
} Worker;

static Worker worker;

static gpointer serve(gpointer data);

/* Called with the lock held. FALSE if nobody was waiting. */
static gboolean accept_client(void) {
  g_autoptr(GSocket) socket = g_socket_accept(worker.listener, NULL, NULL);

  if (!socket)
    return FALSE;
  if (!gc_socket_peer(socket))
    return TRUE;
  GcClient *client = g_new(GcClient, 1);
  *client = (GcClient){.socket = g_steal_pointer(&socket), .waiting = TRUE, .active = TRUE};
  g_mutex_init(&client->sending);
  gc_client_send(client, GC_WIRE_GREETING, g_variant_new("(si)", worker.build, getpid()), -1);
  g_queue_push_tail(&worker.clients, client);
  g_thread_unref(g_thread_new("client", serve, client));
  return TRUE;
}

/* Called with the lock held. Frees the socket's name for the next worker. */
static void stop_listening(void) {
  if (worker.leaving)
    return;
  g_socket_shutdown(worker.listener, TRUE, TRUE, NULL);
  /* Not closed: the main thread may be polling this number. */
  dup2(STDIN_FILENO, GC_WIRE_LISTENER_FD);
  worker.leaving = TRUE;
  g_cond_broadcast(&worker.changed);
}

/* Called with the lock held. Clients' threads then drop their jobs. */
static void hang_up_on_clients(void) {
  for (GList *link = worker.clients.head; link; link = link->next)
    g_socket_shutdown(((GcClient *)link->data)->socket, TRUE, TRUE, NULL);
}

/* Clients that already wait get the reason too. A later client starts a new worker. */
static void send_no_card(GcClient *client) {
  g_mutex_lock(&worker.lock);
  while (!worker.leaving && accept_client())
    continue;
  stop_listening();
  g_mutex_unlock(&worker.lock);
  gc_client_send(client, GC_WIRE_UNAVAILABLE,
                 g_variant_new("(is)", (int)worker.why, worker.no_card->message), -1);
}

/* After a sticky error or a suspend, only a new process can use the card. */
static void give_up(GcClient *client, const GError *error) {
  g_mutex_lock(&worker.lock);
  worker.broken = TRUE;
  stop_listening();
  gc_client_send(client, GC_WIRE_ERROR, g_variant_new("(is)", GC_ERROR_GPU, error->message), -1);
  hang_up_on_clients();
  g_mutex_unlock(&worker.lock);
}

static gpointer serve(gpointer data) {
  GcClient *client = data;
  g_autoptr(GError) error = NULL;

  g_mutex_lock(&worker.lock);
  while (!worker.opened)
    g_cond_wait(&worker.changed, &worker.lock);
  g_mutex_unlock(&worker.lock);

  if (worker.no_card)
    send_no_card(client);
  else if (!gc_client_serve(client, &worker.card, &error))
    give_up(client, error);

  g_mutex_lock(&worker.lock);
  g_queue_remove(&worker.clients, client);
  worker.idle_since = g_get_monotonic_time();
  g_cond_broadcast(&worker.changed);
  g_mutex_unlock(&worker.lock);
  g_object_unref(client->socket);
  g_mutex_clear(&client->sending);
  g_free(client);
  return NULL;
}

static gpointer hold_card(G_GNUC_UNUSED gpointer unused) {
  gc_card_open(&worker.card, worker.build, &worker.why, &worker.no_card);

  g_mutex_lock(&worker.lock);
  worker.opened = TRUE;
  g_cond_broadcast(&worker.changed);
  while (!worker.leaving || !g_queue_is_empty(&worker.clients))
    g_cond_wait(&worker.changed, &worker.lock);
  g_mutex_unlock(&worker.lock);

  if (worker.broken)
    _exit(EXIT_FAILURE);
  gc_pool_free_all(&worker.card.pool, NULL);
  exit(worker.no_card ? EXIT_FAILURE : EXIT_SUCCESS);
}

/* Called with the lock held. */
static void send_heartbeats(gint64 now) {
  for (GList *link = worker.clients.head; link; link = link->next) {
    GcClient *client = link->data;

    if (g_atomic_int_compare_and_exchange(&client->active, TRUE, FALSE))
      worker.idle_since = now;
    if (!g_atomic_int_get(&client->waiting))
      continue;
    worker.idle_since = now;
    if (g_atomic_int_add(&client->stalled, 1) >
        STALL_TIMEOUTS * gc_wire_timeout_ms() / HEARTBEAT_MS)
      _exit(EXIT_FAILURE);
    gc_client_send_heartbeat(client);
  }
}

/* Returns microseconds. @seconds is the default. */
static gint64 parse_time(const char *text, guint64 seconds) {
  if (text)
    g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT, &seconds, NULL);
  return (gint64)seconds * G_USEC_PER_SEC;
}

static gboolean has_exited(GPid owner, const struct pollfd *watch) {
  return watch->revents || (kill(owner, 0) != 0 && errno == ESRCH);
}

/* Returns when the owner has exited, or no client has had work for long. */
static void listen_for_clients(GPid owner) {
  /* Without pidfds, before Linux 5.3, the owner is looked for once a second. */
  struct pollfd watched[] = {{.fd = GC_WIRE_LISTENER_FD, .events = POLLIN},
                             {.fd = (int)syscall(SYS_pidfd_open, owner, 0), .events = POLLIN}};
  gboolean alone = TRUE, expired = FALSE;
  gint64 last_beat = 0;

  while (!expired && !has_exited(owner, &watched[1])) {
    poll(watched, G_N_ELEMENTS(watched), alone ? 1000 : HEARTBEAT_MS);
    gint64 now = g_get_monotonic_time();

    g_mutex_lock(&worker.lock);
    if (worker.leaving) {
      watched[0].fd = -1;
    } else if (watched[0].revents) {
      accept_client();
      worker.idle_since = now;
    }
    if (now - last_beat >= HEARTBEAT_MS * G_TIME_SPAN_MILLISECOND) {
      last_beat = now;
      send_heartbeats(now);
    }
    alone = g_queue_is_empty(&worker.clients);
    gint64 idle_since = worker.idle_since;
    g_mutex_unlock(&worker.lock);

    expired =
        now - idle_since > parse_time(g_getenv("GIMP_CUDA_IDLE_SECONDS"), DEFAULT_IDLE_SECONDS);
    gc_memory_test_tick(&worker.launcher, &worker.card, idle_since,
                        parse_time(g_getenv("GIMP_CUDA_CHECK_SECONDS"), DEFAULT_CHECK_SECONDS));
  }
  gc_memory_test_stop(&worker.launcher, &worker.card);
}

static void bind_translations(const char *program) {
  g_autofree char *folder = g_path_get_dirname(program);
  g_autofree char *locale = g_build_filename(folder, "locale", NULL);

  setlocale(LC_MESSAGES, "");
  bindtextdomain(GETTEXT_PACKAGE, locale);
  bind_textdomain_codeset(GETTEXT_PACKAGE, "UTF-8");
}

static int test_memory(const char *card) {
  prctl(PR_SET_NAME, "gimp-cuda-check");
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (!gc_memory_test_run(card))
    _exit(EXIT_FAILURE);
  return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
  guint64 owner = 0;

  if (argc == 3 && g_str_equal(argv[1], GC_MEMORY_TEST_OPTION))
    return test_memory(argv[2]);
  if (argc == 3 && g_ascii_string_to_unsigned(argv[1], 10, 1, G_MAXINT, &owner, NULL))
    worker.listener = gc_socket_new_from_fd(GC_WIRE_LISTENER_FD, NULL);
  if (worker.listener)
    g_socket_set_listen_backlog(worker.listener, SOMAXCONN);
  /* Listening again also makes this process the one that clients see at the other end. */
  if (!worker.listener || !g_socket_listen(worker.listener, NULL)) {
    g_printerr("gimp-cuda-worker is started by the gimp-cuda plug-in, not by hand.\n");
    return GC_WIRE_EXIT_USAGE;
  }
  g_socket_set_blocking(worker.listener, FALSE);
  /* Ctrl-C and the terminal's hang-up are for the owner, whose exit ends this process. */
  setsid();
  bind_translations(argv[0]);
  /* A context is made faster with fewer hardware queues, and a job has only three streams. */
  g_setenv("CUDA_DEVICE_MAX_CONNECTIONS", "4", FALSE);

  worker.build = g_strconcat(GC_WIRE_VERSION " ", argv[2], NULL);
  worker.idle_since = g_get_monotonic_time();
  g_thread_unref(g_thread_new("card", hold_card, NULL));
  listen_for_clients((GPid)owner);

  g_mutex_lock(&worker.lock);
  stop_listening();
  hang_up_on_clients();
  g_mutex_unlock(&worker.lock);
  /* The other thread exits the process as soon as it has closed the card. */
  g_usleep((gulong)3 * G_USEC_PER_SEC);
  _exit(EXIT_FAILURE);
}
