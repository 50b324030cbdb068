/* Which back end will do the work, and why. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct {
  gboolean cuda;             /* the GPU will do the work */
  char *device;              /* "NVIDIA GeForce RTX 3060", or "CPU, 8 threads" */
  char *driver;              /* the newest CUDA version that the driver runs, or "" */
  char *memory;              /* "unified", "explicit" or "host" */
  char *memory_reason;       /* why that is the mode, in a few words; "" on the CPU */
  char *modes;               /* the memory modes that were built, separated by spaces */
  guint64 total_mb, free_mb; /* of the card; 0 on the CPU */
  int n_cards;               /* that CUDA shows, of which the first is used; 0 on the CPU */
  char *reason;        /* why the GPU is not in use, in a few words ("no driver found"), or "" */
  char *advice;        /* what to do about that, or "" */
  gboolean lacks_card; /* this machine has no NVIDIA card, so the CPU is what its user expects */
} GcStatus;

/* Whether an NVIDIA graphics card lies on the PCI bus, with or without a driver. */
gboolean gc_card_is_on_bus(void);

void gc_status_free(GcStatus *status);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GcStatus, gc_status_free)

G_END_DECLS
