#include "targets.h"

#include "base/shell_words.h"
#include "command/dispatch.h"
#include "command/workspace.h"
#include "ui/text/render.h"

#include <assert.h>
#include <stdio.h>

const char *fuzz_save(const char *path, const Text *input)
{
    FILE *file = fopen(path, "w");
    assert(file);
    fwrite(text_view(input), 1, input->length, file);
    fclose(file);
    return path;
}

void fuzz_run_in(Workspace *workspace, const char *script)
{
    Statements statements = {0};
    words_split(script, &statements);
    vector_each (statement, &statements) {
        Result result = dispatch_words(workspace, &statement->words);
        Strings notes = {0};
        while (workspace->jobs.count && !dispatch_serve(workspace, &notes, &result)) {
            struct pollfd descriptors[MAX_JOBS];
            poll(descriptors, dispatch_descriptors(workspace, descriptors), -1);
        }
        if (result.data)
            free(render_text(result.command->name, result.data));
        result_free(&result);
        strings_free(&notes);
    }
    statements_free(&statements);
}

void fuzz_run_script(const char *script)
{
    Workspace *workspace = workspace_new();
    fuzz_run_in(workspace, script);
    workspace_free(workspace);
}

#define FUZZ_ROW(name) {#name, fuzz_##name},
const FuzzTarget fuzz_targets[] = {FUZZ_TARGETS(FUZZ_ROW){0}};
