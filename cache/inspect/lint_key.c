// Telling a malformed key from one that another release of OpenVINO may have written.
#include "cache/inspect/lint.h"

#include "layer/identity.h"

#include <pthread.h>
#include <regex.h>
#include <string.h>

static bool is_known_kind(const char *section)
{
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        if (strcmp(identity_kind(&(Layer){.kind = (LayerKind)kind}), section) == 0)
            return true;
    return false;
}

#define TENSORS "^((F32|F16|U?INT(4|8|16|32|64)|BINARY)_[A-Z0-9_]+(_v[0-9]+_p[0-9]+_[0-9]+)+;?)+"
#define WINDOW "([0-9]+_[0-9]+_[0-9]+;){4}[0-9]+"

// The forms of OpenVINO's keys, in any release.
// Those up to 2021 fused an eltwise into a convolution, with a key that has no groups.
typedef enum { FORM_FUSED, FORM_CONV, FORM_FC, FORM_COUNT } KeyForm;

static regex_t forms[FORM_COUNT];

static void compile_forms(void)
{
    static const char *const patterns[FORM_COUNT] = {
        TENSORS WINDOW "$", TENSORS "([a-z_]+;)*" WINDOW "(;[0-9]+)?(;[a-z_]+)*$", TENSORS "$"};
    for (size_t i = 0; i < FORM_COUNT; i++)
        if (regcomp(&forms[i], patterns[i], REG_EXTENDED | REG_NOSUB) != 0)
            abort();
}

static bool has_form(const CacheEntry *entry, const char *kind, KeyForm form)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_forms);
    return strcmp(entry->section->kind, kind) == 0 && strchr(entry->key, ';') &&
           regexec(&forms[form], entry->key, 0, NULL, 0) == 0;
}

// Other releases have types, layouts, kinds and shapes that tunescope lacks.
static bool may_be_openvinos(const CacheEntry *entry)
{
    return has_form(entry, "CONVOLUTION", FORM_CONV) ||
           has_form(entry, "FULLY_CONNECTED", FORM_FC) ||
           (!is_known_kind(entry->section->kind) && strstr(entry->key, "_v") &&
            strchr(entry->key, ';'));
}

void lint_key(const CacheEntry *entry, Findings *findings)
{
    Layer layer;
    Error error;
    if (section_is_of_problems(entry->section))
        return;
    if (!entry->section->kind) {
        if (!cache_parse_number(entry->key, NULL))
            findings_add(findings, LINT_MALFORMED_KEY, true, entry,
                         "the key is not a hash: an unsigned 64-bit number without leading zeros");
    } else if (!identity_parse_key(entry->section->kind, entry->key, &layer, &error) &&
               !has_form(entry, "FUSED_CONV_ELTWISE", FORM_FUSED)) {
        findings_add(findings, LINT_MALFORMED_KEY, !may_be_openvinos(entry), entry, "%s",
                     error.message);
    }
}
