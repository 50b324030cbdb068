#include "plugin/gegl/flow.h"

#include "plugin/gegl/buffers.h"
#include "plugin/gegl/engines.h"
#include "plugin/gegl/formats.h"

/* Steps that one renderer runs. */
typedef struct Segment Segment;
struct Segment {
  GcSource source; /* first, for the cast */
  GcFlow *flow;
  Segment *before; /* whose result it reads; NULL for the first */
  const Babl *format;
  GcRenderer *renderer;
};

struct GcFlow {
  GeglRectangle extent;
  Segment *first, *last;
  GeglBuffer *input; /* while it renders */
};

static GeglRectangle to_gegl(const GcFlow *flow, GcRect rect) {
  return (GeglRectangle){flow->extent.x + rect.x, flow->extent.y + rect.y, rect.w, rect.h};
}

static GcRect from_gegl(const GcFlow *flow, const GeglRectangle *rect) {
  GeglRectangle inside;

  if (!gegl_rectangle_intersect(&inside, rect, &flow->extent))
    return (GcRect){0};
  return (GcRect){inside.x - flow->extent.x, inside.y - flow->extent.y, inside.width,
                  inside.height};
}

static gboolean read_input(GcSource *source, GcRect rect, void *pixels, size_t pitch,
                           G_GNUC_UNUSED GError **error) {
  const Segment *segment = (const Segment *)source;
  GeglRectangle area = to_gegl(segment->flow, rect);

  gc_buffer_read(segment->flow->input, &area, segment->format, pixels, pitch);
  return TRUE;
}

/* Converts one segment's result into the rows that the next one has asked for. */
typedef struct {
  GcSink sink;
  const Segment *to;
  GcRect rect;
  char *pixels;
  size_t pitch;
} Conversion;

static gboolean convert(GcSink *sink, GcRect rect, const void *pixels, size_t pitch,
                        G_GNUC_UNUSED GError **error) {
  const Conversion *c = (const Conversion *)sink;
  char *first =
      c->pixels + gc_rect_offset(rect, c->rect, c->pitch, gc_pixel_bytes(&c->to->source.format));

  babl_process_rows(babl_fish(c->to->before->format, c->to->format), pixels, (int)pitch, first,
                    (int)c->pitch, rect.w, rect.h);
  return TRUE;
}

static gboolean read_previous_segment(GcSource *source, GcRect rect, void *pixels, size_t pitch,
                                      GError **error) {
  const Segment *segment = (const Segment *)source;
  Conversion conversion = {
      .sink.write = convert, .to = segment, .rect = rect, .pixels = pixels, .pitch = pitch};

  return gc_engines_render(segment->before->renderer, rect, &conversion.sink, error);
}

/* Adds the steps from @start up to @end. */
static gboolean add_segment(GcFlow *flow, const GcRecipe *recipe, guint start, guint end,
                            const Babl *format, const GcColorSpace *space, GError **error) {
  g_autoptr(GcRecipe) steps = g_ptr_array_new();
  Segment *segment = g_new(Segment, 1);

  *segment = (Segment){.source = {.format = gc_babl_describe(format, space),
                                  .width = flow->extent.width,
                                  .height = flow->extent.height,
                                  .selection = {0, 0, flow->extent.width, flow->extent.height},
                                  .read = flow->last ? read_previous_segment : read_input,
                                  .band_pixels = GC_BUFFER_BAND_PIXELS},
                       .flow = flow,
                       .before = flow->last,
                       .format = format};
  gc_source_changed(&segment->source);
  flow->first = flow->first ? flow->first : segment;
  flow->last = segment;
  for (guint i = start; i < end; i++)
    g_ptr_array_add(steps, recipe->pdata[i]);
  GcEngine *engine = gc_engines_acquire();
  segment->renderer = gc_renderer_new(engine, steps, &segment->source, error);
  gc_engines_release(engine);
  return segment->renderer != NULL;
}

