// `kernel new`.
#include "command/kernel/commands.h"

#include "base/words.h"
#include "catalog/catalog.h"
#include "catalog/new_kernel.h"

static void report(const NewKernel *kernel, Outcome *outcome)
{
    json_add_string(outcome->data, "kernel", kernel->name);
    json_add_string(outcome->data, "manifest", kernel->manifest_path);
    json_add_string(outcome->data, "source", kernel->source_path);
    outcome_say(outcome, "Wrote %s and %s", kernel->manifest_path, kernel->source_path);
    SCOPED char *quoted = words_quote(kernel->folder);
    outcome_note(outcome, "Next: tunescope --kernels %s kernel check %s", quoted, kernel->name);

    Error ignored;
    Catalog *built_in = catalog_load(CATALOG_BUILTIN, NULL, &ignored);
    if (built_in && catalog_find(built_in, kernel->name))
        outcome_note(outcome, "Once loaded, it replaces the built-in kernel of that name.");
    catalog_free(built_in);
    json_add_string(outcome->data, "kind", kind_names.names[kernel->kind]);
}

bool kernel_new_run(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                    Error *error)
{
    (void)workspace;
    const char *name = invocation_argument(invocation, 0),
               *folder = invocation_value(invocation, "dir");
    int kind = KIND_CONV;
    if (folder && !*folder)
        return error_set(error, ERROR_USAGE, "--dir is empty; the current folder is '.'");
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
