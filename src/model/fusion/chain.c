// Joins element-wise steps into one formula, whose values on the way stay in registers.
#include "model/fusion/fusion.h"

#include <math.h>

enum { MOST_MEMBERS = 32, MOST_IN_ACTIVATION = 12, FEW_ELEMENTS = 4096 };

// A step, with some of those that it reads from.
typedef struct {
    int count;
    Step *members[MOST_MEMBERS];    // the last step first
    Formula formulas[MOST_MEMBERS]; // what each computes, with its activation
    Step joined;                    // only its layer and its inputs
} Chain;

static bool is_element_wise(const Step *step)
{
    const Layer *layer = &step->layer;
    bool converts = layer->kind == KIND_REORDER && !tensor_padded(&layer->inputs[0]) &&
                    !type_is_integer(layer->output.type);
    // A byte is rounded and saturated as it is stored.
    return step->output != NOWHERE && type_bytes(layer->output.type) > 1 &&
           (layer->kind == KIND_CHAIN || layer->kind == KIND_ACTIVATION ||
            layer->kind == KIND_ELTWISE || converts);
}

static bool describe(const Layer *layer, Formula *formula)
{
    *formula = layer->kind == KIND_ELTWISE ? formula_of(eltwise_formula_text(layer->mode))
                                           : layer->formula;
    Formula activation = activation_formula(&layer->activation);
    int result = formula_add_formula(formula, &activation, &(int){formula->count - 1});
    if (result != NO_TERM)
        formula_finish(formula, result);
    return result != NO_TERM;
}

// The term for an input that no member computes. A constant of one element becomes a number.
static int outside_term(const Fusion *fusion, Step *joined, const Step *member, int input)
{
    const Flow *flow = fusion_input_of(fusion, member, input);
    Layer *layer = &joined->layer;
    if (flow->origin == FLOW_CONSTANT && !flow->from_host && flow->constant.data &&
        array_count(&flow->constant) == 1)
        return formula_add_number(&layer->formula, (float)array_real(&flow->constant, 0));
    int position = 0;
    while (position < layer->input_count && joined->inputs[position] != member->inputs[input])
        position++;
    if (position == LAYER_MAX_INPUTS)
        return NO_TERM;
    if (position == layer->input_count) {
        joined->inputs[layer->input_count] = member->inputs[input];
        layer->inputs[layer->input_count++] = member->layer.inputs[input];
    }
    return formula_add_input(&layer->formula, position);
}

// An integer that is too large becomes NaN, which a run looks for in i32 tensors. So it must not
// end in a truth or a real on the way there.
static bool hides_overflow(const Layer *layer)
{
    const Formula *formula = &layer->formula;
    bool guarded[MAX_TERMS] = {false};
    for (int i = 0; i < formula->count; i++) {
        const Term *term = &formula->terms[i];
        guarded[i] = term->kind == TERM_exact;
        for (int at = 0; term->kind < TERM_INPUT && at < term_operand_count(term->kind); at++) {
            bool tests =
                term->kind == TERM_where ? !at : term->kind >= TERM_eq && term->kind <= TERM_xor;
            if (tests && guarded[term->operands[at]])
                return true;
            guarded[i] |= guarded[term->operands[at]];
        }
    }
    return guarded[formula->count - 1] && layer->output.type != TYPE_I32;
}

// Fails, and leaves `joined` as it was, if one layer can't hold the members.
static bool join(const Fusion *fusion, Chain *chain)
{
    Step joined = {0};
    Layer *layer = &joined.layer;
    layer_init(layer, KIND_CHAIN);
    layer->input_count = layer->formula.count = 0;
    layer->output = chain->members[0]->layer.output;
    int results[MOST_MEMBERS] = {0};
    for (int i = chain->count; i--;) {
        const Step *member = chain->members[i];
        int terms[LAYER_MAX_INPUTS];
        for (int input = 0; input < member->layer.input_count; input++) {
            int source = i + 1;
            while (source < chain->count && chain->members[source]->output != member->inputs[input])
                source++;
            terms[input] = source < chain->count ? results[source]
                                                 : outside_term(fusion, &joined, member, input);
        }
        if ((results[i] = formula_add_formula(&layer->formula, &chain->formulas[i], terms)) ==
            NO_TERM)
            return false;
    }
    formula_finish(&layer->formula, results[0]);
    if (!layer->input_count || hides_overflow(layer) || !layer_complete(layer, IGNORE_ERROR))
        return false;
    chain->joined = joined;
    return true;
}

static bool add_member(const Fusion *fusion, Chain *chain, Step *step)
{
    if (chain->count == MOST_MEMBERS || !describe(&step->layer, &chain->formulas[chain->count]))
        return false;
    chain->members[chain->count++] = step;
    bool fits = join(fusion, chain);
    chain->count -= !fits;
    return fits;
}

static bool is_slow(const Step *step)
{
    Formula formula;
    bool slow = !describe(&step->layer, &formula);
    for (int i = 0; i < formula.count; i++)
        slow = slow || term_roundings(formula.terms[i].kind);
    return slow;
}

