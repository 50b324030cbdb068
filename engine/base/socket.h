/* Messages over a Unix socket: a kind, a body, and perhaps a file descriptor. Both the worker's
 * protocol and the batch's are framed by this. Errors are GIO's. */
#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

GSocket *gc_socket_new(GError **error);

/* The socket owns @fd, unless this fails. */
GSocket *gc_socket_new_from_fd(int fd, GError **error);

/* The process at the other end, or 0 if it is not this user's. */
GPid gc_socket_peer(GSocket *socket);

/* Whether @condition, an error or a hang-up comes within @microseconds. */
gboolean gc_socket_poll(GSocket *socket, GIOCondition condition, gint64 microseconds);

/* @timeout_ms is how long the peer may stall, or -1 for ever. @fd is -1 for none. */
gboolean gc_socket_send(GSocket *socket, guint32 kind, GVariant *body, int fd, int timeout_ms,
                        GError **error);

/* Returns the body. @fd may be NULL; the caller closes a descriptor received in it. */
GBytes *gc_socket_receive(GSocket *socket, guint32 *kind, int *fd, int timeout_ms, GError **error);

G_END_DECLS
