#include "engine/render/link.h"

#include "engine/base/error.h"

#include <gio/gunixsocketaddress.h>
#include <glib/gi18n-lib.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* An exiting worker holds its socket for a moment, so a client tries for 2 s. */
#define CONNECT_TRIES 100
#define CONNECT_PAUSE_US 20000
/* A worker stuck in the driver outlives SIGKILL, and each try then costs a whole time-out. */
#define MAX_TIMEOUTS 2

struct GcLink {
  GSocket *socket;
  GPid worker;
  gboolean started; /* by this link, and no job has been planned since */
  int n_timeouts;
  GcUnified unified;
};

static gboolean fail_unavailable(GcStatus *status, const char *reason, const char *advice,
                                 GError **error) {
  g_free(status->reason);
  g_free(status->advice);
  status->reason = g_strdup(reason);
  status->advice = g_strdup(advice);
  return gc_fail(error, GC_ERROR_UNAVAILABLE, "%s", reason);
}

static gboolean in_flatpak(void) {
  return g_file_test("/.flatpak-info", G_FILE_TEST_EXISTS);
}

static const char *flatpak_advice(void) {
  return _("A Flatpak needs the driver's extension, and cannot load the module nvidia_uvm. Run "
           "\"gimp-cuda-batch --doctor\" in a terminal: it checks both.");
}

/* For failures before CUDA has shown that there is a card. */
static gboolean fail_no_card(GcStatus *status, const char *reason, const char *advice,
                             GError **error) {
  status->lacks_card = !gc_card_is_on_bus();
  if (!status->lacks_card && in_flatpak())
    advice = flatpak_advice();
  return fail_unavailable(status, reason, advice, error);
}

static gboolean explain_no_gpu(GVariant *body, GcStatus *status, GError **error) {
  const char *detail = NULL;
  int why = 0;

  g_variant_get(body, "(i&s)", &why, &detail);
  g_autofree char *update = g_strdup_printf(
      _("Update NVIDIA's driver to one that supports CUDA %s, and restart the computer."), detail);
  g_autofree char *rebuild =
      g_strdup_printf(_("Build the plug-in again with --with-cuda-archs=%s. Cards before the GTX "
                        "16 and RTX series need CUDA 12."),
                      detail);
  switch (why) {
  case GC_NO_GPU_DRIVER:
    return fail_no_card(status, _("no driver found"),
                        _("If this computer has an NVIDIA card, install NVIDIA's own driver and "
                          "restart it."),
                        error);
  case GC_NO_GPU_OLD_DRIVER:
    return fail_unavailable(status, _("driver too old"), update, error);
  case GC_NO_GPU_DEVICE:
    return fail_no_card(
        status, _("no device found"),
        _("Check that nvidia-smi lists the card, and that CUDA_VISIBLE_DEVICES does "
          "not hide it."),
        error);
  case GC_NO_GPU_ARCHITECTURE:
    return fail_unavailable(status, _("not built for this card"), rebuild, error);
  case GC_NO_GPU_SUSPENDED:
    g_free(status->advice);
    status->advice = g_strdup(
        in_flatpak()
            ? flatpak_advice()
            : _("This can follow a suspend. Close GIMP and all else that uses CUDA, and run \"sudo "
                "modprobe -r nvidia_uvm && sudo modprobe nvidia_uvm\", or restart the computer."));
    return gc_fail(error, GC_ERROR_GPU, "%s", detail);
  default:
    return gc_fail(error, GC_ERROR_GPU, "%s", detail);
  }
}

void gc_link_close(GcLink *link) {
  g_clear_object(&link->socket);
  g_free(link->unified.card);
  g_free(link);
}

const GcUnified *gc_link_unified(const GcLink *link) {
  return &link->unified;
}

gboolean gc_is_worker(GPid pid) {
  g_autofree char *path = g_strdup_printf("/proc/%d/comm", pid);
  g_autofree char *name = NULL;

  /* The kernel cuts a name to 15 letters. */
  return pid > 0 && g_file_get_contents(path, &name, NULL, NULL) &&
         strncmp(name, "gimp-cuda-worker", 15) == 0;
}

