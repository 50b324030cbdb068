#include "plugin/batch/direct-server.h"

#include "batch/plan/files.h"
#include "batch/pool/direct-route.h"
#include "batch/server/protocol.h"
#include "engine/base/error.h"
#include "engine/base/socket.h"
#include "plugin/common/host.h"

#include <glib/gi18n-lib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static GVariant *recipe_message;
static GSocket *link_to_server;
static GPid server;

void gc_direct_server_set_recipe(GVariant *recipe) {
  recipe_message = recipe;
}

static gboolean start(GError **error) {
  g_autofree char *program = gc_host_program_file(GC_DIRECT_PROGRAM);
  const int target = GC_PROTOCOL_FD;
  int ends[2];

  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return gc_fail_on_file(error, _("Cannot start \"%s\""), program);

  const gboolean started = g_spawn_async_with_pipes_and_fds(
      NULL, (const char *[]){program, "serve", NULL}, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
      -1, -1, -1, &ends[1], &target, 1, &server, NULL, NULL, NULL, error);

  close(ends[1]);
  link_to_server = started ? gc_socket_new_from_fd(ends[0], error) : NULL;
  if (!link_to_server) {
    close(ends[0]);
    return FALSE;
  }
  gc_protocol_send(link_to_server, "{'kind': <'recipe'>, 'text': <%^ay>}",
                   gc_protocol_text(recipe_message, "text"));
  return TRUE;
}

GVariant *gc_direct_server_ask(GVariant *file, GError **error) {
  g_autofree char *stage = g_strdup(_("loading"));

  if (!link_to_server && !start(error))
    return NULL;
  gc_protocol_send(link_to_server, "%@a{sv}", file);
  for (GVariant *message; (message = gc_protocol_receive(link_to_server));
       g_variant_unref(message)) {
    if (gc_protocol_is(message, "result") || gc_protocol_is(message, "return"))
      return message;
    if (gc_protocol_is(message, "stage")) {
      g_free(stage);
      stage = g_strdup(gc_protocol_text(message, "name"));
    }
    if (!gc_protocol_is(message, "hello"))
      gc_protocol_send(gc_protocol_parent(), "%@a{sv}", message);
  }
  kill(server, SIGKILL);
  waitpid(server, NULL, 0);
  g_clear_object(&link_to_server);
  gc_fail(error, GC_ERROR_FAILED, _(gc_direct_route.crashed), stage);
  return NULL;
}
