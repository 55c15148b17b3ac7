#include "problem/export/export.h"

#include "cache/format/record.h"
#include "catalog/expression/c_code.h"

#include <string.h>

typedef struct {
    ProblemExport *export;
    const Device *device;
} DeviceSearch;

// A winner has met its own device's limits, so these let it pass.
static void note_device(const CacheEntry *entry, const CacheRecord *record, void *context)
{
    DeviceSearch *search = context;
    CacheAddress address = cache_address(entry);
    int64_t units = strtoll(address.units, NULL, 10);
    if (!text_equal(address.kind, PROBLEM_SECTION) ||
        (text_equal(record->device, search->device->name) &&
         units == search->device->compute_units))
        return;
    vector_each (other, &search->export->other_devices)
        if (text_equal(record->device, (*other)->name) && units == (*other)->compute_units)
            return;
    Device *device = xmalloc(sizeof *device);
    *device = (Device){.name = xstrdup(record->device),
                       .driver = xstrdup(record->driver),
                       .compute_units = units,
                       .capabilities = UINT32_MAX,
                       .max_work_group_size = INT32_MAX,
                       .max_work_item_sizes = {INT32_MAX, INT32_MAX, INT32_MAX},
                       .local_memory_bytes = INT32_MAX,
                       .max_allocation_bytes = INT64_MAX,
                       .global_memory_bytes = INT64_MAX};
    vector_push(&search->export->other_devices, device);
}

static bool asks_about_device(const Expression *expression)
{
    static const CCode constants[MAX_LOCALS];
    return expression && expression_varies(expression, &(CTranslation){NULL, constants});
}

static bool launches_depend_on_device(const ProblemSize *size)
{
    bool depends = false;
    vector_each (value, &size->kernel.values)
        depends |= asks_about_device(value->expression);
    vector_each (constraint, &size->kernel.constraints)
        depends |= asks_about_device(constraint->requirement);
    vector_each (stage, &size->kernel.stages)
        for (int i = 0; i < 3; i++)
            depends |= asks_about_device(stage->global[i]) || asks_about_device(stage->local[i]) ||
                       asks_about_device(stage->offset[i]) || asks_about_device(stage->when) ||
                       asks_about_device(stage->local_memory);
    vector_each (stage, &size->problem->program.stages) {
        vector_each (part, &stage->options)
            depends |= asks_about_device(part->expression);
        vector_each (argument, &stage->arguments)
            depends |= asks_about_device(argument->local_bytes);
    }
    vector_each (buffer, &size->buffers)
        depends |= asks_about_device(buffer->count);
    return depends;
}

static void add_winner(ProblemExport *export, const Cache *cache, const ProblemSize *size,
                       const Device *device, bool known)
{
    ExportedWinner exported = {size, device, known, problem_find_winner(cache, size, device)};
    const char *absent = exported.winner.found   ? NULL
                         : exported.winner.stale ? exported.winner.stale
                                                 : "it hasn't been tuned";
    Error error;
    if (!known && !exported.winner.found && !exported.winner.stale)
        return;
    if (!known && launches_depend_on_device(size))
        absent = "the problem's expressions depend on the device, so export it there";
    if (!absent && !problem_plan_make(size, &size->problem->program, device,
                                      &exported.winner.config, &exported.plan, &error))
        absent = error.message;
    if (absent)
        strings_printf(&export->notes, "%s on %s is left out: %s.", size->name, device->name,
                       absent);
    else
        vector_push(&export->winners, exported);
}

ProblemExport problem_export_collect(const Cache *cache, const ProblemSize *const *sizes,
                                     size_t count, const Device *device)
{
    ProblemExport export = {0};
    if (cache)
        record_visit_all(cache, note_device, &(DeviceSearch){&export, device});
    for (size_t i = 0; i < count; i++) {
        add_winner(&export, cache, sizes[i], device, true);
        vector_each (other, &export.other_devices)
            add_winner(&export, cache, sizes[i], *other, false);
    }
    return export;
}

void problem_export_free(ProblemExport *export)
{
    vector_each (winner, &export->winners)
        problem_plan_free(&winner->plan);
    vector_each (device, &export->other_devices) {
        free((*device)->name);
        free((*device)->driver);
        free(*device);
    }
    vector_free(&export->winners);
    vector_free(&export->other_devices);
    strings_free(&export->notes);
}

char *exported_macro_options(const ExportedWinner *winner)
{
    const Kernel *kernel = &winner->size->kernel;
    Text text = {0};
    for (size_t i = 0; i < kernel->tunables.count; i++) {
        const Tunable *tunable = &kernel->tunables.items[i];
        if (tunable->no_macro)
            continue;
        SCOPED Text value = {0};
        tunable_append_value(tunable, winner->winner.config.choice[i], &value);
        const char *quote = strchr(text_view(&value), ' ') ? "\"" : "";
        text_separate(&text, " ");
        text_printf(&text, "-D%s=%s%s%s", tunable->name, quote, text_view(&value), quote);
    }
    return text_take(&text);
}
