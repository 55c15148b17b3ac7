#include "openvino/error_message.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// A line may be wrapped anywhere, so phrases are looked for in the text without its white space.
// The first leaves out "Could not", "Couldn't" and "Cannot".
static const char *const phrases[] = {
    [OV_NO_KERNEL] = "findasuitablekernelfor", [OV_NO_LAYOUT] = "Nolayoutformatavailablefor"};
#define KEY_PHRASE "paramsrawstring:"
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

enum { LONGEST_NAME = 1024, CONTEXT_BYTES = 2048 };

typedef struct {
    Text text;
    Text gaps; // for each byte, what was dropped before it: '\n', ' ', or '.' for nothing
} Compact;

static Compact compact(const char *text)
{
    Compact result = {0};
    char gap = '\n';
    for (const char *at = text; *at; at++) {
        // Python's repr and JSON logs spell a line break so.
        bool escaped = *at == '\\' && (at[1] == 'n' || at[1] == 'r');
        if (escaped || *at == '\n' || *at == '\r') {
            at += escaped;
            gap = '\n';
        } else if (text_starts_with(at, "\033[")) {
            at += 1 + strspn(at + 2, "0123456789;");
            at += at[1] != '\0';
        } else if (text_starts_with(at, "\u00a0") || isspace((unsigned char)*at) ||
                   (gap == '\n' && *at == '>')) {
            at += *at == '\xc2';
            gap = gap == '\n' ? gap : ' ';
        } else {
            text_append_bytes(&result.text, at, 1);
            text_append_bytes(&result.gaps, &gap, 1);
            gap = '.';
        }
    }
    return result;
}

static void compact_free(Compact *source)
{
    text_free(&source->text);
    text_free(&source->gaps);
}

static char gap_before(const Compact *source, const char *at)
{
    return *at ? source->gaps.data[at - source->text.data] : '\n';
}

static const char *find_phrase(const char *text, OvFailure *failure)
{
    const char *kernel = strstr(text, phrases[OV_NO_KERNEL]);
    const char *layout = strstr(text, phrases[OV_NO_LAYOUT]);
    *failure = kernel && (!layout || kernel < layout) ? OV_NO_KERNEL : OV_NO_LAYOUT;
    const char *first = *failure == OV_NO_KERNEL ? kernel : layout;
    return first ? first + strlen(phrases[*failure]) : NULL;
}

bool openvino_message_found(const char *text)
{
    Compact source = compact(text);
    bool found = find_phrase(text_view(&source.text), &(OvFailure){0});
    compact_free(&source);
    return found;
}

// With its spaces, but joined where it was wrapped.
static char *restore(const Compact *source, const char *start, const char *end)
{
    Text text = {0};
    for (const char *at = start; at < end; at++)
        text_printf(&text, "%s%c", at > start && gap_before(source, at) == ' ' ? " " : "", *at);
    return text_take(&text);
}

// The word after the last `label` between `start` and `end`, up to any of `stops`; or NULL.
static char *word_after(const Compact *source, const char *start, const char *end,
                        const char *label, const char *stop)
{
    const char *word = NULL;
    for (const char *at = start; (at = memmem(at, (size_t)(end - at), label, strlen(label)));)
        word = at += strlen(label);
    size_t length = word ? strspn(word, WORD_CHARACTERS) : 0;
    const char *next = word && stop ? memmem(word, length, stop, strlen(stop)) : NULL;
    // Without a sure end, white space is one.
    for (size_t i = 1; !next && i < length && !strchr(",)[", word[length]); i++)
        next = gap_before(source, word + i) != '.' ? word + i : NULL;
    return length ? xstrndup(word, next ? (size_t)(next - word) : length) : NULL;
}

