#include "engine/render/measure.h"

#include "engine/job/second-pictures.h"
#include "engine/parts/counts.h"
#include "engine/render/overview.h"
#include "engine/render/range.h"

/* Enough for every whole-image step of a recipe in a preview, while one slider moves. */
#define MAX_MEASUREMENTS 8
/* What is found in an overview takes megabytes, and a batch never asks for it again. */
#define MAX_KEPT_BYTES ((size_t)48 << 20)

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

  for (int i = 0; i < index + stage->overview.with_values; i++) {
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

/* The selection does not fit a picture that has been moved or resized, and it is no limit where it
 * is a step's second picture. */
static gboolean measures_selection(const GcChain *chain, int index) {
  return chain->stages[index].measure_selection && gc_chain_keeps_geometry(chain, index) &&
         !gc_recipe_reads_selection(chain->recipe);
}

static GcRect measured_area(const GcMeasurer *self, int index) {
  return measures_selection(self->chain, index) ? self->source->selection
                                                : gc_chain_bounds(self->chain, index);
}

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

/* A chain of @recipe for @source, whose first @n_measured stages have the counters of @like's. */
static GcChain *chain_like(const GcChain *like, const GcRecipe *recipe, const GcSource *source,
                           int n_measured) {
  GcChain *chain = gc_chain_new(recipe, &source->format, source->width, source->height);

  gc_chain_copy_counters(chain, like, n_measured);
  return chain;
}

/* An overview is of one picture, also in a stack. */
static GcStack *stack_for(const GcMeasurer *self, int index) {
  return self->chain->stages[index].overview.n_parts ? NULL : self->source->stack;
}

typedef gboolean (*Visit)(GcMeasurer *self, int index, GcPass pass, gpointer data, GError **error);

/* Visits the source, or each slice of its stack. */
static gboolean visit_slices(GcMeasurer *self, int index, GcPass pass, Visit visit, gpointer data,
                             GError **error) {
  GcStack *stack = self->source->stack;

  if (!stack)
    return visit(self, index, pass, data, error);
  pass.span /= stack->n_slices;
  for (int i = 0; i < stack->n_slices; i++) {
    pass.source = stack->open_slice(stack, i, error);
    if (!pass.source)
      return FALSE;

    g_autoptr(GcChain) chain = chain_like(self->chain, self->chain->recipe, pass.source, index);
    GcMeasurer slice = {.dispatcher = self->dispatcher, .source = pass.source, .chain = chain};

    if (!gc_chain_check(chain, error) || !visit(&slice, index, pass, data, error))
      return FALSE;
    pass.start += pass.span;
  }
  return TRUE;
}

static gboolean add_counts(GcMeasurer *self, int index, GcPass pass, gpointer data,
                           GError **error) {
  GArray *sums = data;
  g_autoptr(GBytes) counters = count(self, index, self->source->generation, pass, error);
  gsize size = 0;
  const guint64 *counts = counters ? g_bytes_get_data(counters, &size) : NULL;

  for (gsize i = 0; i < MIN(size / sizeof *counts, sums->len); i++)
    g_array_index(sums, guint64, i) += counts[i];
  return counters != NULL;
}

static GBytes *count_slices(GcMeasurer *self, int index, GcPass pass, GError **error) {
  const size_t n = self->chain->stages[index].n_counters;
  g_autoptr(GArray) sums = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(guint64)), (guint)n);

  if (!visit_slices(self, index, pass, add_counts, sums, error))
    return NULL;
  return g_bytes_new_take(g_array_steal(sums, NULL), n * sizeof(guint64));
}

/* Writes the input of the stage @index to @finder. */
static gboolean scan_input(GcMeasurer *self, int index, GcPass pass, gpointer finder,
                           GError **error) {
  const GcChain *chain = self->chain;
  g_autoptr(GcRecipe) before = gc_recipe_copy(chain->recipe);

  /* The earlier steps, and an identity step, since a chain cannot be empty. */
  g_ptr_array_set_size(before, index);
  g_ptr_array_add(
      before, gc_range_step_new(GC_USUAL_RANGE, GC_USUAL_RANGE, chain->stages[index].input.linear));

  g_autoptr(GcChain) partial = chain_like(chain, before, self->source, index);
  GcJob job = {.chain = partial,
               .end = partial->n_stages,
               .area = measured_area(self, index),
               .generation = self->source->generation};

  ((GcRangeFinder *)finder)->format = partial->result;
  pass.job = &job;
  pass.sink = &((GcRangeFinder *)finder)->sink;
  pass.span = 0;
  return gc_dispatcher_run(self->dispatcher, &pass, error);
}

