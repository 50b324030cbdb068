/* Jobs take turns on the card. Each has a thread, and only the one whose turn it is makes CUDA
 * calls or touches what they share. A job ends its turn whenever it waits: for its client, for a
 * band, or at a checkpoint inside a long one. Its kernels run on meanwhile.
 * The JPEG codec alone works out of turn: it waits inside its calls, and takes turns for memory.
 *
 * Unlike a mutex, this serves threads in the order in which they ask. */
#pragma once

#include <glib.h>

/* It starts as all zeros, in static memory. */
typedef struct {
  GMutex lock;
  GCond changed;
  guint next_ticket, serving;
} GcTurns;

void gc_turn_begin(GcTurns *turns);
void gc_turn_end(GcTurns *turns);

/* Ends the turn, and takes the next no sooner than in @microseconds. */
void gc_turn_yield(GcTurns *turns, gulong microseconds);
