#include "engine/base/socket.h"

#include "engine/base/memory.h"

#include <errno.h>
#include <gio/gunixfdmessage.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

/* More than the largest recipe's assets and counters. */
#define MAX_BODY_BYTES ((guint32)600 << 20)

typedef struct {
  guint32 kind, length;
} Header;

/* Loading GSocket's class makes the whole process ignore SIGPIPE, so the host's handler is put
 * back. On Linux, GSocket's sends raise no signal anyway. */
static gpointer load_class(G_GNUC_UNUSED gpointer unused) {
  struct sigaction before;

  sigaction(SIGPIPE, NULL, &before);
  gpointer class = g_type_class_ref(G_TYPE_SOCKET);
  sigaction(SIGPIPE, &before, NULL);
  return class;
}

static GOnce class_loaded = G_ONCE_INIT;

GSocket *gc_socket_new(GError **error) {
  g_once(&class_loaded, load_class, NULL);
  return g_socket_new(G_SOCKET_FAMILY_UNIX, G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_DEFAULT, error);
}

GSocket *gc_socket_new_from_fd(int fd, GError **error) {
  g_once(&class_loaded, load_class, NULL);
  return g_socket_new_from_fd(fd, error);
}

GPid gc_socket_peer(GSocket *socket) {
  g_autoptr(GCredentials) peer = g_socket_get_credentials(socket, NULL);

  if (!peer || g_credentials_get_unix_user(peer, NULL) != geteuid())
    return 0;
  return MAX(g_credentials_get_unix_pid(peer, NULL), 0);
}

gboolean gc_socket_poll(GSocket *socket, GIOCondition condition, gint64 microseconds) {
  /* g_socket_condition_timed_wait() counts in milliseconds, and a band takes less. */
  struct pollfd entry = {.fd = g_socket_get_fd(socket), .events = (short)condition};
  struct timespec timeout = {microseconds / G_USEC_PER_SEC, microseconds % G_USEC_PER_SEC * 1000};

  return TEMP_FAILURE_RETRY(ppoll(&entry, 1, &timeout, NULL)) > 0;
}

static gint64 to_microseconds(int timeout_ms) {
  return timeout_ms < 0 ? -1 : timeout_ms * G_TIME_SPAN_MILLISECOND;
}

gboolean gc_socket_send(GSocket *socket, guint32 kind, GVariant *body, int fd, int timeout_ms,
                        GError **error) {
  Header header = {kind, (guint32)g_variant_get_size(body)};
  size_t size = sizeof header + header.length;
  g_autofree char *bytes = gc_try_malloc_large(size);
  g_autoptr(GObject) rights = fd >= 0 ? G_OBJECT(g_unix_fd_message_new()) : NULL;

  if (!bytes) {
    g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_FAILED, "out of memory");
    return FALSE;
  }
  if (rights && !g_unix_fd_message_append_fd(G_UNIX_FD_MESSAGE(rights), fd, error))
    return FALSE;
  memcpy(bytes, &header, sizeof header);
  g_variant_store(body, bytes + sizeof header);
  for (gsize done = 0, sent = 0; done < size; done += sent) {
    GOutputVector rest = {bytes + done, size - done};
    GPollableReturn outcome = g_socket_send_message_with_timeout(
        socket, NULL, &rest, 1, (GSocketControlMessage **)&rights, rights && done == 0, 0,
        to_microseconds(timeout_ms), &sent, NULL, error);

    if (outcome != G_POLLABLE_RETURN_OK)
      return FALSE;
  }
  return TRUE;
}

/* Frees @messages, and with them every descriptor but the first. */
static void take_fd(GSocketControlMessage **messages, int n_messages, int *fd) {
  for (int i = 0; i < n_messages; i++) {
    if (*fd < 0 && G_IS_UNIX_FD_MESSAGE(messages[i]))
      *fd = g_unix_fd_list_get(g_unix_fd_message_get_fd_list(G_UNIX_FD_MESSAGE(messages[i])), 0,
                               NULL);
    g_object_unref(messages[i]);
  }
  g_free(messages);
}

static gboolean receive_all(GSocket *socket, void *bytes, size_t size, int *fd, int timeout_ms,
                            GError **error) {
  for (size_t done = 0; done < size;) {
    GInputVector rest = {(char *)bytes + done, size - done};
    GSocketControlMessage **messages = NULL;
    int n_messages = 0;

    if (!g_socket_condition_timed_wait(socket, G_IO_IN, to_microseconds(timeout_ms), NULL, error))
      return FALSE;
    gssize got = g_socket_receive_message(socket, NULL, &rest, 1, fd ? &messages : NULL,
                                          fd ? &n_messages : NULL, NULL, NULL, error);
    if (fd)
      take_fd(messages, n_messages, fd);
    if (got == 0)
      g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_CONNECTION_CLOSED, "hung up");
    if (got <= 0)
      return FALSE;
    done += (size_t)got;
  }
  return TRUE;
}

GBytes *gc_socket_receive(GSocket *socket, guint32 *kind, int *fd, int timeout_ms, GError **error) {
  Header header = {0};

  if (fd)
    *fd = -1;
  if (!receive_all(socket, &header, sizeof header, fd, timeout_ms, error))
    return NULL;
  g_autofree char *body =
      header.length <= MAX_BODY_BYTES ? gc_try_malloc_large((gsize)header.length + 1) : NULL;
  if (!body) {
    g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE, "malformed message");
    return NULL;
  }
  if (!receive_all(socket, body, header.length, NULL, timeout_ms, error))
    return NULL;
  *kind = header.kind;
  return g_bytes_new_take(g_steal_pointer(&body), header.length);
}
