/* A client's connection, which its own thread and the listening thread share. */
#pragma once

#include "cuda/worker/card.h"

typedef struct {
  GSocket *socket;
  GMutex sending;
  /* These are atomic. */
  gint waiting;  /* the client is owed an answer */
  gint active;   /* set by work, cleared by the listening thread */
  gint permille; /* of its running band */
  gint stalled;  /* heartbeats since the card last made progress */
} GcClient;

/* Tells a waiting client that the worker is alive, unless that would block. */
void gc_client_send_heartbeat(GcClient *client);

/* Hangs up on failure, which the next receive notices. */
void gc_client_send(GcClient *client, GcWireKind kind, GVariant *body, int fd);

/* Serves @client until it hangs up. Bad requests and a lack of memory are answered here.
 * FALSE means that CUDA failed and this process is no longer to be trusted; the client has not
 * been told yet. */
gboolean gc_client_serve(GcClient *client, GcCard *card, GError **error);
