#include "tune/target.h"

#include <assert.h>
#include <string.h>

TuneVariant *target_add_variant(TargetItem *item, char *key, char *label)
{
    assert(item->variant_count < MOST_VARIANTS);
    TuneVariant *variant = &item->variants[item->variant_count];
    *variant = (TuneVariant){key, label, (uint16_t)item->variant_count++};
    return variant;
}

KernelSpace *target_add_space(TargetItem *item, const TuneKernel *kernel)
{
    assert(kernel->tunables.count <= MOST_TUNABLES);
    Space space = {.dimension_count = FIRST_TUNABLE_DIMENSION + kernel->tunables.count};
    Dimension *variants = &space.dimensions[VARIANT_DIMENSION];
    variants->extent = item->target->variant_codes ? item->target->variant_codes : MOST_VARIANTS;
    for (size_t i = 0; i < item->variant_count; i++)
        vector_push(&variants->allowed, item->variants[i].code);
    for (size_t i = 0; i < kernel->tunables.count; i++)
        space.dimensions[FIRST_TUNABLE_DIMENSION + i] =
            dimension_of(kernel->tunables.items[i].values.count);
    vector_push(&item->spaces, (KernelSpace){item, kernel, space});
    return vector_last(&item->spaces);
}

const TuneVariant *target_find_variant(const TargetItem *item, uint16_t code)
{
    for (size_t i = 0; i < item->variant_count; i++)
        if (item->variants[i].code == code)
            return &item->variants[i];
    return NULL;
}

KernelSpace *target_find_space(const TargetItem *item, const char *kernel)
{
    vector_each (space, &item->spaces)
        if (strcmp(space->kernel->name, kernel) == 0)
            return space;
    return NULL;
}

TuneConfig kernel_space_config(const KernelSpace *space, const Point *point)
{
    TuneConfig config = {space->kernel,
                         target_find_variant(space->item, point->choice[VARIANT_DIMENSION])};
    memcpy(config.choice, &point->choice[FIRST_TUNABLE_DIMENSION], sizeof config.choice);
    return config;
}

bool target_is_default(const TargetItem *item, const TuneConfig *config)
{
    if (item->target->is_default)
        return item->target->is_default(item, config);
    const KernelSpace *space = target_find_space(item, config->kernel->name);
    Point point = tune_config_point(config);
    return space && point_equal(&point, &space->start);
}

void target_item_free(TargetItem *item)
{
    if (item->target->free_item)
        item->target->free_item(item);
    for (size_t i = 0; i < item->variant_count; i++) {
        free(item->variants[i].key);
        free(item->variants[i].label);
    }
    vector_each (space, &item->spaces) {
        space_free(&space->space);
        vector_free(&space->seeds);
        vector_free(&space->hints);
    }
    vector_free(&item->spaces);
    free(item->name);
    free(item->key);
    free(item->summary);
    free(item->failure);
    free(item->skip_reason);
}
