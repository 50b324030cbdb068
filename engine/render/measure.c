#include "engine/render/measure.h"

#include "engine/parts/counts.h"
#include "engine/render/range.h"

/* Enough for every whole-image step of a recipe in a preview, while one slider moves. */
#define MAX_MEASUREMENTS 8

typedef struct {
  guint64 generation;
  char *key;
  GBytes *counters;
  GcRange range;
} Measurement;

static void free_measurement(gpointer data) {
  Measurement *measurement = data;

  g_free(measurement->key);
  g_bytes_unref(measurement->counters);
  g_free(measurement);
}

void gc_measurements_clear(GcMeasurements *kept) {
  g_queue_clear_full(kept, free_measurement);
}

/* Counters depend on the steps before them and on the measuring filter's layout of them. */
static char *measurement_key(const GcChain *chain, int index) {
  const GcStage *stage = &chain->stages[index];
  GString *key = g_string_new(NULL);

  for (int i = 0; i < index; i++) {
    const GcStep *step = chain->stages[i].step;

    g_string_append(key, step->filter->name);
    for (int p = 0; p < step->filter->n_params; p++) {
      const GcValue *value = &step->values[p];

      g_string_append_printf(key, " %d:%a:%s", value->set, value->number,
                             value->asset ? gc_asset_hash(value->asset) : "");
    }
    g_string_append_c(key, '\n');
  }
  g_string_append_printf(key, "%s %zu %d", stage->step->filter->name, stage->n_counters,
                         stage->linear);
  return g_string_free(key, FALSE);
}

/* A selection has no place in a picture that has been moved or resized. */
static gboolean measures_selection(const GcChain *chain, int index) {
  return chain->stages[index].measure_selection && gc_chain_keeps_geometry(chain, index);
}

static GcRect measured_area(const GcMeasurer *self, int index) {
  return measures_selection(self->chain, index) ? self->source->selection
                                                : gc_chain_bounds(self->chain, index);
}

/* @generation is the job's. */
static GBytes *count(GcMeasurer *self, int index, guint64 generation, GcPass pass, GError **error) {
  GcJob job = {.chain = self->chain,
               .end = index,
               .area = measured_area(self, index),
               .masked = measures_selection(self->chain, index) && self->source->read_mask,
               .generation = generation};
  size_t bytes = self->chain->stages[index].n_counters * sizeof(guint64);

  if (job.area.w == 0)
    return g_bytes_new_take(g_malloc0(bytes), bytes);
  pass.job = &job;
  return gc_dispatcher_run(self->dispatcher, &pass, error) ? pass.counters : NULL;
}

/* Looks at the input of the stage @index, if @counters say that it may be off the usual scale. */
static gboolean find_range(GcMeasurer *self, int index, GBytes *counters, GcPass pass,
                           GcRange *range, GError **error) {
  const GcChain *chain = self->chain;
  const GcStage *stage = &chain->stages[index];
  GcType type = chain->format.type;

  *range = GC_USUAL_RANGE;
  if ((type != GC_HALF && type != GC_FLOAT && type != GC_DOUBLE) ||
      !stage->step->filter->saturates ||
      !stage->step->filter->saturates(stage, g_bytes_get_data(counters, NULL)))
    return TRUE;

  /* The steps before it, and one that changes nothing, since a chain cannot be empty. */
  g_autoptr(GcRecipe) before = gc_recipe_copy(chain->recipe);
  g_ptr_array_set_size(before, index);
  g_ptr_array_add(before, gc_range_step_new(GC_USUAL_RANGE, GC_USUAL_RANGE, stage->input.linear));
  g_autoptr(GcChain) partial = gc_chain_new(before, &chain->format, chain->width, chain->height);
  for (int i = 0; i < index; i++)
    if (chain->stages[i].counters)
      gc_chain_conclude(partial, i, chain->stages[i].counters);

  GcJob job = {.chain = partial,
               .end = partial->n_stages,
               .area = measured_area(self, index),
               .generation = self->source->generation};
  GcRangeFinder finder;
  gc_range_finder_init(&finder, &chain->format, stage->linear);
  pass.job = &job;
  pass.sink = &finder.sink;
  pass.span = 0;
  if (!gc_dispatcher_run(self->dispatcher, &pass, error))
    return FALSE;
  *range = gc_range_finder_result(&finder);
  return TRUE;
}

