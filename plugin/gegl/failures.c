#include "plugin/gegl/failures.h"

#include "engine/base/error.h"
#include "engine/base/socket.h"

#include <gio/gunixsocketaddress.h>

/* An abstract name needs no writable folder, and vanishes with its process. */
static GSocketAddress *address_of(const char *caller) {
  g_autofree char *name = g_strconcat(PACKAGE "/caller/", caller, NULL);

  return g_unix_socket_address_new_with_type(name, -1, G_UNIX_SOCKET_ADDRESS_ABSTRACT);
}

GSocket *gc_failures_listen(char **caller, GError **error) {
  *caller = g_uuid_string_random();

  g_autoptr(GSocketAddress) address = address_of(*caller);
  g_autoptr(GSocket) listener = gc_socket_new(error);

  if (!listener || !g_socket_bind(listener, address, FALSE, error) ||
      !g_socket_listen(listener, error))
    return NULL;
  g_socket_set_blocking(listener, FALSE);
  return g_steal_pointer(&listener);
}

gboolean gc_failures_check(GSocket *listener, GError **error) {
  for (;;) {
    g_autoptr(GSocket) socket = g_socket_accept(listener, NULL, NULL);
    guint32 kind = 0;

    if (!socket)
      return TRUE;
    if (!gc_socket_peer(socket))
      continue;
    g_autoptr(GBytes) cause = gc_socket_receive(socket, &kind, NULL, 0, error);
    if (!cause)
      return FALSE;
    return gc_fail(error, GC_ERROR_FAILED, "%.*s", (int)g_bytes_get_size(cause),
                   (const char *)g_bytes_get_data(cause, NULL));
  }
}

gboolean gc_failures_report(const char *caller, const char *cause) {
  g_autoptr(GSocketAddress) address = address_of(caller);
  g_autoptr(GSocket) socket = gc_socket_new(NULL);
  g_autoptr(GVariant) body = g_variant_ref_sink(g_variant_new_bytestring(cause));

  if (!socket)
    return FALSE;
  g_socket_set_blocking(socket, FALSE);
  return g_socket_connect(socket, address, NULL, NULL) && gc_socket_peer(socket) &&
         gc_socket_send(socket, 0, body, -1, 0, NULL);
}
