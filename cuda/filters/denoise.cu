/* Non-local means. For each offset in the search area, a block squares the differences of its tile
 * and box-filters them, down the columns in registers and along the rows through shared memory.
 * Offsets run down the columns, so the other pixels slide through registers, with one load each. */
#include "cuda/filters/denoise-counts.h"
#include "cuda/parts/access.cuh"
#include "engine/filters/denoise/denoise.h"

namespace {

struct Args {
  GcDenoise denoise;
  GcView in, padded, out;
  GcRect rect, slice;
};

/* For each of RUN patches, sums a column's @squares over the whole patch and over its middle. */
template <int PATCH, int QUADS, int RUN = 4 * QUADS>
GC_DEVICE void sum_column(const float (&squares)[RUN + 2 * PATCH], GcVec (&wholes)[QUADS],
                          GcVec (&middles)[QUADS]) {
  auto three = [&](int i) {
    return i % 2 ? (squares[i - 1] + squares[i]) + squares[i + 1]
                 : squares[i - 1] + (squares[i] + squares[i + 1]);
  };

  GC_UNROLL
  for (int i = 0; i < RUN; i++) {
    const int centre = i + PATCH;
    float middle = squares[centre], whole = middle;

    if constexpr (PATCH > 0)
      middle = three(centre);
    if constexpr (PATCH >= 3)
      whole += three(centre - 2) + three(centre + 2);
    else
      whole = middle;
    GC_UNROLL
    for (int k = PATCH >= 3 ? 4 : 2; k <= PATCH; k++)
      whole += squares[centre - k] + squares[centre + k];
    wholes[i / 4][i % 4] = whole;
    middles[i / 4][i % 4] = middle;
  }
}

/* A thread has RUN rows of one of SPAN columns. The outer columns only serve the patches of the
 * inner ones. */
template <int PATCH, bool ALPHA, int SPAN, int RUN>
__global__ void __launch_bounds__(SPAN, 256 / SPAN) filter(const Args a) {
  /* Column sums for the outer columns of a patch fill one buffer, and those for its middle another.
   * Four rows travel as one GcVec. */
  constexpr int ROWS = RUN + 2 * PATCH, QUADS = RUN / 4, BUFFER = QUADS * SPAN;
  const GcDenoise &d = a.denoise;
  const int lane = int(threadIdx.x), stride = int(a.padded.pitch / sizeof(GcVec));
  const int x = a.slice.x + int(blockIdx.x) * (SPAN - 2 * PATCH) + lane - PATCH;
  const int y = a.slice.y + gc_block_row() * RUN;
  /* The plane is padded to whole runs. Threads beyond it read its last pixels, and write
   * nothing. */
  const GcVec *own =
      gc_plane_at(&a.padded, MIN(x - a.rect.x, a.rect.w - 1 + PATCH) + PATCH + d.search,
                  MIN(y - a.rect.y, a.rect.h - 1) + d.search);
  /* Distances are not yet scaled by `whole`. */
  const float middle_gain = d.middle / d.whole, slope = -d.whole * d.falloff,
              lift = d.expected * d.falloff;
  GcVec *columns = gc_shared<GcVec>() + lane;
  const GcVec *middle = gc_shared<GcVec>() + CLAMP(lane, PATCH, SPAN - 1 - PATCH);
  GcVec mine[ROWS], others[ROWS + 1], sums[RUN] = {};
  int buffer = 0;
  auto load = [](const GcVec *at) {
    GcVec p = *at;

    return ALPHA ? p : gc_vec(p[0], p[1], p[2], 1);
  };

  GC_UNROLL
  for (int i = 0; i < ROWS; i++)
    mine[i] = own[i * stride];
  for (int dx = -d.search; dx <= d.search; dx++) {
    const GcVec *next = own - d.search * stride + dx;

    GC_UNROLL
    for (int i = 0; i < ROWS; i++, next += stride)
      others[i] = load(next);
    /* One offset's pixels are weighed while the next is compared, to hide shared memory's
     * latency. */
    GcVec distances[QUADS], weighed[RUN];
    auto compare = [&] {
      float squares[ROWS];
      GcVec wholes[QUADS];

      others[ROWS] = load(next);
      next += stride;
      buffer = 2 * BUFFER - buffer;
      GC_UNROLL
      for (int i = 0; i < ROWS; i++) {
        GcVec p = others[i] - mine[i];

        squares[i] = p[0] * p[0] + p[1] * p[1] + p[2] * p[2];
      }
      sum_column<PATCH>(squares, wholes, distances);
      GC_UNROLL
      for (int q = 0; q < QUADS; q++) {
        columns[buffer + q * SPAN] = wholes[q];
        columns[buffer + BUFFER + q * SPAN] = distances[q] = wholes[q] + distances[q] * middle_gain;
      }
      GC_UNROLL
      for (int i = 0; i < RUN; i++)
        weighed[i] = others[i + PATCH];
      GC_UNROLL
      for (int i = 0; i < ROWS; i++)
        others[i] = others[i + 1];
    };
    auto weigh = [&] {
      /* With two pairs of buffers in turn, one barrier an offset is enough. */
      __syncthreads();
      GC_UNROLL
      for (int q = 0; q < QUADS; q++) {
        GC_UNROLL
        for (int k = 1; k <= PATCH; k++) {
          const GcVec *row = middle + buffer + (k == 1) * BUFFER + q * SPAN;

          distances[q] = distances[q] + (row[-k] + row[k]);
        }
      }
      GC_UNROLL
      for (int i = 0; i < RUN; i++)
        sums[i] = sums[i] + weighed[i] * gc_exp2(fminf(distances[i / 4][i % 4] * slope + lift, 0));
    };
    compare();
#pragma unroll 2
    for (int dy = 0; dy < 2 * d.search; dy++) {
      weigh();
      compare();
    }
    weigh();
  }
  if (lane < PATCH || lane >= SPAN - PATCH || x >= a.slice.x + a.slice.w)
    return;
  GC_UNROLL
  for (int i = 0; i < RUN; i++)
    if (y + i < a.slice.y + a.slice.h)
      gc_put<GC_ANY>(a.out, d.reading.linear, x, y + i,
                     gc_denoise_finish(sums[i], gc_get<GC_ANY>(a.in, d.reading.linear, x, y + i)));
}

template <int PATCH, bool ALPHA = true, int SPAN = 128, int RUN = 8>
void launch(GcRun *run, Args args) {
  double side = 2 * args.denoise.search + 1;

  /* Pads the plane to whole runs, since this follows it in the arena. */
  gc_run_scratch(run, args.padded.pitch * RUN);
  gc_for_slices_if_costly(run, args.rect, (30 + 8 * PATCH) * side * side, [&](GcRect slice) {
    args.slice = slice;
    gc_launch(run, filter<PATCH, ALPHA, SPAN, RUN>, gc_grid(slice, SPAN - 2 * PATCH, RUN), SPAN,
              sizeof(GcVec) * RUN * SPAN, args);
  });
}

void means(GcRun *run, const GcDenoise *denoise, const GcView *in, const GcView *out, GcRect rect) {
  static void (*const launches[])(GcRun *, Args) = {launch<0>, launch<1>, launch<2>, launch<3>,
                                                    launch<4>, launch<5>, launch<6>, launch<7>};
  static_assert(G_N_ELEMENTS(launches) == GC_DENOISE_MAX_PATCH / 2 + 1, "one for each patch size");
  const GcDenoise &d = *denoise;
  GcView padded = gc_cuda_pad(run, in, d.reading, gc_rect_pad(rect, d.patch + d.search));
  /* The default patch without alpha leaves registers for longer runs. */
  bool usual = d.patch == 3 && !in->format.alpha;

  (usual ? launch<3, false, 256, 12> : launches[d.patch])(run, {d, *in, padded, *out, rect, rect});
}

void apply(GcRun *run, const GcStage *stage, const GcView *in, const GcView *out, GcRect rect) {
  gc_denoise_apply(run, means, stage, in, out, rect);
}

} // namespace

extern "C" const GcEntry gc_denoise_cuda = {apply, gc_cuda_measure_noise};
