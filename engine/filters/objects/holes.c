#include "engine/filters/objects/holes.h"

/* A fainter level is taken for black, so that a mask may be a JPEG. */
enum { LEAST_LEVEL = 32 };
/* Groups are found on a grid of such cells, and at least one empty cell lies between two. */
enum { CELL = 32 };

typedef struct {
  GArray *spans;
  int *rows;
  int n_pixels;
} Rows;

static void clear_rows(Rows *rows) {
  g_array_unref(rows->spans);
  g_free(rows->rows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rows, clear_rows)

static Rows new_rows(int height) {
  return (Rows){g_array_new(FALSE, FALSE, sizeof(GcSpan)), g_new0(int, height + 1), 0};
}

/* Whether none of eight levels counts. Most of a mask is passed over like this. */
static gboolean is_black(const guint8 *levels) {
  guint64 word = 0;

  memcpy(&word, levels, sizeof word);
  return !(word & 0x0101010101010101u * (256 - LEAST_LEVEL));
}

static void add_row(Rows *rows, int y, const guint8 *levels, int width) {
  for (int x = 0; x < width;) {
    GcSpan span = {x, x, rows->n_pixels};

    while (span.end < width && levels[span.end] >= LEAST_LEVEL)
      span.end++;
    if (span.end > x)
      g_array_append_val(rows->spans, span);
    rows->n_pixels += span.end - x;
    for (x = span.end + 1; x + 8 <= width && is_black(levels + x);)
      x += 8;
  }
  rows->rows[y + 1] = (int)rows->spans->len;
}

static Rows grow_rows(const Rows *given, int width, int height, int grow) {
  g_autofree guint8 *levels = g_malloc((gsize)width);
  Rows grown = new_rows(height);

  for (int y = 0; y < height; y++) {
    const int top = MAX(y - grow, 0), bottom = MIN(y + grow + 1, height);
    const int length = given->rows[top] < given->rows[bottom] ? width : 0;

    memset(levels, 0, (size_t)length);
    for (int row = top; row < bottom && length; row++) {
      const int reach = (int)sqrt(grow * (grow + 1) - (row - y) * (row - y));

      for (int i = given->rows[row]; i < given->rows[row + 1]; i++) {
        const GcSpan *span = &g_array_index(given->spans, GcSpan, i);
        const int start = MAX(span->start - reach, 0);

        memset(levels + start, G_MAXUINT8, (size_t)(MIN(span->end + reach, width) - start));
      }
    }
    add_row(&grown, y, levels, length);
  }
  return grown;
}

typedef struct {
  GcRect all;
  int *labels; /* 0 for an empty cell, -1 for one without a group yet, else its group from 1 */
} Cells;

/* Labels the cells that touch (@x, @y), and those that touch their box, and all that box. */
static void spread_label(const Cells *cells, int x, int y, int label) {
  GcRect box = {x, y, 1, 1}, done = {0};

  while (!gc_rect_equal(box, done)) {
    const GcRect inner = done, near = gc_rect_intersect(gc_rect_pad(box, 1), cells->all);

    done = box;
    for (int j = near.y; j < near.y + near.h; j++) {
      for (int i = near.x; i < near.x + near.w; i++) {
        int *cell = &cells->labels[gc_rect_index(cells->all, i, j)];

        if (gc_rect_holds(inner, i, j))
          i = inner.x + inner.w - 1;
        else if (*cell)
          box = gc_rect_union(box, (GcRect){i, j, 1, 1});
      }
    }
  }
  for (int j = box.y; j < box.y + box.h; j++)
    for (int i = box.x; i < box.x + box.w; i++)
      cells->labels[gc_rect_index(cells->all, i, j)] = label;
}

/* A group that grows up to an earlier one takes it in whole, since that fills its own box. */
static int label_cells(const Cells *cells, GcHoleSpans holes, int height) {
  int n_labels = 0;

  for (int y = 0; y < height; y++)
    for (const GcSpan *span = holes.spans + holes.rows[y]; span < holes.spans + holes.rows[y + 1];
         span++)
      for (int x = span->start / CELL; x <= (span->end - 1) / CELL; x++)
        cells->labels[gc_rect_index(cells->all, x, y / CELL)] = -1;
  for (int y = 0; y < cells->all.h; y++)
    for (int x = 0; x < cells->all.w; x++)
      if (cells->labels[gc_rect_index(cells->all, x, y)] < 0)
        spread_label(cells, x, y, ++n_labels);
  return n_labels;
}

static void find_groups(GcStage *stage, GcHoles *holes) {
  const GcRect all = {0, 0, gc_div_up(stage->width, CELL), gc_div_up(stage->height, CELL)};
  g_autofree int *labels = g_new0(int, gc_rect_area(all));
  const int n_labels = label_cells(&(Cells){all, labels}, holes->spans, stage->height);

  holes->groups = gc_stage_alloc(stage, (size_t)n_labels * sizeof(GcHoleGroup));
  for (int y = 0; y < stage->height; y++) {
    for (int i = holes->spans.rows[y]; i < holes->spans.rows[y + 1]; i++) {
      const GcSpan span = holes->spans.spans[i];
      GcHoleGroup *group =
          &holes->groups[labels[gc_rect_index(all, span.start / CELL, y / CELL)] - 1];

      group->box = gc_rect_union(group->box, (GcRect){span.start, y, span.end - span.start, 1});
      group->n_pixels += span.end - span.start;
    }
  }
  for (int i = 0; i < n_labels; i++)
    if (holes->groups[i].n_pixels)
      holes->groups[holes->n_groups++] = holes->groups[i];
}

GcHoles gc_holes_find(GcStage *stage, const GcView *mask, int grow) {
  g_auto(Rows) given = new_rows(mask->height);

  for (int y = 0; y < mask->height; y++)
    add_row(&given, y, (const guint8 *)gc_view_row(mask, y), mask->width);

  const Rows grown = grow_rows(&given, mask->width, mask->height, grow);
  GcHoles holes = {.n_spans = (int)grown.spans->len, .n_pixels = grown.n_pixels};

  holes.spans = (GcHoleSpans){grown.rows, (const GcSpan *)g_array_free(grown.spans, FALSE)};
  g_ptr_array_add(stage->allocations, (gpointer)holes.spans.rows);
  g_ptr_array_add(stage->allocations, (gpointer)holes.spans.spans);
  if (holes.n_spans)
    find_groups(stage, &holes);
  return holes;
}
