#include "plugin/batch/direct-server.h"

#include "batch/plan/files.h"
#include "batch/pool/direct-route.h"
#include "engine/base/error.h"
#include "engine/base/socket.h"
#include "plugin/common/host.h"
#include "readers/picture.h"

#include <glib/gi18n-lib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *recipe_text;
static GSocket *link_to_server;
static GPid server;

void gc_direct_server_set_recipe(const char *text) {
  recipe_text = text;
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
  gc_protocol_send(link_to_server,
                   &(GcBatchMessage){GC_MESSAGE_RECIPE, .recipe.text = recipe_text});
  return TRUE;
}

GcBatchMessage *gc_direct_server_ask(const GcBatchMessage *file, GError **error) {
  g_autofree char *stage = g_strdup(_("loading"));

  if (!link_to_server && !start(error))
    return NULL;
  gc_protocol_send(link_to_server, file);
  for (GcBatchMessage *message; (message = gc_protocol_receive(link_to_server));
       gc_batch_message_free(message)) {
    if (message->kind == GC_MESSAGE_RESULT || message->kind == GC_MESSAGE_DECLINED)
      return message;
    if (message->kind == GC_MESSAGE_STAGE) {
      g_free(stage);
      stage = g_strdup(message->stage.name);
    }
    if (message->kind != GC_MESSAGE_HELLO)
      gc_protocol_send(gc_protocol_parent(), message);
  }
  kill(server, SIGKILL);
  waitpid(server, NULL, 0);
  g_clear_object(&link_to_server);
  gc_fail(error, GC_ERROR_FAILED, _(gc_direct_route.crashed), stage);
  return NULL;
}
