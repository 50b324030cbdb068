#include "batch/pool/server.h"

#include "batch/plan/files.h"
#include "batch/pool/cards.h"
#include "batch/server/engine.h"
#include "engine/base/error.h"
#include "engine/base/socket.h"
#include "engine/engine.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n-lib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_LINE = 4096, LINK_SECONDS = 30, EXIT_MICROSECONDS = 5000000 };

/* GPU workers and orphaned plug-ins then become our children, so that we can end them. */
static void adopt_orphans(void) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void gc_start_first_worker(void) {
  adopt_orphans();
  gc_server_engine_start_worker();
}

static void detach(gpointer data G_GNUC_UNUSED) {
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  /* A saver that meets the limit on file sizes must die, as few of them check their writes. */
  signal(SIGXFSZ, SIG_DFL);
}

static gboolean spawn(GcServer *server, int link, int log, GError **error) {
  const int link_target = GC_PROTOCOL_FD;
  g_auto(GStrv) env =
      g_environ_setenv(g_get_environ(), GC_PROTOCOL_ENV_SCRATCH, server->scratch, TRUE);
  g_auto(GStrv) argv = server->setup->route->prepare(server, &env, error);
  g_autofree char *card = gc_card_name(server->card), *owner = g_strdup_printf("%d", getpid());

  if (!argv)
    return FALSE;
  env = g_environ_setenv(env, GC_PROTOCOL_ENV_OWNER, owner, TRUE);
  /* A worker takes the first card anyway, and must see the others to count them. */
  if (server->card > 0)
    env = g_environ_setenv(env, GC_ENV_CARDS, card, TRUE);
  return g_spawn_async_with_pipes_and_fds(NULL, (const char *const *)argv, (const char *const *)env,
                                          G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH, detach,
                                          NULL, -1, log, log, &link, &link_target, 1, &server->pid,
                                          NULL, NULL, NULL, error);
}

GcServer *gc_server_start(const GcServerSetup *setup, int card, GError **error) {
  g_autoptr(GcServer) server = g_new(GcServer, 1);
  int link[2], log[2];

  *server = (GcServer){.setup = setup, .card = card, .log = -1, .unread = g_string_new(NULL)};
  if (!(server->scratch = gc_scratch_new(error)))
    return NULL;
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link) != 0) {
    gc_fail_on_file(error, _("Cannot start \"%s\""), setup->program);
    return NULL;
  }
  server->link = gc_socket_new_from_fd(link[0], error);
  if (!server->link) {
    close(link[0]);
    close(link[1]);
    return NULL;
  }
  g_socket_set_timeout(server->link, LINK_SECONDS);
  adopt_orphans();

  gboolean started = g_unix_open_pipe(log, FD_CLOEXEC, error);

  if (started) {
    server->log = log[0];
    started =
        g_unix_set_fd_nonblocking(log[0], TRUE, error) && spawn(server, link[1], log[1], error);
    close(log[1]);
  }
  close(link[1]);
  return started ? g_steal_pointer(&server) : NULL;
}

static void handle_log_line(GcServer *server, const char *raw) {
  g_autofree char *line = g_strstrip(gc_printable(raw));

  if (!*line)
    return;
  if (server->setup->log_line)
    server->setup->log_line(server->setup->route->via, line, server->setup->data);
  if (server->setup->route->scan_log_line)
    server->setup->route->scan_log_line(server, line);
  g_free(server->last_line);
  server->last_line = g_steal_pointer(&line);
}

/* One read, so that a loader that prints without end cannot block the pool. */
void gc_server_read_log(GcServer *server) {
  char buffer[1 << 16];
  ssize_t got = server->log < 0 ? -1 : TEMP_FAILURE_RETRY(read(server->log, buffer, sizeof buffer));

  if (got == 0) {
    close(server->log);
    server->log = -1;
  }
  for (ssize_t i = 0; i < got; i++) {
    if (buffer[i] != '\n')
      g_string_append_c(server->unread, buffer[i]);
    if (buffer[i] == '\n' || server->unread->len >= LONGEST_LINE) {
      handle_log_line(server, server->unread->str);
      g_string_truncate(server->unread, 0);
    }
  }
}

/* The server stays unreaped, so that its pid is not reused before we kill its group. */
gboolean gc_server_has_ended(const GcServer *server) {
  siginfo_t info = {0};

  return waitid(P_PID, (id_t)server->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

static gboolean fail_to_start(GcServer *server, const char *what, GError **error) {
  g_autofree char *program = gc_printable(server->setup->program);

  gc_server_read_log(server);
  if (server->no_plug_in)
    return gc_fail(error, GC_ERROR_UNAVAILABLE,
                   _("GIMP does not have the gimp-cuda plug-in. Install it with \"make "
                     "install-user\" in its build folder, or with the bundle's install.sh."));
  return gc_fail(error, GC_ERROR_FAILED, "%s: %s%s%s", program, what,
                 server->last_line ? "\n  " : "", server->last_line ? server->last_line : "");
}

gboolean gc_server_check_start(GcServer *server, gboolean has_time, GError **error) {
  if (server->no_plug_in || gc_server_has_ended(server))
    return gc_server_check_hello(server, NULL, error);
  return has_time || fail_to_start(server, _(server->setup->route->stalled_at_start), error);
}

gboolean gc_server_check_hello(GcServer *server, const GcBatchMessage *hello, GError **error) {
  if (!hello || hello->kind != GC_MESSAGE_HELLO)
    return fail_to_start(server, _(server->setup->route->ended_at_start), error);
  if (g_strcmp0(hello->hello.version, GC_PROTOCOL_VERSION) != 0)
    return gc_fail(error, GC_ERROR_FAILED,
                   _("GIMP's gimp-cuda plug-in is version %s, but this is version %s. Install both "
                     "from one build or bundle."),
                   hello->hello.version, GC_PROTOCOL_VERSION);
  if (hello->hello.error)
    return gc_fail(error, GC_ERROR_FAILED, "%s", hello->hello.error);
  return TRUE;
}

void gc_server_kill(const GcServer *server) {
  if (server->pid > 0)
    kill(-server->pid, SIGKILL);
}

/* A GPU worker leaves its server's process group. Workers are found by name, as a shell can leave
 * us other children. */
static void reap_workers(gboolean end) {
  g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);

  for (const char *entry; processes && (entry = g_dir_read_name(processes));) {
    pid_t pid = (pid_t)g_ascii_strtoll(entry, NULL, 10);

    if (gc_is_worker(pid) && waitpid(pid, NULL, WNOHANG) == 0 && end)
      kill(pid, SIGKILL);
  }
}

/* A shared worker would otherwise stay for as long as we do. Nobody waits for the tenth of a second
 * in which the driver then tidies up. */
void gc_end_workers(void) {
  reap_workers(TRUE);
}

void gc_server_free(GcServer *server) {
  gint64 deadline = g_get_monotonic_time() + EXIT_MICROSECONDS;

  gc_server_kill(server);
  /* A process that is stuck on a dead network mount cannot die, so the wait has an end. */
  for (pid_t gone; server->pid > 0 && (gone = waitpid(-server->pid, NULL, WNOHANG)) >= 0 &&
                   g_get_monotonic_time() < deadline;)
    if (gone == 0)
      g_usleep(1000);
  reap_workers(FALSE);
  g_clear_object(&server->link);
  if (server->log >= 0)
    close(server->log);
  if (server->scratch)
    gc_scratch_remove(server->scratch);
  g_string_free(server->unread, TRUE);
  g_free(server->scratch);
  g_free(server->last_line);
  g_free(server->damage);
  g_free(server->warning);
  g_free(server);
}
