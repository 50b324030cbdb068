/* The machine's cards, and how many of a pool's servers work with each.
 *
 * Only a worker can count them, so at first there is one. A server is tied to any other by
 * CUDA_VISIBLE_DEVICES. A new card gets a single server, until that has said whether it works. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define GC_MOST_CARDS 64

typedef struct {
  int count;
  struct {
    int servers, room;
    gboolean proven;
  } each[GC_MOST_CARDS];
} GcCards;

/* Takes in how many there are, as a server on the first card has said. */
void gc_cards_count(GcCards *cards, int count);

/* @card has room for so many servers. One that is never proven has none. */
void gc_cards_prove(GcCards *cards, int card, int room);

/* The card for a new server, or -1 if none has room. */
int gc_cards_take(GcCards *cards);
void gc_cards_give_back(GcCards *cards, int card);

/* Whether the servers would be spread more evenly if one of @card's made way for a new one. */
gboolean gc_cards_is_crowded(const GcCards *cards, int card);

/* What CUDA_VISIBLE_DEVICES calls it. */
char *gc_card_name(int card);

G_END_DECLS