/* Before the greeting, the peer may be the client that made the socket, so check its name. */
static void kill_worker(GcLink *link) {
  if (gc_is_worker(link->worker))
    kill(link->worker, SIGKILL);
}

gboolean gc_link_has_hung_up(const GcLink *link) {
  return gc_socket_poll(link->socket, G_IO_HUP, 0);
}

gboolean gc_link_send(GcLink *link, GcWireKind kind, GVariant *body, int fd, GcWaiter *waiter,
                      GError **error) {
  g_auto(GcMessage) message = GC_MESSAGE_INIT;

  if (gc_wire_send(link->socket, kind, body, fd, NULL))
    return TRUE;
  /* A worker that gave up has said why, after the bands that it finished. */
  kill_worker(link);
  while (gc_link_expect(link, GC_WIRE_DONE, &message, waiter, error))
    continue;
  return FALSE;
}

/* The next message other than ALIVE. */
static gboolean receive(GcLink *link, gboolean spare_time, GcMessage *message, GcWaiter *waiter,
                        GError **error) {
  const int poll_ms = GC_TICK_MS / 2;
  gint64 ticked = g_get_monotonic_time();
  int silent_ms = 0;
  double fraction = 0;

  for (;;) {
    if (g_get_monotonic_time() - ticked >= poll_ms * G_TIME_SPAN_MILLISECOND) {
      if (!waiter->tick(waiter, fraction, error))
        return FALSE;
      ticked = g_get_monotonic_time();
    }
    if (spare_time && !gc_socket_poll(link->socket, G_IO_IN, 0)) {
      spare_time = waiter->use_spare_time(waiter);
      continue;
    }
    /* Silence is counted in polls, so time that this process spent stopped does not count. */
    if (!gc_socket_poll(link->socket, G_IO_IN, poll_ms * G_TIME_SPAN_MILLISECOND)) {
      silent_ms += poll_ms;
      if (silent_ms < gc_wire_timeout_ms())
        continue;
      link->n_timeouts++;
      kill_worker(link);
      return gc_fail(error, GC_ERROR_GPU, _("the GPU worker does not answer"));
    }
    if (!gc_wire_receive(link->socket, message, error)) {
      kill_worker(link);
      return FALSE;
    }
    if (message->kind != GC_WIRE_ALIVE)
      return TRUE;
    silent_ms = 0;
    fraction = CLAMP(g_variant_get_int32(message->body), 0, 1000) / 1000.0;
  }
}

static gboolean check_kind(GcLink *link, GcWireKind kind, const GcMessage *message,
                           GError **error) {
  const char *text = NULL;
  int code = 0;

  if (message->kind == kind)
    return TRUE;
  if (message->kind == GC_WIRE_DECLINED)
    return gc_fail(error, GC_ERROR_DECLINED, "%s", g_variant_get_string(message->body, NULL));
  if (message->kind == GC_WIRE_ERROR) {
    g_variant_get(message->body, "(i&s)", &code, &text);
    return gc_fail(error, code, "%s", text);
  }
  kill_worker(link);
  return gc_fail(error, GC_ERROR_GPU, _("the GPU worker sent an unexpected message"));
}

gboolean gc_link_expect(GcLink *link, GcWireKind kind, GcMessage *message, GcWaiter *waiter,
                        GError **error) {
  /* A new worker's first plan takes as long as reading some hundred tiles. */
  gboolean first_plan = link->started && kind == GC_WIRE_PLAN;

  if (first_plan)
    link->started = FALSE;
  if (!receive(link, first_plan, message, waiter, error))
    return FALSE;
  return check_kind(link, kind, message, error);
}

/* An abstract name needs no writable folder, and vanishes with its process however that ends. It
 * has no permissions, so each end checks the other's user before it reads or writes a byte. */
