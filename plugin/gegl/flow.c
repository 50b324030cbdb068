#include "plugin/gegl/flow.h"

#include "plugin/gegl/buffers.h"
#include "plugin/gegl/engines.h"
#include "plugin/gegl/formats.h"

/* Steps that one renderer runs. */
typedef struct Part Part;
struct Part {
  GcSource source; /* first, for the cast */
  GcFlow *flow;
  Part *before; /* whose result it reads; NULL for the first */
  const Babl *format;
  GcRenderer *renderer;
};

struct GcFlow {
  GeglRectangle extent;
  Part *first, *last;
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
  const Part *part = (const Part *)source;
  GeglRectangle place = to_gegl(part->flow, rect);

  gc_buffer_read(part->flow->input, &place, part->format, pixels, pitch);
  return TRUE;
}

/* Converts one part's result into the rows that the next one has asked for. */
typedef struct {
  GcSink sink;
  const Part *to;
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

static gboolean read_part_before(GcSource *source, GcRect rect, void *pixels, size_t pitch,
                                 GError **error) {
  const Part *part = (const Part *)source;
  Conversion conversion = {
      .sink.write = convert, .to = part, .rect = rect, .pixels = pixels, .pitch = pitch};

  return gc_engines_render(part->before->renderer, rect, &conversion.sink, error);
}

/* Adds the steps from @start up to @end. */
static gboolean add_part(GcFlow *flow, const GcRecipe *recipe, guint start, guint end,
                         const Babl *format, const GcColorSpace *space, GError **error) {
  g_autoptr(GcRecipe) steps = g_ptr_array_new();
  Part *part = g_new(Part, 1);

  *part = (Part){.source = {.format = gc_babl_describe(format, space),
                            .width = flow->extent.width,
                            .height = flow->extent.height,
                            .selection = {0, 0, flow->extent.width, flow->extent.height},
                            .read = flow->last ? read_part_before : read_input,
                            .band_pixels = GC_BUFFER_BAND_PIXELS},
                 .flow = flow,
                 .before = flow->last,
                 .format = format};
  gc_source_changed(&part->source);
  flow->first = flow->first ? flow->first : part;
  flow->last = part;
  for (guint i = start; i < end; i++)
    g_ptr_array_add(steps, recipe->pdata[i]);
  GcEngine *engine = gc_engines_take();
  part->renderer = gc_renderer_new(engine, steps, &part->source, error);
  gc_engines_give(engine);
  return part->renderer != NULL;
}

static gboolean add_parts(GcFlow *flow, const GcRecipe *recipe, const Babl *input, GError **error) {
  const Babl *format = gc_babl_usable_format(input);
  GcColorSpace space;

  if (gc_babl_space(format, &space))
    return add_part(flow, recipe, 0, recipe->len, format, &space, error);
  for (guint start = 0, end = 0; start < recipe->len; start = end) {
    gboolean linear = gc_step_works_in_linear(recipe->pdata[start], gc_babl_is_linear(format));

    while (end < recipe->len &&
           gc_step_works_in_linear(recipe->pdata[end], gc_babl_is_linear(format)) == linear)
      end++;
    gboolean as_it_is = end - start == recipe->len && gc_babl_is_linear(format) == linear;
    if (!add_part(flow, recipe, start, end,
                  as_it_is ? format : gc_babl_float_format(format, linear), &space, error))
      return FALSE;
  }
  return TRUE;
}

GcFlow *gc_flow_new(const GcRecipe *recipe, const Babl *format, const GeglRectangle *extent,
                    guint64 generation, GError **error) {
  GcFlow *flow = g_new(GcFlow, 1);

  *flow = (GcFlow){.extent = *extent};
  if (!add_parts(flow, recipe, format, error)) {
    gc_flow_free(flow);
    return NULL;
  }
  gc_flow_set_generation(flow, generation);
  return flow;
}

void gc_flow_free(GcFlow *flow) {
  while (flow->last) {
    g_autofree Part *part = flow->last;

    flow->last = part->before;
    gc_renderer_free(part->renderer);
  }
  g_free(flow);
}

void gc_flow_set_generation(GcFlow *flow, guint64 generation) {
  for (Part *part = flow->last; part; part = part->before)
    part->source.generation = part->before ? gc_generation_new() : generation;
}

const Babl *gc_flow_input_format(const GcFlow *flow) {
  return flow->first->format;
}

const Babl *gc_flow_output_format(const GcFlow *flow) {
  return flow->last->format;
}

GeglRectangle gc_flow_needs(GcFlow *flow, const GeglRectangle *rect) {
  GcEngine *engine = gc_engines_take();
  GcRect needed = from_gegl(flow, rect);

  for (const Part *part = flow->last; part; part = part->before) {
    gc_renderer_set_engine(part->renderer, engine);
    needed = gc_renderer_needs(part->renderer, needed);
  }
  gc_engines_give(engine);
  return to_gegl(flow, needed);
}

void gc_flow_reach(GcFlow *flow, int *x, int *y) {
  *x = *y = 0;
  for (const Part *part = flow->last; part; part = part->before) {
    int across = 0, down = 0;

    gc_renderer_reach(part->renderer, &across, &down);
    *x = MIN(*x + across, flow->extent.width);
    *y = MIN(*y + down, flow->extent.height);
  }
}

int gc_flow_margin(const GcFlow *flow) {
  int margin = 0;

  for (const Part *part = flow->last; part; part = part->before)
    margin += gc_renderer_margin(part->renderer);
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
  GeglRectangle place = to_gegl(output->flow, rect);

  gc_buffer_write(output->buffer, &place, gc_flow_output_format(output->flow), pixels, pitch);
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
