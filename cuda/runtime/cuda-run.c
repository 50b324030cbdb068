#include "cuda/runtime/cuda-run.h"

gboolean gc_cuda_run_drop_textures(GcCudaRun *run, GError **error) {
  g_autoptr(GArray) textures = g_steal_pointer(&run->textures);

  for (guint i = 0; textures && i < textures->len; i++)
    if (!GC_CUDA(error, cudaDestroyTextureObject, g_array_index(textures, cudaTextureObject_t, i)))
      return FALSE;
  return TRUE;
}

const void *gc_cuda_table(GcRun *run, const void *table, size_t bytes) {
  bool fresh = false;
  void *copy = gc_run_cached(run, table, bytes, &fresh);

  if (fresh)
    GC_RUN_CUDA(run, cudaMemcpyAsync, copy, table, bytes, cudaMemcpyDefault, gc_cuda(run)->stream);
  return copy;
}

GcView gc_cuda_fetch(GcRun *run, const GcView *picture, GcRect region) {
  GcView copy = gc_view_make(NULL, &picture->format, region, picture->width, picture->height);
  GcRect piece;

  copy.data = gc_run_scratch(run, gc_view_bytes(&copy));
  GC_FOR_EACH_PIECE (piece, region, copy.width, copy.height)
    GC_RUN_CUDA(run, cudaMemcpy2DAsync, gc_view_at(&copy, piece.x, piece.y), copy.pitch,
                gc_view_at(picture, piece.x, piece.y), picture->pitch,
                (size_t)piece.w * gc_pixel_bytes(&copy.format), (size_t)piece.h, cudaMemcpyDefault,
                gc_cuda(run)->stream);
  return copy;
}

cudaTextureObject_t gc_cuda_texture(GcRun *run, const GcView *plane) {
  GcCudaRun *self = gc_cuda(run);
  struct cudaResourceDesc resource = {.resType = cudaResourceTypePitch2D,
                                      .res.pitch2D = {plane->data,
                                                      {32, 32, 32, 32, cudaChannelFormatKindFloat},
                                                      (size_t)plane->region.w,
                                                      (size_t)plane->region.h,
                                                      plane->pitch}};
  struct cudaTextureDesc reading = {.addressMode = {cudaAddressModeClamp, cudaAddressModeClamp},
                                    .filterMode = cudaFilterModePoint,
                                    .readMode = cudaReadModeElementType};
  cudaTextureObject_t texture = 0;

  if (plane->region.w > self->device->texture_w || plane->region.h > self->device->texture_h ||
      plane->pitch > (size_t)self->device->texture_pitch ||
      (uintptr_t)plane->data % self->device->texture_alignment != 0 ||
      plane->pitch % self->device->texture_pitch_alignment != 0)
    return 0;
  GC_RUN_CUDA(run, cudaCreateTextureObject, &texture, &resource, &reading, NULL);
  if (!gc_run_is_live(run))
    return 0;
  if (!self->textures)
    self->textures = g_array_new(FALSE, FALSE, sizeof texture);
  g_array_append_val(self->textures, texture);
  return texture;
}
