/* One process that serves a batch: its start, its log and its end.
 *
 * A server has its own session, so that a Ctrl-C reaches only its owner, and it is always ended
 * with SIGKILL, so that a GIMP never writes its preferences back to the user's profile. */
#pragma once

#include "batch/plan/options.h"
#include "batch/server/protocol.h"

#include <gio/gio.h>

/* GIMP's first start asks every plug-in what it offers, which is slow on a busy machine. */
#define GC_SERVER_START_SECONDS 300

typedef struct GcServer GcServer;

/* What is particular to the servers of one route. */
typedef struct {
  GcVia via;
  char *(*find)(GError **error); /* the program; the error says how to get it */
  /* Returns the command line, and may add to @env. */
  GStrv (*prepare)(GcServer *server, GStrv *env, GError **error);
  void (*scan_log_line)(GcServer *server, const char *line); /* may be NULL */
  int server_mb; /* a server's memory for a 24 MP photograph */
  int max_files; /* before a server is replaced; 0 for no limit */
  /* Messages, untranslated. The first two have a %s for the stage. */
  const char *crashed, *stalled, *ended_at_start, *stalled_at_start;
} GcRoute;

typedef struct {
  const GcRoute *route;
  const char *program;
  const char *gimprc; /* lines to add to the user's own; may be NULL */
  int threads, memory_mb;
  void (*log_line)(GcVia via, const char *line, gpointer data); /* may be NULL */
  gpointer data;
} GcServerSetup;

struct GcServer {
  const GcServerSetup *setup;
  int card;
  GPid pid;
  GSocket *link;
  int log; /* its stdout and stderr; -1 after their end */
  char *scratch;
  GString *unread;        /* the start of a line */
  char *last_line;        /* the last line that was not empty */
  gboolean no_plug_in;    /* GIMP has said that it lacks our procedure */
  char *damage, *warning; /* what GIMP has said about the picture; the owner clears these */
};

GcServer *gc_server_start(const GcServerSetup *setup, int card, GError **error);

/* Reads what the server has printed, without waiting. */
void gc_server_read_log(GcServer *server);

gboolean gc_server_has_ended(const GcServer *server);

/* For a server before its hello. Fails if no hello will come, or if @has_time is FALSE. */
gboolean gc_server_check_start(GcServer *server, gboolean has_time, GError **error);

/* Whether @hello, which may be NULL, is that of a server that can work with us. */
gboolean gc_server_check_hello(GcServer *server, const GcBatchMessage *hello, GError **error);

/* Kills the server and its children, without waiting. */
void gc_server_kill(const GcServer *server);

/* Kills the same processes, waits for them and removes the scratch folder. */
void gc_server_free(GcServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcServer, gc_server_free)

/* Lets the first card start while the servers do. */
void gc_start_first_worker(void);

/* Once the servers are gone, ends their GPU workers. */
void gc_end_workers(void);
