#include "batch/pool/cards.h"

#include "engine/engine.h"

void gc_cards_set_count(GcCards *cards, int count) {
  while (cards->count < MIN(count, GC_MAX_CARDS))
    cards->each[cards->count++].capacity = 1;
}

void gc_cards_enable(GcCards *cards, int card, int capacity) {
  cards->each[card].works = TRUE;
  cards->each[card].capacity = capacity;
}

static int find_idlest(const GcCards *cards) {
  int idlest = -1;

  for (int i = 0; i < cards->count; i++)
    if (cards->each[i].n_servers < cards->each[i].capacity &&
        (idlest < 0 || cards->each[i].n_servers < cards->each[idlest].n_servers))
      idlest = i;
  return idlest;
}

int gc_cards_acquire(GcCards *cards) {
  int card = find_idlest(cards);

  if (card < 0)
    return card;
  cards->each[card].n_servers++;
  if (!cards->each[card].works)
    cards->each[card].capacity = 0;
  return card;
}

void gc_cards_release(GcCards *cards, int card) {
  cards->each[card].n_servers--;
}

gboolean gc_cards_is_crowded(const GcCards *cards, int card) {
  int idlest = find_idlest(cards);

  return idlest >= 0 && cards->each[idlest].n_servers + 1 < cards->each[card].n_servers;
}

char *gc_card_name(int card) {
  const char *visible = g_getenv(GC_ENV_CARDS);
  g_auto(GStrv) names = g_strsplit(visible ? visible : "", ",", -1);

  return (guint)card < g_strv_length(names) ? g_strdup(names[card]) : g_strdup_printf("%d", card);
}
