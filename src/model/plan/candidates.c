#include "model/plan/passes.h"

#include "device/size.h"
#include "layer/kind.h"

#include <math.h>
#include <string.h>

// What a step down in priority is taken to cost, until the layer is tuned.
#define PRIORITY_FACTOR 1.5
// So that a tensor is padded only where that pays.
#define PADDING_FACTOR 1.01

// Rough rates for a kernel that suits the device, for each multiprocessor and microsecond.
static double estimate_us(double flops, double bytes, const Device *device)
{
    double units = fmax((double)device_multiprocessors(device), 1);
    if (device->type != DEVICE_GPU)
        return 15 + flops / (5e4 * units) + bytes / (4e3 * units);
    double byte_rate = device_has(device, CAPABILITY_SM_90A) ? 3e4 : 1e4;
    return 2.5 + flops / (1e5 * units) + bytes / (byte_rate * units);
}

// How many times that rate of arithmetic the kernel has, which is more for a narrower type.
static double tensor_core_gain(const Choice *choice)
{
    uint64_t needs = choice->kernel->key.sets[KEY_CAPABILITIES];
    double for_bytes = needs & BIT(CAPABILITY_SM_90A)         ? 100
                       : needs & BIT(CAPABILITY_TENSOR_CORES) ? 40
                                                              : 0;
    return fmax(for_bytes / (double)type_bytes(choice->layer.inputs[0].type), 1);
}

double estimate_reorder_us(const Tensor *form, const Device *device)
{
    return estimate_us(0, 2 * (double)tensor_bytes(form), device);
}

// A layer that takes views has places in its flows' dense buffers, whatever their shapes are.
static int form_of(Alternatives *all, const Layer *layer, int flow, const Tensor *tensor)
{
    return kind_of(layer)->takes_views ? FORM_DENSE : forms_add(&all->forms[flow], tensor);
}

static void add(Alternatives *all, const Step *step, StepCandidate candidate)
{
    const Layer *layer = &candidate.choice.layer;
    bool fits = (candidate.output = form_of(all, layer, step->output, &layer->output)) >= 0;
    for (int i = 0; i < layer->input_count; i++) {
        candidate.inputs[i] = form_of(all, layer, step->inputs[i], &layer->inputs[i]);
        fits = fits && candidate.inputs[i] >= 0;
    }
    candidate.launches = step->view ? 0 : choice_launches(&candidate.choice, all->device);
    candidate.may_be_free = slice_may_be_free(layer);
    if (fits)
        vector_push(&all->candidates[step - all->network->steps.items], candidate);
}

// A stale time says nothing beside a current one.
static bool competes(const Choice *choice, const Choice *overall)
{
    return choice->kernel && choice->origin == overall->origin && choice->stale == overall->stale;
}

// Whether the selector preferred its choice for a reason other than speed: someone pinned it.
static bool is_deliberate(const Choice *overall, const Choice *choices, size_t count)
{
    bool deliberate = overall->time_us <= 0;
    for (const Choice *other = choices; other < choices + count; other++)
        deliberate = deliberate || (competes(other, overall) && other->time_us < overall->time_us);
    return deliberate;
}

static double estimate_layer_us(const Choice *choice, const Device *device)
{
    return estimate_us(layer_flops(&choice->layer) / tensor_core_gain(choice),
                       layer_bytes_moved(&choice->layer), device);
}

double candidate_expected_us(const StepCandidate *candidate, const Device *device)
{
    const Choice *choice = &candidate->choice;
    if (choice_time_us(choice) > 0)
        return choice->time_us;
    return candidate->timed ? estimate_layer_us(choice, device) : candidate->cost_us;
}

// Once a layer is tuned, only the variants that were timed compete.
static void add_tuned(Alternatives *all, const Step *step, const Choice *overall,
                      const Choice *choices, size_t count)
{
    if (is_deliberate(overall, choices, count)) {
        bool timed = overall->time_us > 0;
        double cost = timed ? overall->time_us : estimate_layer_us(overall, all->device);
        add(all, step, (StepCandidate){*overall, cost, timed, overall->layer});
        return;
    }
    for (const Choice *choice = choices; choice < choices + count; choice++) {
        if (!competes(choice, overall))
            continue;
        add(all, step, (StepCandidate){*choice, choice->time_us, true, choice->layer});
        Choice single = choice_in_one_launch(choice);
        if (single.kernel && all->launch_us > 0)
            add(all, step, (StepCandidate){single, single.time_us, true, single.layer});
    }
}