static GSocketAddress *make_address(const char *path, GPid owner) {
  g_autofree char *folder = g_path_get_dirname(path);
  const char *cards = g_getenv(GC_ENV_CARDS);
  g_autofree char *digest =
      g_compute_checksum_for_string(G_CHECKSUM_MD5, cards ? cards : "all", -1);
  struct stat pid_namespace = {0}, installation = {0};

  stat("/proc/self/ns/pid", &pid_namespace);
  /* Two installations would each take the other's worker for an outdated one of its own. */
  stat(folder, &installation);
  g_autofree char *name =
      g_strdup_printf("gimp-cuda/%u/%lu/%d/%lu/%s", geteuid(), (unsigned long)pid_namespace.st_ino,
                      owner, (unsigned long)installation.st_ino, digest);
  return g_unix_socket_address_new_with_type(name, -1, G_UNIX_SOCKET_ADDRESS_ABSTRACT);
}

/* NULL if the name is taken. */
static GSocket *listen_at(GSocketAddress *address) {
  g_autoptr(GSocket) listener = gc_socket_new(NULL);

  if (!listener || !g_socket_bind(listener, address, FALSE, NULL))
    return NULL;
  g_socket_set_listen_backlog(listener, SOMAXCONN);
  return g_socket_listen(listener, NULL) ? g_steal_pointer(&listener) : NULL;
}

/* NULL if nobody listens at @address, or the backlog is full. */
static GSocket *connect_to(GSocketAddress *address) {
  g_autoptr(GSocket) socket = gc_socket_new(NULL);

  if (!socket)
    return NULL;
  g_socket_set_blocking(socket, FALSE);
  if (!g_socket_connect(socket, address, NULL, NULL))
    return NULL;
  return g_steal_pointer(&socket);
}

static gboolean spawn(GcLink *link, const char *path, GPid owner, const char *stamp,
                      GSocket *listener, GError **error) {
  g_autofree char *owner_text = g_strdup_printf("%d", owner);
  const char *argv[] = {path, owner_text, stamp, NULL};
  const int source = g_socket_get_fd(listener), target = GC_WIRE_LISTENER_FD;

  link->started = TRUE;
  return g_spawn_async_with_pipes_and_fds(
      "/", argv, NULL, G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, -1, -1,
      -1, &source, &target, 1, &link->worker, NULL, NULL, NULL, error);
}

/* The client that binds the name starts the worker and hands over the socket, so two clients cannot
 * both start one, and none waits for listen(). A busy name leaves @link's socket NULL. */
static gboolean connect_or_start(GcLink *link, const char *path, GPid owner, const char *stamp,
                                 GError **error) {
  g_autoptr(GSocketAddress) address = make_address(path, owner);
  g_autoptr(GSocket) listener = listen_at(address);

  link->socket = connect_to(address);
  link->worker = link->socket ? gc_socket_peer(link->socket) : 0;
  if (listener && !spawn(link, path, owner, stamp, listener, error))
    return FALSE;
  if (link->socket && !link->worker)
    return gc_fail(error, GC_ERROR_FAILED, _("another user holds the worker's socket"));
  return TRUE;
}

/* A worker that was started before the file was last installed is from an older build. NULL if
 * there is no such file. */
