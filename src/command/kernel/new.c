// `kernel new`.
#include "base/shell_words.h"
#include "catalog/catalog.h"
#include "catalog/new_kernel.h"
#include "command/command.h"
#include "problem/draft/draft.h"

static void report(const NewKernel *kernel, Outcome *outcome)
{
    json_add_string(outcome->data, "kernel", kernel->name);
    json_add_string(outcome->data, "manifest", kernel->manifest_path);
    json_add_string(outcome->data, "source", kernel->source_path);
    outcome_say(outcome, "Wrote %s and %s", kernel->manifest_path, kernel->source_path);
    SCOPED char *quoted = words_quote(kernel->folder);
    outcome_note(outcome, "Next: tunescope --kernels %s kernel check %s", quoted, kernel->name);

    Catalog *built_in = catalog_load(CATALOG_BUILTIN, NULL, IGNORE_ERROR);
    if (built_in && catalog_find(built_in, kernel->name))
        outcome_note(outcome, "Once loaded, it replaces the built-in kernel of that name.");
    catalog_free(built_in);
    json_add_string(outcome->data, "kind", kind_names.names[kernel->kind]);
}

static bool run_draft(const Invocation *invocation, const char *folder, Outcome *outcome,
                      Error *error)
{
    if (invocation_has(invocation, "kind") || invocation_has(invocation, "skeleton"))
        return error_set(error, ERROR_USAGE,
                         "--from drafts a problem, which has no --kind or --skeleton");
    DraftRequest request = {
        invocation_value(invocation, "from"), folder, invocation_argument(invocation, 0),
        invocation_value(invocation, "entry"), invocation_value(invocation, "options")};
    SCOPED_WITH(problem_draft_free) ProblemDraft draft = {0};
    if (!problem_draft_write(&request, &draft, error))
        return false;
    json_add_string(outcome->data, "kernel", draft.name);
    json_add_string(outcome->data, "manifest", draft.path);
    json_add_string(outcome->data, "source", request.source_path);
    json_add_string(outcome->data, "kind", "problem");
    json_add_string(outcome->data, "entry", draft.entry);
    cJSON_AddBoolToObject(outcome->data, "opens", !draft.fault);
    outcome_say(outcome, "Wrote %s, a draft for %s. Check these:", draft.path, draft.entry);
    outcome_take_notes(outcome, &draft.to_check);
    if (draft.fault)
        outcome_note(outcome, "It doesn't open yet: %s", draft.fault);
    SCOPED char *quoted = words_quote(draft.path);
    outcome_note(outcome, "Next: tunescope --open %s tune all", quoted);
    return true;
}

static bool run_new(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                    Error *error)
{
    (void)workspace;
    const char *name = invocation_argument(invocation, 0),
               *folder = invocation_value(invocation, "dir");
    int kind = KIND_CONV;
    if (folder && !*folder)
        return error_set(error, ERROR_USAGE, "--dir is empty; the current folder is '.'");
    if (invocation_has(invocation, "from"))
        return run_draft(invocation, folder ? folder : ".", outcome, error);
    if (!name || invocation_has(invocation, "entry") || invocation_has(invocation, "options"))
        return error_set(error, ERROR_USAGE,
                         name ? "--entry and --options need --from"
                              : "kernel new needs a NAME, or --from FILE.cl");
    if (!new_kernel_check_name(name, error) ||
        !invocation_choice(invocation, "kind", &kind_names, &kind, error))
        return false;
    NewKernel kernel = {name, folder ? folder : ".", (LayerKind)kind,
                        invocation_has(invocation, "skeleton")};
    bool ok = new_kernel_write(&kernel, error);
    if (ok)
        report(&kernel, outcome);
    free(kernel.manifest_path);
    free(kernel.source_path);
    return ok;
}

#define AS_CHOICE(constant, name) "|" #name

static const Option options[] = {
    {"kind", &(EACH_KIND(AS_CHOICE))[1], "The kind of layer that it computes (default conv)",
     COMPLETE_CHOICES},
    {"dir", "DIR", "Where to write it; made if missing (default the current folder)",
     COMPLETE_PATH},
    {"skeleton", NULL, "Leave the arithmetic for you to fill in"},
    {"from", "FILE.cl", "Draft a problem for a kernel that you already have", COMPLETE_PATH},
    {"entry", "KERNEL", "Which kernel of that file (default the one called NAME, or the first)"},
    {"options", "TEXT", "The build options that the file needs"},
    {0},
};

const Command kernel_new_commands[] = {
    {"kernel new", "[NAME]", 0, 1, COMPLETE_NOTHING, options, "Write a new kernel to start from",
     "Writes DIR/NAME.json and DIR/NAME.cl: a correct kernel with a small space to tune. It never "
     "overwrites a file. For conv, --skeleton gives the skeleton of convolution_tutorial. Load the "
     "kernel with `kernels DIR`, which takes every .json file there for a manifest. "
     "With --from, it writes only DIR/NAME.json: a problem, guessed from the kernel's signature "
     "and macros, with a list of what to check. NAME is then the file's, unless given.",
     run_new},
    {0},
};