static gboolean add_segments(GcFlow *flow, const GcRecipe *recipe, const Babl *input,
                             GError **error) {
  const Babl *format = gc_babl_usable_format(input);
  GcColorSpace space;

  if (gc_babl_space(format, &space))
    return add_segment(flow, recipe, 0, recipe->len, format, &space, error);
  for (guint start = 0, end = 0; start < recipe->len; start = end) {
    gboolean linear = gc_step_works_in_linear(recipe->pdata[start], gc_babl_is_linear(format));

    while (end < recipe->len &&
           gc_step_works_in_linear(recipe->pdata[end], gc_babl_is_linear(format)) == linear)
      end++;
    gboolean as_it_is = end - start == recipe->len && gc_babl_is_linear(format) == linear;
    if (!add_segment(flow, recipe, start, end,
                     as_it_is ? format : gc_babl_float_format(format, linear), &space, error))
      return FALSE;
  }
  return TRUE;
}

GcFlow *gc_flow_new(const GcRecipe *recipe, const Babl *format, const GeglRectangle *extent,
                    guint64 generation, GError **error) {
  GcFlow *flow = g_new(GcFlow, 1);

  *flow = (GcFlow){.extent = *extent};
  if (!add_segments(flow, recipe, format, error)) {
    gc_flow_free(flow);
    return NULL;
  }
  gc_flow_set_generation(flow, generation);
  return flow;
}

void gc_flow_free(GcFlow *flow) {
  while (flow->last) {
    g_autofree Segment *segment = flow->last;

    flow->last = segment->before;
    gc_renderer_free(segment->renderer);
  }
  g_free(flow);
}

void gc_flow_set_generation(GcFlow *flow, guint64 generation) {
  for (Segment *segment = flow->last; segment; segment = segment->before)
    segment->source.generation = segment->before ? gc_generation_new() : generation;
}

const Babl *gc_flow_input_format(const GcFlow *flow) {
  return flow->first->format;
}

const Babl *gc_flow_output_format(const GcFlow *flow) {
  return flow->last->format;
}

GeglRectangle gc_flow_needs(GcFlow *flow, const GeglRectangle *rect) {
  GcEngine *engine = gc_engines_acquire();
  GcRect needed = from_gegl(flow, rect);

  for (const Segment *segment = flow->last; segment; segment = segment->before) {
    gc_renderer_set_engine(segment->renderer, engine);
    needed = gc_renderer_needs(segment->renderer, needed);
  }
  gc_engines_release(engine);
  return to_gegl(flow, needed);
}

void gc_flow_reach(GcFlow *flow, int *x, int *y) {
  *x = *y = 0;
  for (const Segment *segment = flow->last; segment; segment = segment->before) {
    int reach_x = 0, reach_y = 0;

    gc_renderer_reach(segment->renderer, &reach_x, &reach_y);
    *x = MIN(*x + reach_x, flow->extent.width);
    *y = MIN(*y + reach_y, flow->extent.height);
  }
}

int gc_flow_margin(const GcFlow *flow) {
  int margin = 0;

  for (const Segment *segment = flow->last; segment; segment = segment->before)
    margin += gc_renderer_margin(segment->renderer);
  return margin;
}

typedef struct {
  GcSink sink;
  const GcFlow *flow;
  GeglBuffer *buffer;
} Output;

static gboolean write_output(GcSink *sink, GcRect rect, const void *pixels, size_t pitch,
                             G_GNUC_UNUSED GError **error) {
  const Output *output = (const Output *)sink;
  GeglRectangle area = to_gegl(output->flow, rect);

  gc_buffer_write(output->buffer, &area, gc_flow_output_format(output->flow), pixels, pitch);
  return TRUE;
}

gboolean gc_flow_render(GcFlow *flow, GeglBuffer *input, GeglBuffer *output,
                        const GeglRectangle *rect, GError **error) {
  Output sink = {.sink.write = write_output, .flow = flow, .buffer = output};

  flow->input = input;
  gboolean done = gc_engines_render(flow->last->renderer, from_gegl(flow, rect), &sink.sink, error);
  flow->input = NULL;
  return done;
}