static void add_untuned(Alternatives *all, const Step *step, const Choice *choices, size_t count)
{
    int priorities[MAX_VARIANTS], best = PRIORITY_TUTORIAL;
    for (size_t i = 0; i < count; i++) {
        const Choice *choice = &choices[i];
        priorities[i] = choice->kernel
                            ? verdict_priority(choice->kernel, &choice->layer, all->device, NULL)
                            : 0;
        best = priorities[i] && priorities[i] < best ? priorities[i] : best;
    }
    for (size_t i = 0; i < count; i++) {
        if (!priorities[i])
            continue;
        double cost = estimate_layer_us(&choices[i], all->device) *
                      pow(PRIORITY_FACTOR, priorities[i] - best);
        add(all, step, (StepCandidate){choices[i], cost, false, choices[i].layer});
    }
}

static bool add_variants(const ScheduleRequest *request, Alternatives *all, const Step *step,
                         Error *error)
{
    if (step->view) {
        add(all, step, (StepCandidate){{.layer = step->layer}});
        return true;
    }
    Variants variants;
    Choice choices[MAX_VARIANTS + 1];
    size_t position;
    choices[0].layer = map_get(&all->overrides, step->name, &position)
                           ? request->overrides->items[position].layer
                           : step->layer;
    variants_of(&choices[0].layer, &variants);
    for (size_t i = 0; i < variants.count; i++)
        choices[i + 1].layer = variants.items[i];
    if (!request->choose(request->context, choices, variants.count + 1, error))
        return false;
    if (choices[0].kernel && schedule_is_tuned(&choices[0]))
        add_tuned(all, step, &choices[0], choices + 1, variants.count);
    else
        add_untuned(all, step, choices + 1, variants.count);
    return true;
}

bool choice_fit_padding(Choice *choice, const Device *device)
{
    Config usual;
    if (!verdict_usable(choice->kernel, &choice->layer, device, &usual) ||
        !verdict_config_fits(choice->kernel, &choice->layer, device, &choice->config, NULL))
        return false;
    choice->verified = false;
    // The padded layer may have another default.
    if (choice->index == DEFAULT_INDEX && memcmp(&usual, &choice->config, sizeof usual) != 0)
        choice->index = config_index(choice->kernel, &choice->config);
    return true;
}

enum { THE_OUTPUT = -1 };

// For each candidate so far, the same kernel and configuration with one unpadded tensor padded as
// some reader of its flow wants it. That saves a reorder.
static void add_padded(Alternatives *all, const Step *step, int input)
{
    const StepCandidates *candidates = &all->candidates[step - all->network->steps.items];
    const Forms *forms = &all->forms[input == THE_OUTPUT ? step->output : step->inputs[input]];
    for (size_t i = 0, count = candidates->count; i < count; i++) {
        for (size_t form = 0; form < forms->count; form++) {
            StepCandidate padded = candidates->items[i];
            Layer *layer = &padded.choice.layer;
            Tensor *tensor = input == THE_OUTPUT ? &layer->output : &layer->inputs[input];
            if (form_pads_pixels(tensor) || !tensor_padded(&forms->items[form]) ||
                tensor->layout != forms->items[form].layout)
                continue;
            form_copy(tensor, &forms->items[form]);
            padded.cost_us *= PADDING_FACTOR;
            if (choice_fit_padding(&padded.choice, all->device))
                add(all, step, padded);
        }
    }
}

bool alternatives_find(const ScheduleRequest *request, double launch_us, Alternatives *all,
                       Error *error)
{
    const Network *network = request->network;
    *all = (Alternatives){
        network, request->device, xcalloc(network->flows.count + 1, sizeof(Forms)),
        xcalloc(network->steps.count + 1, sizeof(StepCandidates)), .launch_us = launch_us};
    vector_each (named, request->overrides)
        map_set(&all->overrides, named->name, (size_t)(named - request->overrides->items));
    for (size_t i = 0; i < network->flows.count; i++)
        forms_add(&all->forms[i], &network->flows.items[i].tensor);
    vector_each (step, &network->steps)
        if (!task_continue(request->task, error) || !add_variants(request, all, step, error))
            return false;
    // Not every input of a concat, whose candidates would double with each.
    vector_each (step, &network->steps) {
        if (!task_continue(request->task, error))
            return false;
        bool dense = step->view || kind_of(&step->layer)->takes_views;
        for (int input = THE_OUTPUT; !dense && input < step->layer.input_count && input < 2;
             input++)
            add_padded(all, step, input);
    }
    return true;
}

void alternatives_free(Alternatives *all)
{
    for (size_t i = 0; i < all->network->flows.count; i++)
        vector_free(&all->forms[i]);
    for (size_t i = 0; i < all->network->steps.count; i++)
        vector_free(&all->candidates[i]);
    map_free(&all->overrides);
    free(all->forms);
    free(all->candidates);
}
