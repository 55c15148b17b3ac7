#include "select/intel_entries.h"

#include "layer/identity.h"

#include <string.h>

static const char int8[] = "OpenVINO never reads the cache for a layer with 8-bit input";
static const char other_kind[] =
    "OpenVINO reads the cache only for convolutions and fully connected layers";
static const char xmx[] = "on a GPU with XMX, OpenVINO runs such a layer in oneDNN and never reads "
                          "the cache, unless OV_GPU_USE_ONEDNN=0 is set";

const Catalog *intel_catalog_for(const Catalog *catalog, const CacheSection *section)
{
    return catalog->successor && strcmp(section->version, "flat") != 0 ? catalog->successor
                                                                       : catalog;
}

static bool is_looked_up(const char *kind)
{
    return strcmp(kind, "CONVOLUTION") == 0 || strcmp(kind, "FULLY_CONNECTED") == 0;
}

const char *intel_never_reads(const Layer *layer, const Device *device)
{
    return !is_looked_up(identity_kind(layer))            ? other_kind
           : type_is_integer(layer->inputs[0].type)       ? int8
           : device && device->intel.features & INTEL_XMX ? xmx
                                                          : NULL;
}

const char *intel_never_reads_entry(const CacheEntry *entry)
{
    if (!entry->section->kind)
        return NULL;
    bool is_int8 = text_starts_with(entry->key, "INT8_") || text_starts_with(entry->key, "UINT8_");
    return !is_looked_up(entry->section->kind) ? other_kind : is_int8 ? int8 : NULL;
}
