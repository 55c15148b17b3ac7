#include "worker/serve/requests.h"

#include "worker/serve/loaded_trial.h"
#include "worker/serve/served_graph.h"

#include <string.h>

static const struct {
    const char *name;
    Handler *handle;
    bool needs_device;
} handlers[] = {
    {"list", session_list_devices, false},
    {"open", session_open, false},
    {"build", loaded_trial_build, true},
    {"load", loaded_trial_load, true},
    {"launch", loaded_trial_launch, true},
    {"check", loaded_trial_check, true},
    {"time", loaded_trial_time, true},
    {"graph buffer", served_graph_add_buffer, true},
    {"graph write", served_graph_write, true},
    {"graph read", served_graph_read, true},
    {"graph layer", served_graph_add_layer, true},
    {"graph infer", served_graph_infer, true},
    {"graph time", served_graph_time_layer, true},
};

static bool dispatch(Session *session, const Message *request, Message *answer, Error *error)
{
    const char *name = json_string(request->body, "handler");
    for (size_t i = 0; i < COUNT_OF(handlers); i++)
        if (strcmp(handlers[i].name, name) == 0 &&
            handlers[i].needs_device == !!session->runtime.queue)
            return handlers[i].handle(session, request, answer, error);
    return error_set(error, ERROR_USAGE, "the worker can't serve '%s' now", name);
}

Message requests_answer(Session *session, const Message *request)
{
    Message answer = message_new();
    Error error;
    if (dispatch(session, request, &answer, &error))
        return answer;
    bool faulted = session->runtime.queue && !session_is_healthy(session);
    if (faulted)
        error_prefix(&error, "the device faulted");
    json_add_string(answer.body, "error", error.message);
    cJSON_AddBoolToObject(answer.body, "faulted", faulted);
    return answer;
}
