// Command lines.
#include "targets.h"

#include "command/complete.h"
#include "command/parse.h"
#include "command/words.h"
#include "command/workspace.h"

// Commands are parsed but never run, since they write files.
void fuzz_command(const Text *input)
{
    static Workspace *workspace;
    if (!workspace)
        workspace = workspace_new();
    Statements statements = {0};
    words_split(text_view(input), &statements);
    vector_each (statement, &statements) {
        Parsed parsed;
        Error error;
        parse_words(&statement->words, &parsed, &error);
        parsed_free(&parsed);
    }
    statements_free(&statements);
    Strings matches = {0};
    complete_word(workspace, text_view(input), "", &matches);
    strings_free(&matches);
}
