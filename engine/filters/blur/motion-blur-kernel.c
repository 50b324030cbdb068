/* Turns the samples of a linear motion blur into the runs of a kernel. */
#include "engine/filters/blur/motion-blur.h"

/* A longer step makes longer runs, but spreads a thread's results over too many rows. */
#define LONGEST_STEP 12

typedef struct {
  int line; /* the same for pixels that are whole steps apart */
  int x, y;
  double weight;
} Pixel;

/* The step for which the fewest lines cover a band of two pixels along (@dx, @dy). */
static void choose_step(GcMotionKernel *kernel, double dx, double dy) {
  double fewest = INFINITY;

  for (int y = 1; y <= LONGEST_STEP; y++) {
    for (int x = -y; x <= y; x++) {
      double lines = fabs(dx * y - dy * x) + 2 * (abs(x) + y);

      if (lines < fewest) {
        fewest = lines;
        kernel->step_x = x;
        kernel->step_y = y;
      }
    }
  }
}

static int compare_pixels(gconstpointer first, gconstpointer second) {
  const Pixel *a = first, *b = second;

  return a->line != b->line ? a->line - b->line : a->y - b->y;
}

/* The pixels of all samples, in the order of the runs. One may come several times. */
static GArray *list_pixels(const GcMotionKernel *kernel, GcPath line) {
  GArray *pixels = g_array_new(FALSE, FALSE, sizeof(Pixel));

  for (int i = 0; i < line.n; i++) {
    GcTap tap = gc_motion_next(&line, false, i, 0, 0);

    for (int corner = 0; corner < 4; corner++) {
      int right = corner % 2, below = corner / 2, x = tap.x + right, y = tap.y + below;
      double weight = (right ? tap.fx : 1. - tap.fx) * (below ? tap.fy : 1. - tap.fy) / line.n;
      Pixel pixel = {x * kernel->step_y - y * kernel->step_x, x, y, weight};

      if (weight > 0)
        g_array_append_val(pixels, pixel);
    }
  }
  g_array_sort(pixels, compare_pixels);
  return pixels;
}

GcMotionKernel gc_motion_kernel(GcStage *stage, GcPath line) {
  GcMotionKernel kernel = {.transposed = fabsf(line.x) > fabsf(line.y)};

  if (kernel.transposed)
    line = (GcPath){line.n, line.y, line.x, line.step_y, .step_y = line.step_x};
  choose_step(&kernel, 2 * line.x, 2 * line.y);

  g_autoptr(GArray) pixels = list_pixels(&kernel, line);
  GcMotionRun *runs = gc_stage_alloc(stage, pixels->len * sizeof *runs), *run = NULL;
  float *weights = gc_stage_alloc(stage, pixels->len * sizeof *weights);

  for (guint i = 0; i < pixels->len;) {
    Pixel pixel = g_array_index(pixels, Pixel, i++);

    for (; i < pixels->len && compare_pixels(&pixel, &g_array_index(pixels, Pixel, i)) == 0; i++)
      pixel.weight += g_array_index(pixels, Pixel, i).weight;
    if (!run || run->n == GC_MOTION_LONGEST_RUN || pixel.x != run->x + run->n * kernel.step_x ||
        pixel.y != run->y + run->n * kernel.step_y) {
      run = &runs[kernel.n_runs++];
      *run = (GcMotionRun){pixel.x, pixel.y, kernel.n_weights, 0};
    }
    run->n++;
    weights[kernel.n_weights++] = (float)pixel.weight;
    kernel.reach_x = MAX(kernel.reach_x, abs(pixel.x));
    kernel.reach_y = MAX(kernel.reach_y, abs(pixel.y));
  }
  kernel.runs = runs;
  kernel.weights = weights;
  return kernel;
}
