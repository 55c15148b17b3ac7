#include "worker/memory_plan.h"

#include "worker/protocol.h"

#include <string.h>

void memory_plan_send(const MemoryPlan *plan, Message *request)
{
    cJSON *counts = cJSON_AddObjectToObject(request->body, "memory");
    json_add_integer(counts, "memories", (int64_t)plan->memories.count);
    json_add_integer(counts, "arguments", (int64_t)plan->arguments.count);
    vector_each (memory, &plan->memories)
        text_append_bytes(&request->bytes, (const char *)memory, sizeof *memory);
    vector_each (argument, &plan->arguments)
        text_append_bytes(&request->bytes, (const char *)argument, sizeof *argument);
    text_append_bytes(&request->bytes, text_view(&plan->values), plan->values.length);
}

bool memory_plan_receive(const Message *request, MemoryPlan *plan, Error *error)
{
    const cJSON *counts = json_get(request->body, "memory");
    const char *at = text_view(&request->bytes), *end = at + request->bytes.length;
    int64_t memories, arguments;
    *plan = (MemoryPlan){0};
    if (!wire_read_below(json_get(counts, "memories"), INT32_MAX, &memories) ||
        !wire_read_below(json_get(counts, "arguments"), INT32_MAX, &arguments) ||
        (size_t)memories * sizeof(Memory) + (size_t)arguments * sizeof(Argument) >
            request->bytes.length)
        return wire_fail_damaged(error);
    for (; memories > 0; memories--, at += sizeof(Memory)) {
        vector_push(&plan->memories, (Memory){0});
        memcpy(vector_last(&plan->memories), at, sizeof(Memory));
    }
    for (; arguments > 0; arguments--, at += sizeof(Argument)) {
        vector_push(&plan->arguments, (Argument){0});
        memcpy(vector_last(&plan->arguments), at, sizeof(Argument));
    }
    text_append_bytes(&plan->values, at, (size_t)(end - at));
    return true;
}

void memory_plan_free(MemoryPlan *plan)
{
    vector_free(&plan->memories);
    vector_free(&plan->arguments);
    text_free(&plan->values);
}
