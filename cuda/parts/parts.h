#pragma once

#include "cuda/runtime/cuda-run.h"

G_BEGIN_DECLS

void gc_cuda_convolve(GcRun *run, const GcConvolution *convolution, const GcView *in,
                      const GcView *out, GcRect rect);
/* False, with nothing done, unless the kernel is small and the samples need no conversion. */
bool gc_cuda_convolve_samples(GcRun *run, const GcConvolution *convolution, const GcView *in,
                              const GcView *out, GcRect rect);
void gc_cuda_convolve_by_fft(GcRun *run, const GcConvolution *convolution, const GcView *in,
                             const GcView *out, GcRect rect);
void gc_cuda_convolve_by_spans(GcRun *run, const GcConvolution *convolution, const GcView *in,
                               const GcView *out, GcRect rect);
void gc_cuda_resample(GcRun *run, const GcResampling *resampling, const GcView *in,
                      const GcView *out, GcRect rect);
void gc_cuda_look_up(GcRun *run, const GcByteTables *tables, const GcView *in, const GcView *out,
                     GcRect rect);
void gc_cuda_restore(GcRun *run, const GcView *source, const GcView *result, GcRect rect,
                     unsigned kept, bool unchanged);
void gc_cuda_count(GcRun *run, const GcStage *stage, const GcView *in, const GcView *mask,
                   GcRect rect, uint64_t *counters);
extern const GcNetworkOps gc_cuda_networks;
extern const GcMatrixOps gc_cuda_matrices;

/* Reads @rect, which may lie anywhere, into a new plane of its own. */
GcView gc_cuda_pad(GcRun *run, const GcView *in, GcReading reading, GcRect rect);

G_END_DECLS
