/* One process that serves a batch: starting it, hearing it and ending it.
 *
 * It runs in a session of its own, so that a Ctrl-C reaches only its owner, and it is always ended
 * with SIGKILL, so that a GIMP never writes its preferences back to the user's profile. */
#pragma once

#include "batch/plan/options.h"
#include "batch/server/protocol.h"

#include <gio/gio.h>

G_BEGIN_DECLS

/* GIMP's first start asks every plug-in what it offers, which is slow on a busy machine. */
#define GC_SERVER_START_SECONDS 300

typedef struct GcServer GcServer;

/* What is particular to the servers of one route. */
typedef struct {
  GcVia via;
  char *(*find)(GError **error); /* the program; the error says how to get it */
  /* Returns the command line, and may add to @env. */
  GStrv (*prepare)(GcServer *server, GStrv *env, GError **error);
  void (*hear)(GcServer *server, const char *line); /* what it prints; may be NULL */
  int job_mb;                                       /* for a 24 MP photograph */
  int max_files;                                    /* before it is replaced; 0 for any number */
  /* Messages, untranslated. The first two have a %s for the stage. */
  const char *crashed, *stalled, *ended_at_start, *stalled_at_start;
} GcRoute;

typedef struct {
  const GcRoute *route;
  const char *program;
  const char *gimprc; /* lines to add to the user's own; may be NULL */
  int threads, memory_mb;
  int most_jobs; /* to which the pool may grow if the card does the codec's work; or 0 */
  void (*chatter)(GcVia via, const char *line, gpointer data); /* all that it prints; may be NULL */
  gpointer data;
} GcServerSetup;

struct GcServer {
  const GcServerSetup *setup;
  int card;
  GPid pid;
  GSocket *link;
  int log; /* to poll; it becomes -1 at its end */
  char *scratch;
  GString *unread;        /* the start of a line */
  char *last_line;        /* that was not empty */
  gboolean no_plug_in;    /* GIMP has said that it lacks our procedure */
  char *damage, *warning; /* what GIMP has said about the picture; the owner clears these */
};

/* @card is one of cards.h. */
GcServer *gc_server_start(const GcServerSetup *setup, int card, GError **error);

/* Takes in what it has printed, without waiting. */
void gc_server_read_log(GcServer *server);

gboolean gc_server_has_ended(const GcServer *server);

/* For one that has not said hello: whether it never will, or @patience has run out; and why. */
gboolean gc_server_check_start(GcServer *server, gboolean patience, GError **error);

/* Whether @hello, which may be NULL, is that of a server that can work with us. */
gboolean gc_server_check_hello(GcServer *server, const GcBatchMessage *hello, GError **error);

/* Kills it and its children, without waiting. */
void gc_server_kill(const GcServer *server);

/* Kills them, waits until they are gone and removes the scratch folder. */
void gc_server_free(GcServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcServer, gc_server_free)

/* Once the servers are gone, ends their GPU workers and waits until those have left the card. */
void gc_end_workers(void);

G_END_DECLS
