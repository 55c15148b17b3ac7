// The stages of a problem or of its reference.
#include "problem/read/reader.h"

#include <string.h>

// "-DW={w}" has the value of w, and {{ is a brace.
static bool read_options(ProblemReader *reader, const cJSON *item, ProblemStage *stage)
{
    Names locals = names_from_strings("value", &reader->manifest.kernel->local_names);
    for (const char *at = item ? item->valuestring : ""; *at;) {
        size_t plain = strcspn(at, "{");
        bool is_brace = text_starts_with(at + plain, "{{");
        vector_push(&stage->options, (OptionsPart){xstrndup(at, plain + is_brace)});
        at += plain + (is_brace ? 2 : 0);
        if (is_brace || !*at)
            continue;
        size_t length = strcspn(++at, "}");
        if (!at[length])
            return document_fail(reader->document, item, "a { has no }; write {{ for a brace");
        SCOPED char *text = xstrndup(at, length);
        Expression **expression = &vector_last(&stage->options)->expression;
        if (!(*expression = expression_parse_for_problem(text, &locals, reader->document->error)))
            return document_locate(reader->document, item);
        at += length + 1;
    }
    return true;
}

bool reader_stage(ProblemReader *reader, ProblemProgram *program, const cJSON *item, bool prepares,
                  bool has_source)
{
    static const char *const fields[] = {"entry",        "args",   "global",       "local",
                                         "local_memory", "offset", "round_global", "options",
                                         "when",         "source"};
    const Document *document = reader->document;
    if (program->stages.count == MOST_STAGES)
        return document_fail(document, item, "more than %d stages", MOST_STAGES);
    vector_push(&program->kernel->stages, (Stage){.prepares = prepares});
    vector_push(&program->stages, (ProblemStage){document_place(document, item)});
    Stage *stage = vector_last(&program->kernel->stages);
    stage->exact_global = cJSON_IsFalse(json_get(item, "round_global"));
    return document_check_fields(document, item,
                                 &(Names){"field", fields, COUNT_OF(fields) - !has_source}) &&
           document_expect(document, json_get(item, "round_global"), cJSON_True) &&
           manifest_read_launch(&reader->manifest, item, stage) &&
           read_options(reader, json_get(item, "options"), vector_last(&program->stages)) &&
           reader_arguments(reader, json_get(item, "args"), vector_last(&program->stages));
}

// All stages are one program, so the later definition would hold for both.
static bool check_definitions(ProblemReader *reader, const cJSON *list)
{
    SCOPED_STRINGS Strings earlier = {0};
    json_each (stage, list) {
        SCOPED_STRINGS Strings words =
            strings_split(json_get(stage, "when") ? "" : json_string(stage, "options"), " ");
        size_t known = earlier.count;
        for (size_t i = 0; i < words.count; i++) {
            if (!text_starts_with(words.items[i], "-D"))
                continue;
            const char *definition =
                words.items[i][2] || i + 1 == words.count ? words.items[i] + 2 : words.items[++i];
            size_t length = strcspn(definition, "=");
            for (size_t j = 0; j < known; j++)
                if (strcspn(earlier.items[j], "=") == length &&
                    strncmp(earlier.items[j], definition, length) == 0 &&
                    strcmp(earlier.items[j], definition) != 0)
                    return document_fail(reader->document, json_get(stage, "options"),
                                         "an earlier stage has -D%s, and all stages are built as "
                                         "one program; pass it as an argument",
                                         earlier.items[j]);
            strings_add(&earlier, definition);
        }
    }
    return true;
}

bool reader_stage_list(ProblemReader *reader, ProblemProgram *program, const cJSON *list,
                       bool prepares)
{
    if (!document_expect(reader->document, list, cJSON_Array))
        return false;
    json_each (item, list)
        if (!reader_stage(reader, program, item, prepares, false))
            return false;
    if (!prepares && !list->child)
        return document_fail(reader->document, list, "expected at least one stage");
    return check_definitions(reader, list);
}

bool reader_stages(ProblemReader *reader, ProblemProgram *program, const cJSON *owner)
{
    return document_require(reader->document, owner, "stages", cJSON_Array) &&
           reader_stage_list(reader, program, json_get(owner, "prepare"), true) &&
           reader_stage_list(reader, program, json_get(owner, "stages"), false);
}
