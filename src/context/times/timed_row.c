#include "context/times/timed_row.h"

#include "layer/identity.h"
#include "layer/spec.h"
#include "layer/variants.h"
#include "tune/targets/openvino/plugin.h"

// Frees the key.
static void add_key(TimedRow *row, char *key)
{
    if (!strings_contain(&row->keys, key))
        strings_add(&row->keys, key);
    free(key);
}

TimedRow timed_row_of_choice(const char *name, const Layer *layer, const Choice *choice,
                             const Selector *selector, const MeasuredTimes *run)
{
    TimedRow row = {xstrdup(name), xstrdup(kind_names.names[layer->kind]), spec_format(layer),
                    .catalog = selector ? selector->catalog : NULL};
    const Kernel *kernel = choice->kernel;
    if (!kernel || !selector)
        return row;
    SCOPED_JSON cJSON *config = config_to_json(kernel, &choice->config);
    row.kernel = xstrdup(kernel->name);
    row.config = known_config_text(config);
    row.index = config_index(kernel, &choice->config);
    row.is_tuned = choice->origin == SOURCE_CACHE && !choice->stale;
    row.work = workload_of_layer(&choice->layer);
    add_key(&row, spec_format(&choice->layer));
    // The plan pads a layer for its neighbours, but it is tuned and raced without that.
    const PlannedChoice *planned = selector->planned;
    if (planned && spec_equal(&planned->choice.layer, &choice->layer))
        add_key(&row, spec_format(&planned->variant));
    row.own_keys = row.keys.count;
    const MeasuredTime *ran = run ? times_find(run, name, selector->device, choice) : NULL;
    if (choice_time_us(choice) > 0)
        row.given = (RowTime){choice->time_us, .by = TIMED_BY_CACHE};
    else if (ran)
        row.given = (RowTime){ran->time_us, .by = TIMED_BY_RUN, .at = ran->at};
    return row;
}

void timed_row_add_variants(TimedRow *row, const Layer *layer)
{
    Variants variants;
    variants_of(layer, &variants);
    for (size_t i = 0; i < variants.count; i++)
        add_key(row, spec_format(&variants.items[i]));
}

TimedRow timed_row_of_plugin_layer(const OvLayer *layer, const OvInstallation *installation)
{
    SCOPED char *output = openvino_tensor_text(&layer->output);
    bool obeyed = layer->entry.state == OV_ENTRY_OBEYED;
    TimedRow row = {
        .name = xstrdup(layer->name),
        .kind = xstrdup(layer->type),
        .spec = layer->key ? xstrdup(layer->key) : xasprintf("%s %s", layer->type, output),
        .kernel = xstrdup(layer->kernel),
        .index = obeyed && layer->entry.index >= 0 ? layer->entry.index : -1,
        .is_tuned = obeyed,
        .fingerprint = plugin_fingerprint(installation),
        .given = {layer->time_us, layer->spread_us, TIMED_BY_RUN},
        .given_is_fresh = layer->time_us > 0,
    };
    Layer parsed;
    if (layer->key)
        strings_add(&row.keys, layer->key);
    row.own_keys = row.keys.count;
    if (layer->key && identity_parse_key(layer->kind, layer->key, &parsed, IGNORE_ERROR))
        row.work = workload_of_layer(&parsed);
    else
        row.work.bytes =
            openvino_tensor_bytes(&layer->input) + openvino_tensor_bytes(&layer->output);
    return row;
}

void timed_row_free(TimedRow *row)
{
    char *texts[] = {row->name, row->kind, row->spec, row->kernel, row->config, row->fingerprint};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    strings_free(&row->keys);
    *row = (TimedRow){0};
}

const char *timed_row_fingerprint(const TimedRow *row, const char *kernel)
{
    const Kernel *found = row->catalog ? catalog_find(row->catalog, kernel) : NULL;
    return found ? found->fingerprint : row->fingerprint;
}

const KnownTime *timed_row_known(const TimedRow *row, const KnownTimes *known)
{
    const char *fingerprint = row->kernel ? timed_row_fingerprint(row, row->kernel) : NULL;
    const KnownTime *latest = NULL;
    for (size_t i = 0; fingerprint && i < row->own_keys; i++) {
        const KnownTime *time = known_find(known, row->keys.items[i], row->kernel, fingerprint,
                                           row->config, row->index);
        if (time && (!latest || known_is_later(time, latest)))
            latest = time;
    }
    return latest;
}

const KnownTime *timed_row_best(const TimedRow *row, const KnownTimes *known, const char *kernel)
{
    const char *fingerprint = timed_row_fingerprint(row, kernel);
    return fingerprint ? known_best(known, &row->keys, kernel, fingerprint) : NULL;
}

RowTime row_time_of(const KnownTime *known)
{
    return known && known->time_us > 0
               ? (RowTime){known->time_us, known->spread_us, known->by, known->at}
               : (RowTime){0};
}

static RowTime best_time(const TimedRow *row, const KnownTimes *known_times)
{
    RowTime known = row_time_of(timed_row_known(row, known_times)), given = row->given;
    if (given.time_us <= 0)
        return known;
    if (row->given_is_fresh || known.time_us <= 0)
        return given;
    if (known.by >= TIMED_BY_BENCH && known.at >= given.at)
        return known;
    // A record has no date, but the tuning that wrote it has.
    if (given.by == TIMED_BY_CACHE)
        return (RowTime){given.time_us, known.spread_us, TIMED_BY_CACHE, known.at};
    return given;
}

void timed_row_update(TimedRow *row, const TimeSources *sources)
{
    row->time = best_time(row, sources->known);
    row->headroom = headroom_of(&sources->roofline, row->work, row->time.time_us);
    row->baseline = sources->baseline && row->name
                        ? baseline_find_changed(sources->baseline, row->name, row->spec)
                        : (BaselineTime){0};
}
