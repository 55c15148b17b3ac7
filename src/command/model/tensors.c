#include "command/model/tensors.h"

#include "base/random.h"
#include "model/fold.h"
#include "model/read/read.h"

#include <math.h>
#include <string.h>

// The port that NAME=FILE names, or `count`. `path` is set either way.
static size_t split_name(const char *argument, const Port *ports, size_t count, const char **path)
{
    *path = argument;
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(ports[i].name);
        if (strncmp(argument, ports[i].name, length) == 0 && argument[length] == '=') {
            *path = argument + length + 1;
            return i;
        }
    }
    return count;
}

// With a NULL name, the first port that has no data yet. `count` when there is none.
static size_t find_vacant(const Port *ports, const Array *arrays, size_t count, const char *name)
{
    size_t port = 0;
    while (port < count && (arrays[port].data || (name && strcmp(ports[port].name, name) != 0)))
        port++;
    return port;
}

static bool too_many(const char *path, size_t count, const char *role, Error *error)
{
    return error_set(error, ERROR_USAGE, "%s is one file too many: the model has %zu %s%s", path,
                     count, role, count == 1 ? "" : "s");
}

bool tensors_read(const Strings *files, const Port *ports, size_t count, const char *role,
                  Pool *pool, Array *arrays, Error *error)
{
    vector_each (file, files) {
        const char *path;
        size_t port = split_name(*file, ports, count, &path);
        Array array;
        char *name;
        if (!read_tensor(path, pool, &array, &name, error))
            return false;
        if (port == count)
            port = find_vacant(ports, arrays, count, name);
        if (port == count)
            port = find_vacant(ports, arrays, count, NULL);
        free(name);
        if (port == count || arrays[port].data)
            return too_many(path, count, role, error);
        arrays[port] = array;
    }
    return true;
}

// A size may differ from the open model's only where the file leaves it dynamic.
static bool allows(const Shape *open, const Edge *edge, const Shape *given)
{
    const Shape *declared = &edge->array.shape;
    bool allowed = given->rank == open->rank;
    for (int axis = 0; allowed && axis < given->rank; axis++)
        allowed = given->size[axis] == open->size[axis] || !edge->shaped ||
                  declared->size[axis] == SIZE_DYNAMIC;
    return allowed;
}

bool tensors_check_inputs(const Network *network, Pool *pool, Array *inputs, Error *error)
{
    for (size_t i = 0; i < network->inputs.count; i++) {
        const Port *port = &network->inputs.items[i];
        const Edge *edge = &network->graph->edges.items[network->graph->inputs.items[i]];
        Array given = inputs[i];
        if (!given.data)
            continue;
        if (!allows(&port->array.shape, edge, &given.shape)) {
            return error_set(
                error, ERROR_INPUT,
                "the input '%s' has the shape %s, but its file holds %s: see --batch and --shape",
                port->name, shape_text(&port->array.shape).text, shape_text(&given.shape).text);
        }
        inputs[i].integer = port->array.integer;
        if (given.integer != port->array.integer && !fold_expand(pool, &given, &inputs[i], error))
            return false;
    }
    return true;
}

// Data lies in -1..1, or is bytes. Weights are scaled to keep it there, and lists are positive,
// as a variance must be.
static void draw(const Port *port, Random *random, Array *array)
{
    const Shape *shape = &array->shape;
    bool list = port->parameter && shape->rank <= 1;
    double scale =
        port->parameter && !list ? 1 / sqrt((double)shape_span(shape, 1, shape->rank)) : 1;
    for (int64_t i = 0, count = array_count(array); i < count; i++) {
        double unit = random_unit(random);
        array_set_real(array, i,
                       array->integer ? 256 * unit
                       : list         ? unit
                                      : scale * (2 * unit - 1));
    }
}

bool tensors_draw_inputs(const Network *network, uint64_t seed, Pool *pool, Array *inputs,
                         size_t *drawn, Error *error)
{
    Random random = {seed};
    for (size_t i = 0; i < network->inputs.count; i++) {
        const Port *port = &network->inputs.items[i];
        // A random shape or axis would mean nothing.
        if (inputs[i].data || (port->parameter && port->array.integer))
            continue;
        inputs[i] = port->array;
        if (!array_allocate(pool, &inputs[i], error))
            return false;
        draw(port, &random, &inputs[i]);
        ++*drawn;
    }
    return true;
}

static size_t output_for(const Strings *files, size_t position, const Network *network,
                         const char **path)
{
    size_t count = network->outputs.count;
    size_t port = split_name(files->items[position], network->outputs.items, count, path);
    return port < count ? port : position;
}

bool tensors_check_outputs(const Strings *files, const Network *network, Error *error)
{
    for (size_t i = 0; i < files->count; i++) {
        const char *path;
        if (output_for(files, i, network, &path) >= network->outputs.count)
            return too_many(path, network->outputs.count, "output", error);
        if (!write_tensor_check(path, error))
            return false;
    }
    return true;
}

bool tensors_write(const Strings *files, const Network *network, const Array *outputs, Error *error)
{
    for (size_t i = 0; i < files->count; i++) {
        const char *path;
        size_t port = output_for(files, i, network, &path);
        if (!write_tensor(path, &outputs[port], network->outputs.items[port].name, error))
            return false;
    }
    return true;
}
