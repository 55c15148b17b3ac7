// A driver takes any bytes of the right size. So an int for a float would run on other data than
// the user meant, and a number for a pointer would crash.
#include "worker/serve/bound_memory.h"

#include <string.h>

typedef struct {
    cl_kernel_arg_address_qualifier space;
    char type[128], name[128];
} KernelParameter;

static bool describe(cl_kernel kernel, cl_uint index, KernelParameter *parameter)
{
    *parameter = (KernelParameter){0};
    cl.GetKernelArgInfo(kernel, index, CL_KERNEL_ARG_NAME, sizeof parameter->name - 1,
                        parameter->name, NULL);
    return cl.GetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER,
                               sizeof parameter->space, &parameter->space, NULL) == CL_SUCCESS &&
           cl.GetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof parameter->type - 1,
                               parameter->type, NULL) == CL_SUCCESS;
}

// A typedef may stand for anything. Bytes may too, and any type may be read as integers.
static bool types_agree(const KernelParameter *parameter, VectorType given, bool is_pointer)
{
    SCOPED char *name = xstrndup(parameter->type, strcspn(parameter->type, "*"));
    VectorType taken;
    if (!given.lanes || !vector_type_parse(text_trim(name), &taken))
        return true;
    if (is_pointer)
        return !scalar_is_real(taken.scalar) || scalar_bytes(given.scalar) == 1 ||
               taken.scalar == given.scalar;
    return vector_type_bytes(taken) == vector_type_bytes(given) &&
           scalar_bytes(taken.scalar) == scalar_bytes(given.scalar) &&
           scalar_is_real(taken.scalar) == scalar_is_real(given.scalar);
}

// To clSetKernelArg these are a null buffer too, so a capture can't tell them from one.
static bool means_null(const Argument *argument, const MemoryPlan *plan)
{
    return argument->bytes == sizeof(cl_mem) &&
           (argument->kind == ARGUMENT_LOCAL ||
            (argument->kind == ARGUMENT_VALUE && !argument->type.lanes &&
             memcmp(plan->values.data + argument->position, &(cl_mem){NULL}, sizeof(cl_mem)) == 0));
}

// What the argument is, if the parameter takes something else; otherwise NULL. The caller frees it.
static char *mismatch(const KernelParameter *parameter, const Argument *argument,
                      const MemoryPlan *plan)
{
    bool is_image = text_starts_with(parameter->type, "image") && !strchr(parameter->type, '*');
    bool is_local = parameter->space == CL_KERNEL_ARG_ADDRESS_LOCAL;
    bool is_private = parameter->space == CL_KERNEL_ARG_ADDRESS_PRIVATE && !is_image;
    bool is_sampler = strcmp(parameter->type, "sampler_t") == 0;
    bool is_buffer = !is_image && !is_local && !is_private && !is_sampler;
    if (is_buffer && means_null(argument, plan))
        return NULL;
    if (argument->kind == ARGUMENT_LOCAL)
        return is_local ? NULL : xstrdup("local memory");
    if (argument->kind == ARGUMENT_SAMPLER)
        return is_sampler || is_private ? NULL : xstrdup("a sampler");
    if (argument->kind == ARGUMENT_NULL)
        return is_buffer ? NULL : xstrdup("null");
    if (argument->kind == ARGUMENT_VALUE) {
        VectorType type = argument->type;
        if (is_private && !is_sampler && types_agree(parameter, type, false))
            return NULL;
        return type.lanes ? xasprintf("of type %s%.0d", scalar_type_names.names[type.scalar],
                                      type.lanes > 1 ? type.lanes : 0)
                          : xstrdup("a value");
    }
    const Memory *memory = &plan->memories.items[argument->position];
    if (memory->image.width)
        return is_image || (is_buffer && !strchr(parameter->type, '*')) ? NULL
                                                                        : xstrdup("an image");
    return is_buffer &&
                   (memory->role == ROLE_SCRATCH || types_agree(parameter, memory->rule.type, true))
               ? NULL
               : xasprintf("a buffer of %s", scalar_type_names.names[memory->rule.type.scalar]);
}

bool arguments_suit_kernel(const BuiltLaunch *step, const Argument *arguments, size_t count,
                           const MemoryPlan *plan, Error *error)
{
    cl_uint parameters = 0;
    cl.GetKernelInfo(step->kernel, CL_KERNEL_NUM_ARGS, sizeof parameters, &parameters, NULL);
    if (parameters != count) {
        error_set(error, ERROR_INPUT, "'%s' has %u parameter%s, but 'args' has %zu",
                  step->launch->entry, parameters, text_plural(parameters), count);
        return count && error_prefix(error, "%s", arguments[count - 1].place);
    }
    KernelParameter parameter;
    for (cl_uint i = 0; i < count && describe(step->kernel, i, &parameter); i++) {
        SCOPED char *given = mismatch(&parameter, &arguments[i], plan);
        if (given)
            return error_set(error, ERROR_INPUT, "%s: it is %s, but '%s' takes %s%s %s there",
                             arguments[i].place, given, step->launch->entry,
                             parameter.space == CL_KERNEL_ARG_ADDRESS_LOCAL ? "__local " : "",
                             parameter.type, parameter.name);
    }
    return true;
}