static char *find_stamp(const char *path) {
  struct stat file;

  return stat(path, &file) != 0 ? NULL
                                : g_strdup_printf("%lu-%ld.%ld", (unsigned long)file.st_ino,
                                                  (long)file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
}

void gc_worker_start(const char *path, GPid owner) {
  g_autofree char *stamp = find_stamp(path);
  g_autoptr(GSocketAddress) address = make_address(path, owner);
  g_autoptr(GSocket) listener = stamp ? listen_at(address) : NULL;

  if (listener)
    spawn(&(GcLink){0}, path, owner, stamp, listener, NULL);
}

static gboolean check_greeting(GcLink *link, const char *stamp, GcWaiter *waiter, GError **error) {
  g_auto(GcMessage) message = GC_MESSAGE_INIT;
  g_autofree char *expected = g_strconcat(GC_WIRE_VERSION " ", stamp, NULL);
  const char *build = NULL;

  if (!gc_link_expect(link, GC_WIRE_GREETING, &message, waiter, error))
    return FALSE;
  g_variant_get(message.body, "(&si)", &build, &link->worker);
  if (g_str_equal(build, expected))
    return TRUE;
  kill_worker(link);
  return gc_fail(error, GC_ERROR_GPU, _("the GPU worker is from another build"));
}

/* Why the worker's program cannot be loaded, in the dynamic linker's words, or NULL if it can. The
 * worker's own output is not kept, so the program is run again to read it. */
static char *find_load_error(const char *path) {
  const char *argv[] = {path, NULL};
  g_autofree char *output = NULL;
  int status = 0;

  if (!g_spawn_sync("/", (char **)argv, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL, &output,
                    &status, NULL) ||
      !WIFEXITED(status) || WEXITSTATUS(status) == GC_WIRE_EXIT_USAGE || !*output)
    return NULL;
  g_autofree char *text = g_utf8_make_valid(output, (gssize)strcspn(output, "\n"));
  return g_strdup_printf(_("the GPU worker cannot start: %s"), text);
}

static gboolean connect_link(GcLink *link, const char *path, GPid owner, GcWaiter *waiter,
                             GcStatus *status, GError **error) {
  const char *reinstall = _("Install the plug-in again.");

  if (!path)
    return fail_no_card(
        status, _("built without CUDA"),
        _("Run \"./setup.sh demo\" again, which fetches a CUDA compiler, or install the bundle."),
        error);

  g_autofree char *stamp = find_stamp(path);

  if (!stamp)
    return fail_no_card(status, _("the GPU worker is missing"), reinstall, error);

  for (int tries = 0; tries < CONNECT_TRIES && link->n_timeouts < MAX_TIMEOUTS; tries++) {
    g_autoptr(GError) cause = NULL;

    if (!connect_or_start(link, path, owner, stamp, &cause))
      return fail_unavailable(status, cause->message, cause->domain == GC_ERROR ? "" : reinstall,
                              error);
    if (link->socket && check_greeting(link, stamp, waiter, &cause))
      return TRUE;
    /* A worker that timed out would hang again if it were run for its error. */
    g_autofree char *load_error =
        link->started && !link->n_timeouts && g_error_matches(cause, GC_ERROR, GC_ERROR_GPU)
            ? find_load_error(path)
            : NULL;
    if (load_error)
      return fail_no_card(status, load_error,
                          _("Install what it lacks, or build the plug-in again on this system."),
                          error);
    if (cause && (link->started || cause->code == GC_ERROR_CANCELLED)) {
      g_propagate_error(error, g_steal_pointer(&cause));
      return FALSE;
    }
    g_clear_object(&link->socket);
    g_usleep(CONNECT_PAUSE_US);
  }
  return fail_unavailable(status, _("the GPU worker does not answer"), _("Restart GIMP."), error);
}

GcLink *gc_link_open(const char *worker_path, GPid owner, GcWaiter *waiter, GcStatus *status,
                     GError **error) {
  g_autoptr(GcLink) link = g_new0(GcLink, 1);
  g_auto(GcMessage) message = GC_MESSAGE_INIT;
  int support = 0;

  if (!connect_link(link, worker_path, owner, waiter, status, error))
    return NULL;
  if (!receive(link, link->started, &message, waiter, error))
    return NULL;
  if (message.kind == GC_WIRE_UNAVAILABLE) {
    explain_no_gpu(message.body, status, error);
    return NULL;
  }
  if (!check_kind(link, GC_WIRE_READY, &message, error))
    return NULL;
  g_free(status->device);
  g_free(status->driver);
  g_variant_get(message.body, "(ssttisi)", &status->device, &status->driver, &status->total_mb,
                &status->free_mb, &support, &link->unified.card, &status->n_cards);
  status->total_mb >>= 20;
  status->free_mb >>= 20;
  link->unified.support = support;
  return g_steal_pointer(&link);
}
