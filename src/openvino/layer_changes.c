#include "openvino/layer_changes.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

// A time has changed when it is beyond all of these. Counters are whole microseconds.
#define TIME_SHARE 0.1
#define NOISE_SPREADS 2.0
#define LEAST_CHANGE_US 1.0

static const char *const change_kinds[] = {"removed",       "added",  "kernel",
                                           "configuration", "output", "time"};
const Names layer_change_names = NAMES("change", change_kinds);

static bool differs(const char *a, const char *b)
{
    return *a && *b && strcmp(a, b) != 0;
}

static uint32_t change_kinds_of(const ComparedLayer *a, const ComparedLayer *b)
{
    uint32_t kinds = 0;
    if (strcmp(a->kernel, b->kernel) != 0)
        kinds |= BIT(LAYER_CHANGE_KERNEL);
    else if (differs(a->configuration, b->configuration))
        kinds |= BIT(LAYER_CHANGE_CONFIGURATION);
    if (differs(a->output, b->output))
        kinds |= BIT(LAYER_CHANGE_OUTPUT);
    double faster = fmin(a->time_us, b->time_us), change = fabs(a->time_us - b->time_us);
    double noise = fmax(NOISE_SPREADS * (a->spread_us + b->spread_us), LEAST_CHANGE_US);
    if (faster > 0 && change > TIME_SHARE * faster && change > noise)
        kinds |= BIT(LAYER_CHANGE_TIME);
    return kinds;
}

LayerChanges layer_changes_find(const ComparedLayer *a, size_t a_count, const ComparedLayer *b,
                                size_t b_count, const long *matches)
{
    LayerChanges changes = {0};
    SCOPED bool *matched = xcalloc(b_count + 1, sizeof *matched);
    for (size_t i = 0; i < a_count; i++) {
        const ComparedLayer *other = matches[i] < 0 ? NULL : &b[matches[i]];
        vector_push(&changes, (LayerChange){&a[i], other,
                                            other ? change_kinds_of(&a[i], other)
                                                  : BIT(LAYER_CHANGE_REMOVED)});
        if (other)
            matched[matches[i]] = true;
    }
    for (size_t i = 0; i < b_count; i++)
        if (!matched[i])
            vector_push(&changes, (LayerChange){NULL, &b[i], BIT(LAYER_CHANGE_ADDED)});
    return changes;
}

// In the order in which they are tried. Layers that are equal by one pair up in launch order.
enum { BY_NUMBER, BY_NAME, BY_KEY, BY_SHAPES, MATCH_COUNT };

typedef struct {
    char *labels[MATCH_COUNT]; // NULL where that way doesn't apply
    char *shape;               // of the output; "" if unknown
} MatchLabels;

// Where the number starts in a name that OpenVINO made up, as "Multiply_18082"; else 0.
static size_t number_start(const char *name)
{
    size_t start = strlen(name);
    while (start && isdigit((unsigned char)name[start - 1]))
        start--;
    return start && name[start] && name[start - 1] == '_' ? start : 0;
}

// Those numbers count the nodes made so far, so they differ between releases and devices, but keep
// their order. The label has the layer's place among its like, and how many they are.
static char *number_label(const OvCompiled *compiled, const OvLayer *layer)
{
    size_t start = number_start(layer->name), before = 0, count = 0;
    if (!start || strcmp(layer->type, "Reorder") == 0)
        return NULL;
    vector_each (other, &compiled->layers) {
        if (number_start(other->name) != start || strncmp(other->name, layer->name, start) != 0 ||
            strcmp(other->type, layer->type) != 0)
            continue;
        count++;
        before += strtod(other->name + start, NULL) < strtod(layer->name + start, NULL);
    }
    return xasprintf("%s %.*s %zu/%zu", layer->type, (int)start, layer->name, before, count);
}

// "1x64", which layouts of four dimensions spell "1x64x1x1".
static char *shape_of(const OvTensor *tensor)
{
    SCOPED char *text = openvino_tensor_text(tensor);
    while (text_ends_with(text, "x1"))
        text[strlen(text) - strlen("x1")] = '\0';
    return xstrdup(*text ? strrchr(text, ' ') + 1 : "");
}

static MatchLabels *label_layers(const OvCompiled *compiled)
{
    MatchLabels *all = xcalloc(compiled->layers.count + 1, sizeof *all), *next = all;
    vector_each (layer, &compiled->layers) {
        SCOPED char *input = shape_of(&layer->input);
        *next++ = (MatchLabels){{number_label(compiled, layer), xstrdup(layer->name),
                                 xstrdup(layer->key), xasprintf("%s %s", layer->type, input)},
                                shape_of(&layer->output)};
    }
    return all;
}

static void free_labels(MatchLabels *all, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (int by = 0; by < MATCH_COUNT; by++)
            free(all[i].labels[by]);
        free(all[i].shape);
    }
    free(all);
}

static bool are_equal_by(const MatchLabels *a, const MatchLabels *b, int by)
{
    return a->labels[by] && b->labels[by] && strcmp(a->labels[by], b->labels[by]) == 0 &&
           !differs(a->shape, b->shape);
}

long *openvino_match_layers(const OvCompiled *a, const OvCompiled *b)
{
    MatchLabels *of_a = label_layers(a), *of_b = label_layers(b);
    long *matches = xcalloc(a->layers.count + 1, sizeof *matches);
    SCOPED bool *taken = xcalloc(b->layers.count + 1, sizeof *taken);
    for (size_t i = 0; i < a->layers.count; i++)
        matches[i] = -1;
    for (int by = 0; by < MATCH_COUNT; by++)
        for (size_t i = 0; i < a->layers.count; i++)
            for (size_t j = 0; j < b->layers.count && matches[i] < 0; j++)
                if (!taken[j] && are_equal_by(&of_a[i], &of_b[j], by)) {
                    matches[i] = (long)j;
                    taken[j] = true;
                }
    free_labels(of_a, a->layers.count);
    free_labels(of_b, b->layers.count);
    return matches;
}
