#include "batch/pool/cards.h"

#include "engine/engine.h"

void gc_cards_count(GcCards *cards, int count) {
  while (cards->count < MIN(count, GC_MOST_CARDS))
    cards->each[cards->count++].room = 1;
}

void gc_cards_prove(GcCards *cards, int card, int room) {
  cards->each[card].proven = TRUE;
  cards->each[card].room = room;
}

static int find_idlest(const GcCards *cards) {
  int idlest = -1;

  for (int i = 0; i < cards->count; i++)
    if (cards->each[i].servers < cards->each[i].room &&
        (idlest < 0 || cards->each[i].servers < cards->each[idlest].servers))
      idlest = i;
  return idlest;
}

int gc_cards_take(GcCards *cards) {
  int card = find_idlest(cards);

  if (card < 0)
    return card;
  cards->each[card].servers++;
  if (!cards->each[card].proven)
    cards->each[card].room = 0;
  return card;
}

void gc_cards_give_back(GcCards *cards, int card) {
  cards->each[card].servers--;
}

gboolean gc_cards_is_crowded(const GcCards *cards, int card) {
  int idlest = find_idlest(cards);

  return idlest >= 0 && cards->each[idlest].servers + 1 < cards->each[card].servers;
}

char *gc_card_name(int card) {
  const char *visible = g_getenv(GC_ENV_CARDS);
  g_auto(GStrv) names = g_strsplit(visible ? visible : "", ",", -1);

  return (guint)card < g_strv_length(names) ? g_strdup(names[card]) : g_strdup_printf("%d", card);
}
