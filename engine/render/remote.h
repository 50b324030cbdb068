/* The back end that hands bands to the worker, through a ring of slots in shared memory. */
#pragma once

#include "engine/render/link.h"
#include "engine/settings/settings.h"

G_BEGIN_DECLS

/* Takes @link over. */
GcBackend *gc_remote_backend_new(GcLink *link, const GcSettings *settings);

/* A message outside any job. */
typedef struct {
  GcWireKind kind, answer;
  GVariant *body; /* may be NULL */
  int fd;         /* or -1 */
} GcQuery;

gboolean gc_remote_query(GcBackend *backend, const GcQuery *query, GcMessage *reply,
                         GError **error);

G_END_DECLS