/* Integers of 16 bits are counted level by level, except by the filters that keep the range. */
static gboolean may_be_off_scale(const GcStage *stage, GBytes *counters) {
  const GcFilter *filter = stage->step->filter;
  const GcType type = stage->stored.type;

  if (!filter->saturates)
    return FALSE;
  if (gc_is_measured(&stage->stored))
    return type > GC_U16 || (type == GC_U16 && filter->keeps_range);
  return type >= GC_HALF && filter->saturates(stage, g_bytes_get_data(counters, NULL));
}

/* Looks at the input of the stage @index, if it may be off the usual scale. */
static gboolean find_range(GcMeasurer *self, int index, GBytes *counters, GcPass pass,
                           GcRange *range, GError **error) {
  const GcStage *stage = &self->chain->stages[index];
  GcRangeFinder finder;

  *range = GC_USUAL_RANGE;
  if (!may_be_off_scale(stage, counters))
    return TRUE;
  gc_range_finder_init(&finder, &self->chain->format, stage->linear);
  if (!visit_slices(self, index, pass, scan_input, &finder, error))
    return FALSE;
  *range = gc_range_finder_result(&finder);
  return TRUE;
}

/* Inserts a step that scales stage @index's input from @range. FALSE if needless or impossible. */
static gboolean scale_input(GcMeasurer *self, int index, GcRange range) {
  const GcStage *stage = &self->chain->stages[index];

  if (range.low == 0 && range.high == 1)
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
  self->chain = chain_like(old, recipe, self->source, index);
  return TRUE;
}

static const Measurement *find_measurement(GcMeasurer *self, const GcStack *stack,
                                           const char *key) {
  for (guint i = 0; stack && stack->measurements && i < stack->measurements->len; i++)
    if (g_str_equal(((const Measurement *)stack->measurements->pdata[i])->key, key))
      return stack->measurements->pdata[i];
  for (GList *link = self->kept->head; link && !stack; link = link->next) {
    Measurement *measurement = link->data;

    if (measurement->generation != self->source->generation || !g_str_equal(measurement->key, key))
      continue;
    g_queue_unlink(self->kept, link);
    g_queue_push_head_link(self->kept, link);
    return measurement;
  }
  return NULL;
}

static size_t count_kept_bytes(const GcMeasurements *kept) {
  size_t bytes = 0;

  for (const GList *link = kept->head; link; link = link->next)
    bytes += g_bytes_get_size(((const Measurement *)link->data)->counters);
  return bytes;
}

static void store_measurement(GcMeasurer *self, GcStack *stack, Measurement *measurement) {
  if (stack && !stack->measurements)
    stack->measurements = g_ptr_array_new_with_free_func(free_measurement);
  if (stack)
    g_ptr_array_add(stack->measurements, measurement);
  else
    g_queue_push_head(self->kept, measurement);
  while (self->kept->length > MAX_MEASUREMENTS ||
         (self->kept->length > 1 && count_kept_bytes(self->kept) > MAX_KEPT_BYTES))
    free_measurement(g_queue_pop_tail(self->kept));
}

/* The result lasts until the next call. Without a @pass, NULL means that none is stored. */
static const Measurement *measure(GcMeasurer *self, int index, gboolean may_scale,
                                  const GcPass *pass, GError **error) {
  g_autofree char *key = measurement_key(self->chain, index);
  const Measurement *known = find_measurement(self, stack_for(self, index), key);

  if (known || !pass)
    return known;
  g_autoptr(GBytes) counters =
      self->chain->stages[index].overview.n_parts
          ? gc_overview_study(self->dispatcher, self->chain, index, *pass, error)
          : count_slices(self, index, *pass, error);
  GcRange range = GC_USUAL_RANGE;
  if (!counters || (may_scale && !find_range(self, index, counters, *pass, &range, error)))
    return NULL;

  Measurement *measurement = g_new(Measurement, 1);
  *measurement = (Measurement){.generation = self->source->generation,
                               .key = g_steal_pointer(&key),
                               .counters = g_steal_pointer(&counters),
                               .range = range};
  store_measurement(self, stack_for(self, index), measurement);
  return measurement;
}

gboolean gc_measure_stage(GcMeasurer *self, int index, const GcPass *pass, GError **error) {
  const Measurement *measurement = measure(self, index, TRUE, pass, error);

  if (measurement && scale_input(self, index, measurement->range))
    measurement = measure(self, ++index, FALSE, pass, error);
  if (!measurement)
    return FALSE;
  gc_chain_conclude(self->chain, index, measurement->counters);
  return TRUE;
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
