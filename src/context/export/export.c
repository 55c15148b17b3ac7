#include "context/export/export.h"

#include "context/model/model_plan.h"
#include "measure/trial.h"
#include "select/passed_over.h"

bool export_pick(Export *export, Error *error)
{
    Selector selector;
    if (export->verifier.device && export->verifier.device != export->context->device)
        return error_set(error, ERROR_USAGE, "the device was changed meanwhile");
    if (!context_layer_selector(export->context, export->layer_name, &selector, error))
        return false;
    export->verifier.device = selector.device;
    export->request.refuses_wrong = true;
    pick_free(&export->pick);
    return pick_kernel(&selector, &export->layer, &export->request, &export->pick, error);
}

static bool pick_on_owner(void *export, Error *error)
{
    return export_pick(export, error);
}

bool export_is_verified(const Export *export)
{
    return !export->verifier.device->profile_path || export->pick.choice.verified;
}

static void gather_notes(Export *export)
{
    const Choice *choice = &export->pick.choice;
    Strings *notes = &export->notes;
    if (choice->kernel)
        *notes = strings_copy(&export->verifier.rejections);
    vector_each (note, &export->pick.passed_over)
        passed_over_add(notes, xstrdup(*note));
    if (choice->kernel && choice->kernel->embedded && choice->stale &&
        choice->origin == SOURCE_CACHE)
        strings_printf(notes,
                       "The cache's entry for %s is stale: it was tuned with another source of "
                       "that name, or another device or driver.",
                       choice->kernel->name);
    if (choice_needs_verifying(choice) && !export_is_verified(export))
        strings_printf(notes,
                       "%s is unverified in this configuration on this layer, and a profile "
                       "can't run it. Export or `bench` it on the device itself.",
                       choice->kernel->name);
}

bool export_verify(Export *export, Task *task, Error *error)
{
    ChoiceVerifier *verifier = &export->verifier;
    verifier->task = task;
    verifier->timeout_seconds = DEFAULT_TIMEOUT_SECONDS;
    while (!verifier->device->profile_path) {
        if (!verify_choices(verifier, &export->pick.choice, 1, error))
            return false;
        if (!verifier->rejected)
            break;
        if (!task_ask_owner(task, pick_on_owner, export, error))
            return false;
    }
    gather_notes(export);
    return true;
}

void export_free(Export *export)
{
    choice_verifier_free(&export->verifier);
    pick_free(&export->pick);
    pick_request_free(&export->request);
    strings_free(&export->notes);
    free(export->layer_name);
}
