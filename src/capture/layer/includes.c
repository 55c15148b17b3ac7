#include "capture/layer/includes.h"

#include "capture/layer/layer.h"

#include <ctype.h>
#include <limits.h>

enum { MOST_FOLDERS = 256, MOST_DEPTH = 64 };

typedef struct {
    FILE *out;
    const EmbeddedHeaders *headers;
    const char *folders[MOST_FOLDERS];
    size_t folder_count;
    const char *open[MOST_DEPTH]; // the texts of the files that are being expanded
    size_t depth;
    const char *refusal;
} IncludeExpansion;

// Ends the next word in place, without its quotes. NULL after the last.
static char *take_word(char **rest)
{
    char *word = *rest + strspn(*rest, BLANKS), *from = word, *to = word;
    if (!*word)
        return NULL;
    for (char quote = 0; *from && (quote || !isspace((unsigned char)*from)); from++) {
        if (quote ? *from == quote : *from == '"' || *from == '\'')
            quote = quote ? 0 : *from;
        else
            *to++ = *from;
    }
    *rest = from + (*from != 0);
    *to = '\0';
    return word;
}

static void read_options(IncludeExpansion *expansion, char *options)
{
    static const char *const unknown[] = {"-include", "--include",  "-imacros", "-isystem",
                                          "-iquote",  "-idirafter", "@"};
    for (const char *word; (word = take_word(&options));) {
        for (size_t i = 0; i < sizeof unknown / sizeof *unknown; i++)
            if (strncmp(word, unknown[i], strlen(unknown[i])) == 0)
                expansion->refusal = "its options bring in files in another way than by -I";
        const char *folder = strncmp(word, "-I", 2) != 0 ? NULL
                             : word[2]                   ? word + 2
                                                         : take_word(&options);
        if (folder && expansion->folder_count == MOST_FOLDERS)
            expansion->refusal = "it has too many -I options";
        else if (folder)
            expansion->folders[expansion->folder_count++] = folder;
    }
}

static char *read_in(const char *folder, const char *name, char path[PATH_MAX])
{
    size_t length;
    snprintf(path, PATH_MAX, "%s/%s", *name == '/' ? "" : folder, name);
    return files_read(path, MOST_SOURCE_BYTES, &length);
}

// `beside` is the folder of the including file, if that is searched.
static char *find_header(IncludeExpansion *expansion, const char *name, const char *beside,
                         char path[PATH_MAX])
{
    char *text = beside ? read_in(beside, name, path) : NULL, other_path[PATH_MAX];
    if (text)
        return text;
    *path = '\0';
    for (size_t i = 0; expansion->headers && i < expansion->headers->count; i++)
        if (strcmp(expansion->headers->names[i], name) == 0)
            return strdup(expansion->headers->sources[i]);
    for (size_t i = 0; !text && i < expansion->folder_count; i++)
        text = read_in(expansion->folders[i], name, path);
    // Drivers differ in whether the current folder comes first or last.
    char *here = read_in(".", name, text ? other_path : path);
    if (!text)
        return here;
    if (here && strcmp(here, text) != 0)
        expansion->refusal = "it includes a file that both the current folder and a -I folder have";
    free(here);
    return text;
}

static void expand(IncludeExpansion *expansion, const char *text, const char *folder);

// Returns whether it was found.
static bool include(IncludeExpansion *expansion, const char *name, const char *beside)
{
    char path[PATH_MAX], *text = find_header(expansion, name, beside, path);
    // Within itself, a file with a guard is empty. One without a guard keeps its #include.
    size_t times = 0;
    for (size_t i = 0; text && i < expansion->depth; i++)
        times += strcmp(expansion->open[i], text) == 0;
    bool found = text && times < 2 && expansion->depth < MOST_DEPTH;
    if (found) {
        char *slash = strrchr(path, '/');
        if (slash)
            *slash = '\0';
        expansion->open[expansion->depth++] = text;
        bool may_be_once = strstr(text, "once");
        if (may_be_once)
            fprintf(expansion->out, "#ifndef ONCE_%016" PRIx64 "\n", hash_string(HASH_START, text));
        expand(expansion, text, slash ? path : NULL);
        fputs(may_be_once ? "\n#endif\n" : "\n", expansion->out);
        expansion->depth--;
    }
    free(text);
    return found;
}

