/* The machine's cards, and how many of a pool's servers work with each.
 *
 * Only a worker can count the cards, so the pool starts with card 0. CUDA_VISIBLE_DEVICES ties a
 * server to any other card, which gets a single server until it is known to work. */
#pragma once

#include <glib.h>

#define GC_MAX_CARDS 64

typedef struct {
  int count;
  struct {
    int n_servers, capacity;
    gboolean works;
  } each[GC_MAX_CARDS];
} GcCards;

void gc_cards_set_count(GcCards *cards, int count);

/* Marks @card as working, with room for @capacity servers. */
void gc_cards_enable(GcCards *cards, int card, int capacity);

/* The card for a new server, or -1 if none has room. */
int gc_cards_acquire(GcCards *cards);
void gc_cards_release(GcCards *cards, int card);

/* Whether the servers would be spread more evenly if one of @card's made way for a new one. */
gboolean gc_cards_is_crowded(const GcCards *cards, int card);

/* The card's name in CUDA_VISIBLE_DEVICES. */
char *gc_card_name(int card);
