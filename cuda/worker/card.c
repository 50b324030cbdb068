#include "cuda/worker/card.h"

gboolean gc_card_open(GcCard *card, const char *build, GcNoGpu *why, GError **error) {
  const GcDevice *device = &card->device;
  g_autofree char *module = NULL;

  card->pool.device = device;
  if (!gc_device_open(&card->device, why, error))
    return FALSE;
  /* The runtime tells only which CUDA a driver runs. WSL has no such file. */
  g_file_get_contents("/sys/module/nvidia/version", &module, NULL, NULL);
  g_autofree char *name =
      g_strdup_printf("%s %s, driver %s %s, build %s", device->name, device->uuid, device->driver,
                      module ? g_strstrip(module) : "", build);
  card->unified = (GcUnified){gc_memory_unified_support(device), g_utf8_make_valid(name, -1)};
  return TRUE;
}
