// The layout search against trying every plan, and shared buffers against a record of what each
// holds.
#include "../support.h"

#include "base/random.h"
#include "model/plan/passes.h"

#include <math.h>

enum { STEPS = 7, FLOWS = STEPS + 1, FORMS = 3, CANDIDATES = 3, TENSORS = 30 };

static const Device gpu = {.type = DEVICE_GPU, .compute_units = 1};

static Tensor tensor_in(Layout layout, int64_t features)
{
    return (Tensor){.layout = layout, .rank = 4, .size = {1, features, 8, 8}};
}

static int pick(Random *random, int count)
{
    return (int)random_between(random, 0, count - 1);
}

// Flow 0 is the input, and step i writes flow i + 1 from one or two before it.
static Alternatives draw_alternatives(Random *random, Network *network)
{
    Alternatives all = {network, &gpu, xcalloc(FLOWS, sizeof(Forms)),
                        xcalloc(STEPS, sizeof(StepCandidates))};
    for (int flow = 0; flow < FLOWS; flow++) {
        int64_t features = random_between(random, 2, 100);
        vector_push(&network->flows, (Flow){.origin = flow ? FLOW_COMPUTED : FLOW_INPUT,
                                            .kept = flow == STEPS || !pick(random, 5)});
        vector_push(&all.forms[flow], tensor_in(LAYOUT_BFYX, features));
        vector_push(&all.forms[flow], tensor_in(LAYOUT_BYXF, features));
        vector_push(&all.forms[flow], tensor_in(LAYOUT_FSV16, features));
    }
    network->flows.items[0].kept = false;
    for (int i = 0; i < STEPS; i++) {
        vector_push(&network->steps, (Step){.layer.input_count = 1 + pick(random, 2),
                                            .inputs = {i, pick(random, i + 1)},
                                            .output = i + 1});
        for (int j = 0; j < CANDIDATES; j++) {
            vector_push(&all.candidates[i],
                        (StepCandidate){.cost_us = 20 * random_unit(random),
                                        .inputs = {pick(random, FORMS), pick(random, FORMS)},
                                        .output = pick(random, FORMS)});
        }
    }
    return all;
}

static double cost_of(const Alternatives *all, const int *picks)
{
    bool needed[FLOWS][FORMS] = {{false}};
    int stored[FLOWS] = {FORM_DENSE};
    double cost = 0;
    for (int i = 0; i < STEPS; i++) {
        const Step *step = &all->network->steps.items[i];
        const StepCandidate *candidate = &all->candidates[i].items[picks[i]];
        cost += candidate->cost_us;
        stored[step->output] = candidate->output;
        needed[step->output][FORM_DENSE] = all->network->flows.items[step->output].kept;
        for (int input = 0; input < step->layer.input_count; input++)
            needed[step->inputs[input]][candidate->inputs[input]] = true;
    }
    for (int flow = 0; flow < FLOWS; flow++)
        for (int form = 0; form < FORMS; form++)
            if (needed[flow][form] && form != stored[flow])
                cost += estimate_reorder_us(&all->forms[flow].items[form], &gpu);
    return cost;
}

static double least_cost(const Alternatives *all, int *picks, int step)
{
    if (step == STEPS)
        return cost_of(all, picks);
    double least = INFINITY;
    for (picks[step] = 0; picks[step] < CANDIDATES; picks[step]++)
        least = fmin(least, least_cost(all, picks, step + 1));
    return least;
}

START_TEST(the_search_finds_the_cheapest_plan)
{
    Random random = {1};
    for (int round = 0; round < 200; round++) {
        Network network = {0};
        Alternatives all = draw_alternatives(&random, &network);
        int *picks = search_layouts(&all, 0, NULL), tried[STEPS];
        ck_assert_double_eq_tol(cost_of(&all, picks), least_cost(&all, tried, 0), 1e-9);
        ck_assert_double_eq_tol(cost_of(&all, picks), layouts_cost(&all, 0, picks), 1e-9);
        free(picks);
        alternatives_free(&all);
        network_free(&network);
    }
}
END_TEST

START_TEST(forms_that_place_elements_alike_are_one)
{
    Forms forms = {0};
    Tensor tensor = {.rank = 4, .size = {2, 32, 1, 1}};
    for (tensor.layout = LAYOUT_BFYX; tensor.layout <= LAYOUT_FSV16; tensor.layout++) {
        bool batch_inside = tensor.layout == LAYOUT_YXFB || tensor.layout == LAYOUT_FYXB;
        ck_assert_int_eq(forms_add(&forms, &tensor) != FORM_DENSE, batch_inside);
    }
    vector_free(&forms);
    Tensor plain = tensor_in(LAYOUT_BFYX, 16), blocked = tensor_in(LAYOUT_FSV16, 16);
    ck_assert_int_eq(forms_add(&forms, &plain), FORM_DENSE);
    ck_assert_int_eq(forms_add(&forms, &blocked), 1);
    vector_free(&forms);
}
END_TEST

// Tensor 0 is the input, and placement i writes tensor i + 1.
static Schedule draw_schedule(Random *random)
{
    Schedule schedule = {0};
    for (int i = 0; i < TENSORS; i++) {
        Tensor form = tensor_in(pick(random, 2) ? LAYOUT_FSV16 : LAYOUT_BFYX, 8 << pick(random, 3));
        form.before[AXIS_Y] = !pick(random, 3);
        Storage storage = {form, (size_t)tensor_bytes(&form), NOWHERE, i == 0 || i == TENSORS - 1};
        vector_push(&schedule.buffers, storage);
        if (i) {
            vector_push(&schedule.placements, (Placement){.choice.layer.input_count = 2,
                                                          .inputs = {i - 1, pick(random, i)},
                                                          .output = i});
        }
    }
    return schedule;
}

START_TEST(a_shared_buffer_keeps_its_tensor_and_its_zeros)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        Schedule own = draw_schedule(&(Random){seed}), shared = draw_schedule(&(Random){seed});
        share_buffers(&shared);
        ck_assert_uint_lt(shared.bytes, shared.bytes_unshared);
        int holds[TENSORS] = {0};
        for (int i = 0; i < TENSORS - 1; i++) {
            const Placement *placement = &shared.placements.items[i];
            const Storage *buffer = &shared.buffers.items[placement->output];
            const Storage *tensor = &own.buffers.items[i + 1];
            holds[placement->output] = i + 1;
            ck_assert_int_eq(holds[placement->inputs[0]], own.placements.items[i].inputs[0]);
            ck_assert_int_eq(holds[placement->inputs[1]], own.placements.items[i].inputs[1]);
            ck_assert_uint_ge(buffer->bytes, tensor->bytes);
            if (form_has_zeros(&buffer->form) || form_has_zeros(&tensor->form))
                ck_assert(tensor_equal(&buffer->form, &tensor->form));
        }
        schedule_free(&own);
        schedule_free(&shared);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_search_finds_the_cheapest_plan);
    tcase_add_test(tests, forms_that_place_elements_alike_are_one);
    tcase_add_test(tests, a_shared_buffer_keeps_its_tensor_and_its_zeros);
}