// Only the chain may read it. A value that is broadcast would be computed anew for each use.
static bool can_join(const Fusion *fusion, const Chain *chain, const Step *step)
{
    int reads = 0;
    for (int i = 0; i < chain->count; i++)
        for (int input = 0; input < chain->members[i]->layer.input_count; input++)
            reads += chain->members[i]->inputs[input] == step->output;
    int64_t count = tensor_count(&chain->joined.layer.output);
    return is_element_wise(step) && reads == fusion->readers[step->output] &&
           !fusion->network->flows.items[step->output].kept &&
           (count <= FEW_ELEMENTS || tensor_count(&step->layer.output) == count || !is_slow(step));
}

// Adds the latest step that it can of those before the last member. In that order, all of a step's
// readers have had their turn before it.
static bool grow(const Fusion *fusion, Chain *chain)
{
    for (const Step *bound = chain->members[chain->count - 1];;) {
        Step *latest = NULL;
        for (int input = 0; input < chain->joined.layer.input_count; input++) {
            Step *step = fusion_producer_of(fusion, chain->joined.inputs[input]);
            latest = step && step < bound && (!latest || step > latest) ? step : latest;
        }
        if (!latest || (can_join(fusion, chain, latest) && add_member(fusion, chain, latest)))
            return latest;
        bound = latest;
    }
}

// The last step becomes the joined one, and says what kept the first from an earlier layer.
static void replace_members(Fusion *fusion, Chain *chain)
{
    Step *last = chain->members[0], *first = chain->members[chain->count - 1];
    for (int i = 0; i < chain->count; i++) {
        Step *member = chain->members[i];
        for (int input = 0; input < member->layer.input_count; input++)
            fusion->readers[member->inputs[input]]--;
        if (member != last) {
            fusion_take_nodes(last, member);
            member->output = NOWHERE;
        }
    }
    Strings notes = last->unfused;
    last->unfused = first->unfused;
    first->unfused = notes;
    last->layer = chain->joined.layer;
    for (int input = 0; input < last->layer.input_count; input++)
        fusion->readers[last->inputs[input] = chain->joined.inputs[input]]++;
}

static bool begin(const Fusion *fusion, Step *step, Chain *chain)
{
    chain->count = 0;
    return is_element_wise(step) && add_member(fusion, chain, step);
}

// The activation that a formula of one input is, however it is spelt; or ACT_NONE. Smooth functions
// of a few terms that agree at all these points agree everywhere.
static ActivationFunction recognize(const Formula *formula, double tolerance)
{
    bool has_erf = false, is_gated = false;
    for (int i = 0; i < formula->count; i++) {
        TermKind kind = formula->terms[i].kind;
        has_erf = has_erf || kind == TERM_erf;
        if (kind == TERM_erf || kind == TERM_tanh || kind == TERM_sigmoid)
            is_gated = true;
        else if (kind > TERM_neg && kind < TERM_INPUT)
            return ACT_NONE;
    }
    const ActivationFunction candidates[] = {has_erf ? ACT_GELU : ACT_GELU_TANH, ACT_SWISH};
    for (size_t i = 0; is_gated && i < COUNT_OF(candidates); i++) {
        Formula known = activation_formula(&(Activation){candidates[i]});
        bool same = true;
        for (int point = -40; same && point <= 40; point++) {
            double x = copysign(0.01 * pow(1.4, abs(point)), point);
            same = fabs(formula_evaluate(formula, &x) - formula_evaluate(&known, &x)) <=
                   tolerance * fabs(x);
        }
        if (same)
            return candidates[i];
    }
    return ACT_NONE;
}

void fusion_recognize_activations(Fusion *fusion)
{
    // A file in f16 has its constants rounded to that.
    double tolerance = fusion->network->type == TYPE_F16 ? 2e-4 : 3e-6;
    SCOPED Chain *chain = xmalloc(sizeof *chain);
    Layer *layer = &chain->joined.layer;
    vector_each (step, &fusion->network->steps) {
        if (!fusion_is_eltwise(step, MODE_PROD) || !begin(fusion, step, chain))
            continue;
        ActivationFunction function = ACT_NONE;
        while (function == ACT_NONE && chain->count < MOST_IN_ACTIVATION && grow(fusion, chain))
            if (layer->input_count == 1 && layer->inputs[0].type == layer->output.type)
                function = recognize(&layer->formula, tolerance);
        if (function == ACT_NONE)
            continue;
        layer->kind = KIND_ACTIVATION;
        layer->activation = (Activation){function};
        layer->formula = formula_of("in");
        replace_members(fusion, chain);
    }
}

void fusion_form_chains(Fusion *fusion)
{
    SCOPED Chain *chain = xmalloc(sizeof *chain);
    for (size_t i = fusion->network->steps.count; i--;) {
        Step *step = &fusion->network->steps.items[i];
        if (!begin(fusion, step, chain))
            continue;
        while (grow(fusion, chain))
            continue;
        if (chain->count > 1 || step->layer.kind == KIND_CHAIN)
            replace_members(fusion, chain);
    }
}
