// What a size is known by in journals and caches. Its winner must outlast a tool that sorts the
// file's members, so their order counts for nothing in the key and the fingerprint.
#include "problem/read/reader.h"

#include "base/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static char *spell(const ProblemSize *size, bool is_key, bool with_name)
{
    SCOPED_STRINGS Strings parts = {0};
    strings_add(&parts, size->problem->name);
    for (size_t i = 0; i < size->variables.count; i++) {
        const char *name = size->problem->variables.items[i];
        ExpressionOperand value = size->variables.items[i];
        if (value.type == OPERAND_INTEGER)
            strings_printf(&parts, "%s=%" PRId64, name, value.integer);
        else
            strings_printf(&parts, "%s=%.15g", name, value.real);
    }
    if (is_key)
        strings_sort(&(Strings){parts.items + 1, parts.count - 1});
    if (with_name)
        strings_add(&parts, size->name);
    return strings_join(&parts, 0, is_key ? ";" : " ");
}

// Sizes with the same variables may still have different data, and their names tell them apart.
void reader_name_size(ProblemSize *size)
{
    SCOPED char *plain = spell(size, false, false);
    bool taken = false;
    vector_each (other, &size->problem->sizes)
        taken |= text_equal(other->spec, plain);
    size->spec = spell(size, false, taken);
    size->key = spell(size, true, taken);
}

static uint64_t hash_number(uint64_t hash, uint64_t number)
{
    return hash_bytes(hash, &number, sizeof number);
}

static uint64_t hash_json(const cJSON *item)
{
    SCOPED char *text = item && !item->child ? cJSON_PrintUnformatted(item) : NULL;
    uint64_t hash = hash_string(HASH_START, text ? text : "");
    json_each (child, item) {
        if (child->string)
            hash += hash_number(hash_string(HASH_START, child->string), hash_json(child));
        else
            hash = hash_number(hash, hash_json(child));
    }
    return hash;
}

// Not which values it has, so that trials outlast a longer list.
static uint64_t hash_tunable(const Tunable *tunable, bool with_default)
{
    SCOPED Text text = {0};
    bool is_real = tunable->operands.count && tunable->operands.items->type == OPERAND_REAL;
    text_printf(&text, "%s %d %d ", tunable->name, tunable->no_macro, is_real);
    for (size_t i = 0; i < tunable->options.count; i++) {
        tunable_append_value(tunable, i, &text);
        text_printf(&text, ":%s;", tunable->options.items[i]);
    }
    if (with_default && tunable->preferred)
        text_append(&text, expression_text(tunable->preferred));
    else if (with_default)
        tunable_append_value(tunable, tunable->default_choice, &text);
    return hash_string(HASH_START, text.data);
}

void reader_take_fingerprint(const ProblemReader *reader, ProblemSize *size, uint64_t hash)
{
    static const char *const parts[] = {"options", "values", "prepare", "stages", "reference"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        hash = hash_number(hash, hash_json(json_get(reader->document->root, parts[i])));
    vector_each (tunable, &size->kernel.tunables)
        hash += hash_tunable(tunable, problem_verification(size) >= AGAINST_REFERENCE);
    snprintf(size->kernel.fingerprint, sizeof size->kernel.fingerprint, "%016" PRIx64,
             hash_string(hash, size->key + strlen(size->problem->name)));
}
