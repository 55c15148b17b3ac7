#include "catalog/source/code_hash.h"

#include "base/hash.h"
#include "catalog/source/directive.h"
#include "layer/kind.h"

// The kinds that get to the current branch of an #if, and those that are left for its later ones.
typedef struct {
    uint32_t inside, left;
} KindBranch;

typedef VECTOR(KindBranch) KindBranches;

// The kinds that meet the condition, or 0 if it tests anything else.
static uint32_t kinds_meeting(const char *condition)
{
    static const char test[] = " KIND == KIND_";
    uint32_t kinds = 0;
    while (text_starts_with(condition, test)) {
        condition += strlen(test);
        SCOPED char *name = xstrndup(condition, directive_name_length(condition));
        int kind = names_find(&kind_names, name);
        if (kind < 0)
            return 0;
        kinds |= UINT32_C(1) << kind;
        condition += strlen(name);
        if (!text_starts_with(condition, " ||")) {
            condition += strspn(condition, " ");
            return *condition == '\n' || text_starts_with(condition, "//") ? kinds : 0;
        }
        condition += strlen(" ||");
    }
    return 0;
}

// `word` follows a #. Returns whether any of the kinds gets to this directive.
static bool follow_branches(KindBranches *branches, const char *word)
{
    uint32_t reaching = vector_last(branches)->inside;
    bool opens = text_starts_with(word, "if"), ends = text_starts_with(word, "endif");
    if (opens)
        vector_push(branches, (KindBranch){.left = reaching});
    else if (branches->count == 1 || !(ends || text_starts_with(word, "el")))
        return reaching;
    KindBranch *branch = vector_last(branches);
    uint32_t meeting = kinds_meeting(word + directive_name_length(word));
    branch->inside = meeting ? branch->left & meeting : branch->left;
    branch->left &= ~meeting;
    reaching = branch[-1].inside;
    branches->count -= ends;
    return reaching;
}

// Past a comment, white space or a line's continuation, or `at` if there is none.
static const char *skip_gap(const char *at)
{
    if (at[0] == '/' && at[1] == '/')
        return at + strcspn(at, "\n");
    const char *end = at[0] == '/' && at[1] == '*' ? strstr(at + 2, "*/") : NULL;
    if (end)
        return end + 2;
    return at[0] == '\\' && at[1] == '\n' ? at + 2 : at + (*at == ' ' || *at == '\t');
}

// Whether the characters could run together into one name or operator.
static bool may_join(char left, char right)
{
    static const char signs[] = "+-*/%<>=!&|^.";
    return directive_name_length((char[]){left, right, '\0'}) == 2 ||
           (strchr(signs, left) && strchr(signs, right));
}

uint64_t code_hash(const char *source, uint32_t kinds)
{
    KindBranches branches = {0};
    vector_push(&branches, (KindBranch){kinds});
    uint64_t hash = HASH_START;
    bool counts = true, starts_line = true, in_directive = false, after_gap = false;
    char last = '\n';
    for (const char *at = source, *end; *at; at = end) {
        if ((end = skip_gap(at)) > at) {
            after_gap = true;
        } else if (*at == '\n') {
            end = at + 1;
            if (in_directive && counts)
                hash = hash_string(hash, "\n"), last = '\n';
            counts = vector_last(&branches)->inside;
            starts_line = after_gap = true, in_directive = false;
        } else if (starts_line && *at == '#' && text_starts_with(at, "#line ")) {
            end = at + strcspn(at, "\n");
        } else {
            bool opens_directive = starts_line && *at == '#';
            if (opens_directive)
                counts = follow_branches(&branches, at + 1 + strspn(at + 1, " \t"));
            end = *at == '"' || *at == '\'' ? directive_skip_literal(at)
                                            : at + 1 + strcspn(at + 1, " \t\n/\\\"'");
            // In a directive any gap may matter, as after a macro's name.
            bool parts = in_directive || may_join(last, *at);
            if (counts) {
                hash = hash_string(hash, after_gap && parts ? " " : "");
                hash = hash_bytes(hash, at, (size_t)(end - at));
                last = end[-1];
            }
            in_directive |= opens_directive;
            starts_line = after_gap = false;
        }
    }
    vector_free(&branches);
    return hash;
}
