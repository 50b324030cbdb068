#include "engine/render/status.h"

#define PCI_DEVICES "/sys/bus/pci/devices"
#define PCI_VENDOR_NVIDIA "0x10de"
#define PCI_CLASS_DISPLAY "0x03"

void gc_status_free(GcStatus *status) {
  if (!status)
    return;
  g_free(status->device);
  g_free(status->driver);
  g_free(status->memory);
  g_free(status->memory_reason);
  g_free(status->modes);
  g_free(status->reason);
  g_free(status->advice);
  g_free(status);
}

static gboolean attribute_starts_with(const char *device, const char *attribute,
                                      const char *prefix) {
  g_autofree char *path = g_build_filename(PCI_DEVICES, device, attribute, NULL);
  g_autofree char *text = NULL;

  return g_file_get_contents(path, &text, NULL, NULL) && g_str_has_prefix(text, prefix);
}

gboolean gc_card_is_on_bus(void) {
  g_autoptr(GDir) devices = g_dir_open(PCI_DEVICES, 0, NULL);

  for (const char *device; devices && (device = g_dir_read_name(devices));)
    if (attribute_starts_with(device, "vendor", PCI_VENDOR_NVIDIA) &&
        attribute_starts_with(device, "class", PCI_CLASS_DISPLAY))
      return TRUE;
  return FALSE;
}
