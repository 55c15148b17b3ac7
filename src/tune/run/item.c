#include "tune/run/item.h"

#include "layer/spec.h"
#include "tune/run/shard.h"

#include <math.h>
#include <string.h>

// About as much arithmetic as a device does while it moves a byte.
#define FLOPS_PER_BYTE 10

enum { MOST_RELATIVES = 8 };

Traits traits_of_layer(const Layer *layer)
{
    const Tensor *input = &layer->inputs[0], *output = &layer->output;
    const Window *window = &layer->window;
    double groups = (double)layer_total_groups(layer);
    return (Traits){{
        log2((double)output->size[AXIS_B]),
        log2((double)output->size[AXIS_Y] * (double)output->size[AXIS_X]) / 2,
        log2((double)input->size[AXIS_F] / groups) / 2,
        log2((double)output->size[AXIS_F]) / 2,
        log2(fmax((double)(window->size.y * window->size.x), 1)),
        log2(fmax((double)(window->stride.y * window->stride.x), 1)) / 2,
        log2(groups),
        8 * (double)input->type,
    }};
}

double subject_size(const Subject *subject)
{
    const Layer *layer = &subject->layer->layer;
    return (double)subject->names.count *
           (layer_flops(layer) + FLOPS_PER_BYTE * layer_bytes_moved(layer));
}

void attempt_free(Attempt *attempt)
{
    free(attempt->reason);
    free(attempt->log);
}

static void subject_free(Subject *subject)
{
    vector_each (entrant, &subject->entrants)
        free(*entrant);
    vector_each (attempt, &subject->attempts)
        attempt_free(attempt);
    vector_each (comparison, &subject->comparisons)
        attempt_free(comparison);
    vector_each (retry, &subject->retries)
        attempt_free(&retry->attempt);
    for (size_t i = 0; i < MAX_VARIANTS; i++)
        free(subject->champions[i].refusal);
    if (subject->reference)
        shared_reference_free(subject->reference);
    search_free(&subject->search);
    vector_free(&subject->entrants);
    vector_free(&subject->attempts);
    vector_free(&subject->comparisons);
    vector_free(&subject->retries);
    vector_free(&subject->returned);
    strings_free(&subject->names);
    strings_free(&subject->notes);
    free(subject->variants);
    free(subject->problem);
    free(subject->spec);
    free(subject);
}

static Subjects list_distinct(const LayerList *layers, const Site *site)
{
    Subjects subjects = {0};
    Map positions = {0};
    vector_each (layer, layers) {
        char *spec = spec_format(&layer->layer);
        size_t position = subjects.count;
        if (!map_get(&positions, spec, &position)) {
            map_set(&positions, spec, position);
            Subject *subject = xmalloc(sizeof *subject);
            *subject = (Subject){
                .site = site,
                .device = site->devices.items[0],
                .layer = layer,
                .spec = xstrdup(spec),
                .search.traits = traits_of_layer(&layer->layer),
                .changed = true,
            };
            vector_push(&subjects, subject);
        }
        strings_add(&subjects.items[position]->names, layer->name);
        free(spec);
    }
    map_free(&positions);
    return subjects;
}

Subjects subjects_list(const TuneRequest *request)
{
    Subjects subjects = {0};
    vector_each (site, &request->sites) {
        Subjects distinct = list_distinct(&request->layers, site);
        ShardItem *items = xcalloc(distinct.count, sizeof *items);
        for (size_t i = 0; i < distinct.count; i++)
            items[i] = (ShardItem){distinct.items[i]->spec, subject_size(distinct.items[i])};
        if (request->shards)
            shard_assign(items, distinct.count, request->shards);
        for (size_t i = 0; i < distinct.count; i++) {
            if (items[i].shard == request->shard)
                vector_push(&subjects, distinct.items[i]);
            else
                subject_free(distinct.items[i]);
        }
        free(items);
        vector_free(&distinct);
    }
    return subjects;
}

void subjects_keep_stale(Subjects *subjects)
{
    size_t kept = 0;
    for (size_t i = 0; i < subjects->count; i++) {
        Subject *subject = subjects->items[i];
        if (subject->has_stale_record || !subject->variants)
            subjects->items[kept++] = subject;
        else
            subject_free(subject);
    }
    subjects->count = kept;
}

void subjects_free(Subjects *subjects)
{
    vector_each (subject, subjects)
        subject_free(*subject);
    vector_free(subjects);
}

void subject_find_relatives(Subject *subject, const Subjects *subjects)
{
    Search *search = &subject->search;
    vector_each (other, subjects) {
        if (*other == subject || (*other)->site != subject->site ||
            (*other)->layer->layer.kind != subject->layer->layer.kind)
            continue;
        double distance = traits_distance(&search->traits, &(*other)->search.traits);
        vector_push(&search->relatives, &(*other)->search);
        const Search **place = vector_last(&search->relatives);
        for (; place > search->relatives.items &&
               traits_distance(&search->traits, &place[-1]->traits) > distance;
             place--)
            place[0] = place[-1];
        *place = &(*other)->search;
        if (search->relatives.count > MOST_RELATIVES)
            search->relatives.count--;
    }
}

void subject_close(Subject *subject, ItemState state, const char *format, ...)
{
    Text problem = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&problem, format, arguments);
    va_end(arguments);
    free(subject->problem);
    subject->problem = text_take(&problem);
    subject->state = state;
    subject->changed = true;
}

bool subject_is_open(const Subject *subject)
{
    return subject->variants && (subject->state == ITEM_WAITING || subject->state == ITEM_TUNING);
}

bool subject_has_passed(const Subject *subject)
{
    return search_best_us(&subject->search) > 0;
}

Entrant *subject_entrant(const Subject *subject, const char *kernel)
{
    vector_each (entrant, &subject->entrants)
        if (strcmp((*entrant)->kernel->name, kernel) == 0)
            return *entrant;
    return NULL;
}
