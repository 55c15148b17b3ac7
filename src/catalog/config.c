#include "catalog/config.h"

#include <inttypes.h>
#include <string.h>

int64_t config_count(const Kernel *kernel)
{
    int64_t count = 1;
    vector_each (tunable, &kernel->tunables)
        count *= (int64_t)tunable->values.count;
    return count;
}

Config config_at(const Kernel *kernel, int64_t index)
{
    Config config = {0};
    for (size_t i = kernel->tunables.count; i-- > 0;) {
        int64_t count = (int64_t)kernel->tunables.items[i].values.count;
        config.choice[i] = (uint16_t)(index % count);
        index /= count;
    }
    return config;
}

int64_t config_index(const Kernel *kernel, const Config *config)
{
    int64_t index = 0;
    for (size_t i = 0; i < kernel->tunables.count; i++)
        index = index * (int64_t)kernel->tunables.items[i].values.count + config->choice[i];
    return index;
}

int64_t config_value(const Kernel *kernel, const Config *config, size_t tunable)
{
    return kernel->tunables.items[tunable].values.items[config->choice[tunable]];
}

ExpressionOperand config_operand(const Kernel *kernel, const Config *config, size_t tunable)
{
    const Tunable *which = &kernel->tunables.items[tunable];
    return which->operands.count
               ? which->operands.items[config->choice[tunable]]
               : (ExpressionOperand){.integer = config_value(kernel, config, tunable)};
}

void tunable_append_value(const Tunable *tunable, size_t choice, Text *text)
{
    if (tunable->spellings.count)
        text_append(text, tunable->spellings.items[choice]);
    else
        text_printf(text, "%" PRId64, tunable->values.items[choice]);
}

int tunable_find_value(const Tunable *tunable, const char *text)
{
    for (size_t i = 0; i < tunable->spellings.count; i++)
        if (strcmp(tunable->spellings.items[i], text) == 0)
            return (int)i;
    char *end;
    const ExpressionOperand *operands = tunable->operands.items;
    double number = operands ? strtod(text, &end) : (double)strtoll(text, &end, 10);
    for (size_t i = 0; i < tunable->values.count && *text && !*end; i++)
        if (operands ? operands[i].type != OPERAND_WORD && operand_real(operands[i]) == number
                     : (double)tunable->values.items[i] == number)
            return (int)i;
    return -1;
}

static void append_choice(const Tunable *tunable, size_t choice, Text *text)
{
    if (tunable->labels.count)
        text_append(text, tunable->labels.items[choice]);
    else
        tunable_append_value(tunable, choice, text);
}

char *config_format(const Kernel *kernel, const Config *config)
{
    Text text = {0};
    for (size_t i = 0; i < kernel->tunables.count; i++) {
        text_separate(&text, ",");
        text_printf(&text, "%s=", kernel->tunables.items[i].name);
        append_choice(&kernel->tunables.items[i], config->choice[i], &text);
    }
    return text_take(&text);
}

static Names tunable_names(const Kernel *kernel)
{
    Names names = names_from_strings("tunable", &kernel->local_names);
    names.count = kernel->tunables.count;
    return names;
}

char *config_describe(const Kernel *kernel, const Config *config)
{
    if (!kernel->index_meaning)
        return config_format(kernel, config);
    Text text = {0};
    Names names = tunable_names(kernel);
    SCOPED_STRINGS Strings parts = strings_split(kernel->index_meaning, "{}");
    for (size_t i = 0; i < parts.count; i++) {
        int tunable = i % 2 ? names_find(&names, parts.items[i]) : -1;
        if (tunable >= 0)
            append_choice(&kernel->tunables.items[tunable], config->choice[tunable], &text);
        else
            text_append(&text, parts.items[i]);
    }
    size_t index = (size_t)config_index(kernel, config);
    if (index < kernel->index_remarks.count && *kernel->index_remarks.items[index])
        text_printf(&text, ", %s", kernel->index_remarks.items[index]);
    return text_take(&text);
}

// A label may look like a number, so a stored value must never be taken for one.
static bool assign(const Kernel *kernel, const char *name, const char *value, bool may_be_label,
                   Config *config, Error *error)
{
    Names names = tunable_names(kernel);
    if (!names.count)
        return error_set(error, ERROR_INPUT, "%s has no tunables, so no '%s'%s%s", kernel->name,
                         name, kernel->index_meaning ? ": " : "",
                         kernel->index_meaning ? kernel->index_meaning : "");
    int position = names_require(&names, name, error);
    if (position < 0)
        return error_prefix(error, "%s", kernel->name);
    const Tunable *tunable = &kernel->tunables.items[position];
    Names labels = names_from_strings("label", &tunable->labels);
    int choice = may_be_label ? names_find(&labels, value) : -1;
    choice = choice < 0 ? tunable_find_value(tunable, value) : choice;
    if (choice >= 0) {
        config->choice[position] = (uint16_t)choice;
        return true;
    }
    SCOPED Text valid = {0};
    for (size_t i = 0; i < tunable->values.count; i++) {
        text_separate(&valid, ", ");
        append_choice(tunable, i, &valid);
    }
    return error_set(error, ERROR_INPUT, "%s: %s can't be '%s' (valid: %s)", kernel->name,
                     tunable->name, value, valid.data);
}

bool config_apply(const Kernel *kernel, const char *assignments, Config *config, Error *error)
{
    SCOPED_STRINGS Strings parts = strings_split(assignments, ",");
    for (size_t i = 0; i < parts.count && *assignments; i++) {
        char *name = parts.items[i], *value = strchr(name, '=');
        if (!value)
            return error_set(error, ERROR_INPUT, "expected NAME=VALUE, but found '%s'", name);
        *value++ = '\0';
        if (!assign(kernel, text_trim(name), text_trim(value), true, config, error))
            return false;
    }
    return true;
}

cJSON *config_to_json(const Kernel *kernel, const Config *config)
{
    cJSON *object = cJSON_CreateObject();
    for (size_t i = 0; i < kernel->tunables.count; i++) {
        const char *name = kernel->tunables.items[i].name;
        ExpressionOperand value = config_operand(kernel, config, i);
        if (value.type == OPERAND_WORD)
            json_add_string(object, name, value.word);
        else
            cJSON_AddNumberToObject(object, name, operand_real(value));
    }
    return object;
}

bool config_apply_json(const Kernel *kernel, const cJSON *object, Config *config, Error *error)
{
    if (!cJSON_IsObject(object))
        return error_set(error, ERROR_INPUT, "the configuration is not a JSON object");
    json_each (member, object) {
        SCOPED char *value = kernel->is_problem && cJSON_IsString(member)
                                 ? xstrdup(member->valuestring)
                                 : cJSON_PrintUnformatted(member);
        if (!assign(kernel, member->string, value, false, config, error))
            return false;
    }
    return true;
}
