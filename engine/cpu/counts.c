/* Counting on the CPU. Each thread takes a channel, so no table is shared or needs merging. */
#include "engine/parts/counts.h"

#include "engine/cpu/cpu.h"

typedef struct {
  const GcCounts *counts;
  const GcView *in, *mask;
  GcRect rect;
  uint64_t *counters;
} Args;

GC_INLINE void count_rows(const Args *args, GcType type, int channel) {
  const GcCounts counts = *args->counts;
  const GcRect rect = args->rect;
  uint64_t *fine = args->counters + counts.fine[channel];
  uint64_t *coarse = counts.coarse[channel] ? args->counters + counts.coarse[channel] : NULL;
  uint64_t *totals = args->counters + (size_t)channel * GC_COUNTS_N_EXTRAS;
  size_t bytes = gc_pixel_bytes(&counts.format);
  bool by_level = (type == GC_U8 || type == GC_U16) && channel != GC_CHANNEL_LUMA;
  uint32_t extras[GC_COUNTS_N_EXTRAS] = {0};

  for (int y = rect.y; y < rect.y + rect.h; y++) {
    const char *pixel = gc_view_at(args->in, rect.x, y);
    const float *mask = args->mask ? (const float *)gc_view_at(args->mask, rect.x, y) : NULL;

    for (int x = 0; x < rect.w; x++, pixel += bytes) {
      if (mask && !(mask[x] > 0))
        continue;
      GcSample sample = gc_counts_sample(&counts, type, channel, pixel);
      uint32_t weight = gc_counts_weight(&counts, type, channel, pixel, mask ? mask + x : NULL);

      if (!by_level && !gc_counts_track_range(extras, sample.value, weight))
        continue;
      fine[sample.fine] += weight;
      if (!by_level && coarse)
        coarse[sample.coarse] += weight;
    }
  }
  for (int i = 0; i < GC_COUNTS_N_EXTRAS; i++)
    totals[i] = i < GC_COUNTS_MAX ? totals[i] + extras[i] : MAX(totals[i], extras[i]);
}

GC_INLINE void count_type(const Args *args, GcType type, int channel) {
  if (channel == GC_CHANNEL_LUMA)
    count_rows(args, type, GC_CHANNEL_LUMA);
  else if (channel == GC_CHANNEL_VALUE)
    count_rows(args, type, GC_CHANNEL_VALUE);
  else if (channel == GC_CHANNEL_ALPHA)
    count_rows(args, type, GC_CHANNEL_ALPHA);
  else
    count_rows(args, type, CLAMP(channel, GC_CHANNEL_RED, GC_CHANNEL_BLUE));
}

/* Luma takes longest, so it starts first. */
GC_VECTORISED static void count_channel(const void *data, int index, G_GNUC_UNUSED void *scratch) {
  const Args *args = data;
  int channel = GC_N_CHANNELS - 1 - index;

#define COUNT(type) count_type(args, type, channel)
  if (args->counts->fine[channel])
    GC_SWITCH_TYPE(args->counts->format.type, COUNT);
}

void gc_cpu_count(GcRun *run, const GcStage *stage, const GcView *in, const GcView *mask,
                  GcRect rect, uint64_t *counters) {
  gc_cpu_for(run, GC_N_CHANNELS, 0, count_channel, &(Args){stage->state, in, mask, rect, counters});
}