// After the word and the blanks around it, or NULL if it isn't next.
static const char *skip_word(const char *at, const char *word)
{
    at += strspn(at, " \t");
    return strncmp(at, word, strlen(word)) == 0
               ? at + strlen(word) + strspn(at + strlen(word), " \t")
               : NULL;
}

// `at` is after a #. Returns where the text goes on, or NULL if the directive stays as it is.
static const char *replace_directive(IncludeExpansion *expansion, const char *at,
                                     const char *folder)
{
    const char *rest = skip_word(at, "pragma");
    if (rest && expansion->depth && (rest = skip_word(rest, "once"))) {
        fprintf(expansion->out, "#define ONCE_%016" PRIx64 " ",
                hash_string(HASH_START, expansion->open[expansion->depth - 1]));
        return rest;
    }
    rest = skip_word(at, "include");
    if (!rest || (*rest != '"' && *rest != '<'))
        return NULL;
    size_t length = strcspn(rest + 1, *rest == '"' ? "\"\n" : ">\n");
    char *name = rest[1 + length] && rest[1 + length] != '\n' ? strndup(rest + 1, length) : NULL;
    bool found = name && include(expansion, name, *rest == '"' ? folder : NULL);
    free(name);
    return found ? rest + length + 2 : NULL;
}

// A backslash takes what follows with it, a line break too.
static const char *skip_character(const char *at)
{
    return at + (at[0] != '\\' || !at[1] ? 1 : at[1] == '\r' && at[2] == '\n' ? 3 : 2);
}

// The end of the comment, literal or single character at `at`.
static const char *skip_token(const char *at)
{
    if (at[0] == '/' && at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        return end ? end + 2 : at + strlen(at);
    }
    char quote = *at == '"' || *at == '\'' ? *at : '\0';
    if (!quote && (at[0] != '/' || at[1] != '/'))
        return skip_character(at);
    for (at++; *at && *at != '\n' && *at != quote;)
        at = skip_character(at);
    return at + (quote && *at == quote);
}

static void expand(IncludeExpansion *expansion, const char *text, const char *folder)
{
    const char *at = text + (strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0), *copied = at;
    for (bool starts_line = true; *at && !expansion->refusal;) {
        const char *end = NULL;
        if (starts_line && *at == '#') {
            fwrite(copied, 1, (size_t)(at - copied), expansion->out);
            end = replace_directive(expansion, at + 1, folder);
            copied = end ? end : at;
        }
        starts_line =
            *at == '\n' ||
            (starts_line && (isspace((unsigned char)*at) || (at[0] == '/' && at[1] == '*')));
        at = end ? end : skip_token(at);
    }
    fputs(copied, expansion->out);
    if (ftell(expansion->out) > MOST_SOURCE_BYTES)
        expansion->refusal = "its source, with what it includes, is larger than 16 MiB";
}

char *includes_expand(const char *source, const char *options, const EmbeddedHeaders *headers,
                      const char **refusal)
{
    char *text = NULL, *words = strdup(options);
    size_t length;
    IncludeExpansion expansion = {open_memstream(&text, &length), headers};
    if (expansion.out && words) {
        read_options(&expansion, words);
        expand(&expansion, source, NULL);
    }
    bool failed = !expansion.out || !words || ferror(expansion.out);
    if ((expansion.out && fclose(expansion.out) != 0) || failed)
        expansion.refusal = NO_MEMORY;
    free(words);
    *refusal = expansion.refusal;
    if (!*refusal)
        return text;
    free(text);
    return NULL;
}
