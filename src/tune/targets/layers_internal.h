// What the files of the layer target share. An item's state is its Variants, a variant's handle its
// Layer, and a kernel's handle its Kernel.
#pragma once

#include "select/selector.h"
#include "tune/targets/layers.h"

// layers.c
const NamedLayer *item_layer(const TargetItem *item);
Traits traits_of_layer(const Layer *layer);
// The same for like variants of different layers.
uint16_t variant_code(const Layer *variant);
// With the request's lists, and no cache.
Selector item_selector(const TargetItem *item);
// No configuration unless the kernel has a source, and the item a variant like that layer.
TuneConfig item_config(const TargetItem *item, const Kernel *kernel, const Layer *like,
                       const Config *config);
Candidate candidate_of(const TuneConfig *config);

// The operations in layer_spaces.c and layer_cache.c.
void layer_spaces(TargetItem *item);
int layer_launches(const TargetItem *item, const TuneConfig *config);
void layer_load_best(TargetItem *item);
bool layer_store_best(void *owner, const DeviceGroup *group, BestToStore *bests, size_t count,
                      Task *task, Error *error);
