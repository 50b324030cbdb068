/* In a scan, a byte 0xff starts a marker, so a 0xff of the codes is "stuffed": a zero follows it.
 * Bare codes lie in 32-bit words, each with its first bit highest. */
#pragma once

#include "cuda/jpeg/prefix-sums.cuh"

/* A scan's codes, without stuffing and markers. Restart markers cut them into intervals. */
struct GcJpegCodes {
  const uint32_t *words;
  const uint32_t *ends; /* of each interval, in bits; valid unless the markers are bad */
  int n_intervals;
};

/* @scan is on the host, and has @size bytes and then the end marker. */
GcJpegCodes gc_jpeg_unstuff(GcRun *run, const uint8_t *scan, int size, int n_intervals,
                            GcJpegDecoding *report);

/* The codes in @words have as many bits as @lengths add up to. @words has @room bytes, as has the
 * result, and @room is a multiple of GC_JPEG_PIECE_BYTES. */
constexpr int GC_JPEG_PIECE_BYTES = 16;
const uint8_t *gc_jpeg_stuff(GcRun *run, const uint32_t *words, const GcPrefixSums &lengths,
                             size_t room, GcJpegEncoding *report);
