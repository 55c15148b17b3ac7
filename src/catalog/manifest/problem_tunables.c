// The values and defaults of a problem's tunables, which may be reals or words.
#include "catalog/manifest/manifest.h"

#include "catalog/config.h"

#include <math.h>
#include <string.h>

enum { LONGEST_WORD = 1024 };

// cJSON reads 2.0 as 2, but the source must still get a real: 1 / 2 is not 1 / 2.0.
static bool lists_reals(const Document *document, const cJSON *list)
{
    bool only_numbers = true, has_fraction = false;
    json_each (item, list) {
        only_numbers &= cJSON_IsNumber(item);
        has_fraction |= cJSON_IsNumber(item) && !json_is_integer(item);
    }
    const char *text = document_text_of(document, list);
    return has_fraction || (only_numbers && text[strcspn(text, ".]")] == '.');
}

// NULL for what is no value. The caller frees it.
static char *spelling_of(const cJSON *item, bool is_real)
{
    if (cJSON_IsString(item))
        return xstrdup(item->valuestring);
    if (cJSON_IsBool(item))
        return xasprintf("%d", cJSON_IsTrue(item));
    if (!cJSON_IsNumber(item) || !isfinite(item->valuedouble))
        return NULL;
    return json_is_integer(item) ? xasprintf("%.0f%s", item->valuedouble, is_real ? ".0" : "")
                                 : cJSON_PrintUnformatted(item);
}

static ExpressionOperand operand_of(const cJSON *item, bool is_real, const char *spelling)
{
    if (cJSON_IsString(item))
        return (ExpressionOperand){OPERAND_WORD, .word = spelling};
    return is_real && cJSON_IsNumber(item)
               ? (ExpressionOperand){OPERAND_REAL, .real = item->valuedouble}
               : (ExpressionOperand){.integer = strtoll(spelling, NULL, 10)};
}

// It becomes the rest of a #define's line.
static bool is_one_line(const char *word)
{
    return strlen(word) <= LONGEST_WORD && !strpbrk(word, "\n\r") && !text_ends_with(word, "\\");
}

bool manifest_read_operands(Manifest *manifest, const cJSON *list, Tunable *tunable)
{
    const Document *document = &manifest->document;
    bool is_real = lists_reals(document, list), only_integers = true;
    json_each (item, list) {
        SCOPED char *spelling = spelling_of(item, is_real);
        if (!spelling || !is_one_line(spelling))
            return document_fail(document, item,
                                 "expected a number, or a word of one line and up to %d bytes",
                                 LONGEST_WORD);
        if (strings_contain(&tunable->spellings, spelling))
            return document_fail(document, item, "the value is listed twice");
        strings_add(&tunable->spellings, spelling);
        ExpressionOperand operand = operand_of(item, is_real, *vector_last(&tunable->spellings));
        only_integers &= operand.type == OPERAND_INTEGER;
        vector_push(&tunable->operands, operand);
        vector_push(&tunable->values, operand.integer);
    }
    if (only_integers) {
        vector_free(&tunable->operands);
        strings_free(&tunable->spellings);
    }
    return true;
}

bool manifest_read_problem_default(Manifest *manifest, const cJSON *item, Tunable *tunable)
{
    if (!item)
        return true;
    SCOPED char *spelling = spelling_of(item, false);
    int choice = spelling ? tunable_find_value(tunable, spelling) : -1;
    if (choice >= 0) {
        tunable->default_choice = (uint16_t)choice;
        return true;
    }
    return cJSON_IsString(item) && !tunable->operands.count
               ? manifest_expression(manifest, item, &tunable->preferred)
               : document_fail(&manifest->document, item, "the default must be one of the values");
}
