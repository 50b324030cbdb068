/* Reading a scan's Huffman codes in parallel. */
#pragma once

#include "cuda/jpeg/stuffing.cuh"

struct GcJpegCoefficients {
  int16_t *ac;     /* GC_DCT_SIZE for each block, in zigzag order, with 0 for the first */
  GcPrefixSums dc; /* of the differences from block to block */
};

GcJpegCoefficients gc_jpeg_read_codes(GcRun *run, const GcJpegInput &input,
                                      const GcJpegFrame &frame, const uint8_t *scan, int effort,
                                      GcJpegDecoding *report);