/* Gives the stage @index its picture scaled from @range. FALSE if there is no need or no way. */
static gboolean scale_input(GcMeasurer *self, int index, GcRange range) {
  const GcStage *stage = &self->chain->stages[index];

  if (gc_range_is_usual(range))
    return FALSE;
  g_autoptr(GcStep) to_usual = gc_range_step_new(range, GC_USUAL_RANGE, stage->linear);
  g_autoptr(GcStep) back = gc_range_step_new(GC_USUAL_RANGE, range, stage->linear);
  if (!to_usual || !back)
    return FALSE;

  g_autoptr(GcRecipe) recipe = gc_recipe_copy(self->chain->recipe);
  if (stage->step->filter->keeps_range)
    g_ptr_array_insert(recipe, index + 1, g_steal_pointer(&back));
  g_ptr_array_insert(recipe, index, g_steal_pointer(&to_usual));
  g_autoptr(GcChain) old = self->chain;
  self->chain = gc_chain_new(recipe, &old->format, old->width, old->height);
  for (int i = 0; i < index; i++)
    if (old->stages[i].counters)
      gc_chain_conclude(self->chain, i, old->stages[i].counters);
  return TRUE;
}

static const Measurement *recall(GcMeasurer *self, const char *key) {
  for (GList *link = self->kept->head; link; link = link->next) {
    Measurement *measurement = link->data;

    if (measurement->generation != self->source->generation || !g_str_equal(measurement->key, key))
      continue;
    g_queue_unlink(self->kept, link);
    g_queue_push_head_link(self->kept, link);
    return measurement;
  }
  return NULL;
}

/* It lasts until the next one is made. Without a @pass, there may be none and no error. */
static const Measurement *measure(GcMeasurer *self, int index, const GcPass *pass, GError **error) {
  g_autofree char *key = measurement_key(self->chain, index);
  const Measurement *known = recall(self, key);

  if (known || !pass)
    return known;
  g_autoptr(GBytes) counters = count(self, index, self->source->generation, *pass, error);
  GcRange range;
  if (!counters || !find_range(self, index, counters, *pass, &range, error))
    return NULL;

  Measurement *measurement = g_new(Measurement, 1);
  *measurement = (Measurement){.generation = self->source->generation,
                               .key = g_steal_pointer(&key),
                               .counters = g_steal_pointer(&counters),
                               .range = range};
  g_queue_push_head(self->kept, measurement);
  if (self->kept->length > MAX_MEASUREMENTS)
    free_measurement(g_queue_pop_tail(self->kept));
  return measurement;
}

static gboolean conclude(GcMeasurer *self, int index, const GcPass *pass, GError **error) {
  const Measurement *measurement = measure(self, index, pass, error);

  if (measurement && scale_input(self, index, measurement->range))
    measurement = measure(self, ++index, pass, error);
  if (!measurement)
    return FALSE;
  gc_chain_conclude(self->chain, index, measurement->counters);
  return TRUE;
}

gboolean gc_measure_stage(GcMeasurer *self, int index, GcPass pass, GError **error) {
  return conclude(self, index, &pass, error);
}

gboolean gc_measure_recall(GcMeasurer *self, int index) {
  return conclude(self, index, NULL, NULL);
}

static GcHistogram *make_histogram(const GcChain *chain, GBytes *counters) {
  return gc_histogram_new(chain->stages[chain->n_stages - 1].state,
                          g_bytes_get_data(counters, NULL));
}

GcHistogram *gc_measure_histogram(GcMeasurer *self, gboolean may_scale, GcPass pass,
                                  GError **error) {
  const int last = self->chain->n_stages - 1;
  g_autoptr(GBytes) counters = count(self, last, 0, pass, error);
  GcRange range = GC_USUAL_RANGE;
  if (!counters || (may_scale && !find_range(self, last, counters, pass, &range, error)))
    return NULL;
  g_autoptr(GcHistogram) usual = make_histogram(self->chain, counters);
  if (!scale_input(self, last, range))
    return g_steal_pointer(&usual);

  g_autoptr(GBytes) scaled = count(self, last + 1, 0, pass, error);
  if (!scaled)
    return NULL;
  GcHistogram *histogram = make_histogram(self->chain, scaled);
  gc_histogram_set_range(histogram, range.low, range.high, usual);
  return histogram;
}