// The lines before the message name the kind. Without them, a node's name starts with that of its
// operation.
static void read_kind(const Compact *source, const char *phrase, OvErrorMessage *message)
{
    const char *start =
        phrase - source->text.data > CONTEXT_BYTES ? phrase - CONTEXT_BYTES : source->text.data;
    const char *today = strstr(start, "Failedtoselectimplementationfor");
    const char *details = today && today < phrase ? strstr(today, "original_type:") : NULL;
    if (details && details < phrase) {
        message->primitive = word_after(source, today, details, "type:", "original_");
        message->operation = word_after(source, details, phrase, "original_type:", "Check");
    } else {
        message->primitive = word_after(source, start, phrase, "node(type=", NULL);
        message->operation = word_after(source, start, phrase, "Originaltype:", NULL);
    }
    size_t prefix = strspn(message->node, WORD_CHARACTERS);
    if (!message->primitive)
        message->primitive = xstrndup(message->node, message->node[prefix] == ':' ? prefix : 0);
    if (!message->operation)
        message->operation = xstrdup("");
}

// After a number that is at the end of a line, more digits are the next line's own, unless the key
// goes on after them or the line has nothing else.
static bool take_number(const Compact *source, const char **at, const char *prefix, int64_t *number)
{
    const char *digit = text_starts_with(*at, prefix) ? *at + strlen(prefix) : "";
    size_t count = strspn(digit, "0123456789");
    bool goes_on = digit[count] == '_' || digit[count] == ';' || !digit[count];
    if (!count)
        return false;
    *number = 0;
    for (size_t i = 0; i < count && (!i || goes_on || gap_before(source, digit) == '.'); i++)
        *number = *number < INT64_MAX / 100 ? *number * 10 + (*digit++ - '0') : (digit++, *number);
    *at = digit;
    return true;
}

