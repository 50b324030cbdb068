/* --stack: one stretch or threshold for all the pages of a file. */
#pragma once

#include "engine/job/recipe.h"

G_BEGIN_DECLS

typedef struct {
  int n_pages;
  /* The histogram of what the steps @before make of a page, and the format that the page has. */
  GcHistogram *(*count)(gpointer data, int page, const GcRecipe *before, GcFormat *stored,
                        GError **error);
  gpointer data;
} GcStack;

/* A copy of @recipe, whose steps have measured all the pages together as far as they can. */
GcRecipe *gc_stack_settle(const GcStack *stack, const GcRecipe *recipe, GError **error);

G_END_DECLS
