/* What a batch is to do, and the callbacks through which it reports. */
#pragma once

#include "batch/plan/tasks.h"
#include "batch/pool/server.h"
#include "engine/engine.h"

typedef struct GcBatch {
  const GcRoute *gimp;
  const char *program;    /* gimp-console; NULL to look for it */
  const char *gimprc;     /* lines to add to the user's own; may be NULL */
  const GcRecipe *recipe; /* may be NULL */
  const GcBatchOptions *options;

  void (*finished)(const GcTask *task, gpointer data);
  void (*notice)(const char *text, gpointer data);
  void (*log_line)(GcVia via, const char *line, gpointer data); /* may be NULL */
  /* Called several times a second. FALSE cancels the batch. */
  gboolean (*tick)(gpointer data);
  gpointer data;
} GcBatch;