// TYPE_LAYOUT, then _v<size>_p<before>_<after> for each dimension.
static bool take_tensor(const Compact *source, const char **position, OvTensor *tensor)
{
    *tensor = (OvTensor){0};
    const char *at = *position;
    int length = 0;
    // The plugin has no name for some types.
    if (sscanf(at, "%7[A-Z0-9]%n", tensor->type, &length) < 0 || at[length] != '_')
        return false;
    at += length + 1;
    size_t layout = strspn(at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_x");
    if (layout < 2 || layout > sizeof tensor->layout)
        return false;
    memcpy(tensor->layout, at, layout - 1);
    at += layout - 1;
    for (int i = 0; i < OV_MOST_RANK && text_starts_with(at, "_v"); tensor->rank = ++i)
        if (!take_number(source, &at, "_v", &tensor->size[i]) ||
            !take_number(source, &at, "_p", &tensor->before[i]) ||
            !take_number(source, &at, "_", &tensor->after[i]))
            return false;
    *position = at;
    return tensor->rank > 0;
}

// A convolution's: a zero point's name, or numbers with _ between.
static bool take_parameter(const Compact *source, const char **at)
{
    for (size_t i = 0; i < zero_point_names.count; i++) {
        if (text_starts_with(*at, zero_point_names.names[i])) {
            *at += strlen(zero_point_names.names[i]);
            return true;
        }
    }
    const char *start = *at;
    while (take_number(source, at, *at == start ? "" : "_", &(int64_t){0}))
        continue;
    return *at != start;
}

static bool read_key(const Compact *source, const char *key, OvErrorMessage *message, Error *error)
{
    const char *end = key;
    for (const char *at = key; at == key || *at++ == ';'; end = at) {
        OvTensor tensor;
        bool is_tensor = !isdigit((unsigned char)*at) && !islower((unsigned char)*at);
        if (is_tensor ? !take_tensor(source, &at, &tensor) : !take_parameter(source, &at)) {
            if (is_tensor && strchr(at, '_') && gap_before(source, at) == '.')
                return error_set(error, ERROR_INPUT, "the message's key breaks off at '%.60s'", at);
            break;
        }
        if (is_tensor)
            vector_push(&message->tensors, tensor);
        if (message->tensors.count > OV_MOST_MESSAGE_TENSORS)
            return error_set(error, ERROR_INPUT, "the message has more than %d tensors",
                             OV_MOST_MESSAGE_TENSORS);
    }
    message->key = xstrndup(key, (size_t)(end - key));
    return message->tensors.count ||
           error_set(error, ERROR_INPUT, "no tensor follows the message's \"params raw string:\"");
}

// "shape=[1,8,8,8]" and the like, outermost first. An open size is 0.
static int read_list(const char *details, const char *label, int64_t values[OV_MOST_RANK])
{
    const char *at = memmem(details, strnlen(details, CONTEXT_BYTES), label, strlen(label));
    int count = 0;
    for (at = at ? at + strlen(label) : ""; *at && *at != ']' && count < OV_MOST_RANK;) {
        size_t length = strcspn(at, ",]");
        bool is_number = length < 16 && strspn(at, "0123456789") == length;
        values[count++] = is_number ? strtoll(at, NULL, 10) : 0;
        at += length + (at[length] == ',');
    }
    return count;
}

static void copy_upper(char *to, size_t size, const char *word)
{
    for (size_t i = 0; i + 1 < size && word[i]; i++)
        to[i] = (char)toupper((unsigned char)word[i]);
}

// "(format: bfyx, data_type: i32) { ... shape=[1,8,8,8]; pad_l=[...]; pad_u=[...]"
static bool read_layout(const char *details, OvErrorMessage *message, Error *error)
{
    char format[40], type[8];
    if (!details ||
        sscanf(details, "(format:%39[a-z0-9_],data_type:%7[a-z0-9])", format, type) != 2)
        return error_set(error, ERROR_INPUT, "the message ends before its format and data type");
    OvTensor tensor = {0};
    copy_upper(tensor.layout, sizeof tensor.layout, format);
    const char *prefix = *type == 'i' ? "INT" : *type == 'u' ? "UINT" : NULL;
    if (prefix)
        snprintf(tensor.type, sizeof tensor.type, "%s%.3s", prefix, type + 1);
    else
        copy_upper(tensor.type, sizeof tensor.type, type);
    int64_t lists[3][OV_MOST_RANK] = {0};
    tensor.rank = read_list(details, "shape=[", lists[0]);
    read_list(details, "pad_l=[", lists[1]);
    read_list(details, "pad_u=[", lists[2]);
    for (int i = 0; i < tensor.rank; i++) {
        int place = openvino_tensor_place(&tensor, i);
        tensor.size[place] = lists[0][i];
        tensor.before[place] = lists[1][i];
        tensor.after[place] = lists[2][i];
    }
    vector_push(&message->tensors, tensor);
    return true;
}

static bool read_message(const Compact *source, OvErrorMessage *message, Error *error)
{
    const char *node = find_phrase(text_view(&source->text), &message->failure);
    if (!node)
        return error_set(error, ERROR_INPUT,
                         "it has no \"Could not find a suitable kernel\" or \"No layout format "
                         "available\" message of OpenVINO's");
    bool has_key = message->failure == OV_NO_KERNEL;
    const char *label = has_key ? KEY_PHRASE : ",impl_type:";
    const char *end = memmem(node, strnlen(node, LONGEST_NAME), label, strlen(label));
    if (!end)
        return error_set(error, ERROR_INPUT, "the message ends before its \"%s\"; give all of it",
                         has_key ? "params raw string:" : "impl_type:");
    message->node = restore(source, node, end);
    read_kind(source, node, message);
    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        for (const char *at = end; (at = strstr(at, phrases[i])); at++)
            message->others++;
    return has_key ? read_key(source, end + strlen(label), message, error)
                   : read_layout(strstr(end, "(format:"), message, error);
}

bool openvino_message_parse(const char *text, OvErrorMessage *message, Error *error)
{
    *message = (OvErrorMessage){0};
    Compact source = compact(text);
    bool ok = read_message(&source, message, error);
    compact_free(&source);
    return ok;
}

void openvino_message_free(OvErrorMessage *message)
{
    free(message->node);
    free(message->primitive);
    free(message->operation);
    free(message->key);
    vector_free(&message->tensors);
}
