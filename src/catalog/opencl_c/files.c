// What the preprocessor reads: the source, its build options and its includes.
#include "catalog/opencl_c/preprocessor.h"

#include "base/file.h"
#include "catalog/source/build_options.h"
#include "catalog/source/directive.h"

#include <string.h>

enum { LARGEST_SOURCE_MIB = 64, MOST_SOURCE_FILES = 1024 };

static void open_file(Preprocessor *preprocessor, size_t file)
{
    vector_push(&preprocessor->open_files, (FileCursor){file, 0, preprocessor->conditionals.count});
}

void preprocessor_open_text(Preprocessor *preprocessor, const char *path, const char *text)
{
    size_t file = preprocessor->files.count, length = strlen(text);
    SourceTokens tokens = {0};
    preprocessor->bytes += length;
    if (length > LARGEST_SOURCE_MIB * MEBIBYTE)
        preprocessor_doubt(preprocessor, NULL, "%s is larger than %d MiB", path,
                           LARGEST_SOURCE_MIB);
    else if (preprocessor_spend(preprocessor, length / 4) &&
             !tokens_read(&preprocessor->symbols, text_skip_bom(text), (uint16_t)file, &tokens))
        preprocessor_doubt(preprocessor, NULL, "a comment in %s has no end", path);
    vector_push(&preprocessor->files, (TokenFile){xstrdup(path), tokens});
    open_file(preprocessor, file);
}

static char *path_in(const char *folder, const char *name)
{
    return *name == '/' || !folder ? xstrdup(name) : xasprintf("%s/%s", folder, name);
}

// Whether it is sure to leave the text and the language as they are.
static bool is_plain_option(const char *option)
{
    static const char *const starts[] = {"-cl-",   "-w",          "-W",     "-g",
                                         "-O",     "-nv-",        "-ze-",   "-igc_opts",
                                         "-qcom-", "-save-temps", "-fbin-", "-fno-bin-"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(option, starts[i]))
            return !strstr(option, "++") && !strchr(option, ',');
    return false;
}

void preprocessor_open_options(Preprocessor *preprocessor, const char *options)
{
    SCOPED_STRINGS Strings words = build_options_split(options);
    SCOPED Text text = {0};
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (word[0] != '-' || !word[1] || !strchr("DUI", word[1])) {
            if (*word && !is_plain_option(word))
                preprocessor_doubt(preprocessor, NULL, "it is built with the unknown option %.60s",
                                   word);
            continue;
        }
        const char *value = word[2] || i + 1 == words.count ? word + 2 : words.items[++i];
        int name = (int)strcspn(value, "=");
        // The comment keeps a final backslash from joining the next line.
        if (word[1] == 'D')
            text_printf(&text, "#define %.*s %s //\n", name, value,
                        value[name] ? value + name + 1 : "1");
        else if (word[1] == 'U')
            text_printf(&text, "#undef %s //\n", value);
        else
            vector_push(&preprocessor->folders, path_in(preprocessor->folder, value));
    }
    preprocessor_open_text(preprocessor, "options", text_view(&text));
}

// The caller frees it.
static char *included_name(Preprocessor *preprocessor, const SourceToken *line, size_t count,
                           bool *quoted)
{
    SCOPED Text text = {0};
    SCOPED SourceTokens expanded = {0};
    SCOPED MacroChoices choices = {0};
    bool by_macro = count > 1 && line[1].type == TOKEN_NAME;
    if (by_macro)
        macros_expand_line(preprocessor, line + 1, count - 1, &choices, &expanded);
    tokens_append_text(by_macro ? expanded.items : line + 1, by_macro ? expanded.count : count - 1,
                       &text);
    if (choices.count || !text.length)
        return NULL;
    *quoted = *text.data != '<';
    // An option's value has lost its quotes.
    return strchr("<\"", *text.data) ? directive_file_name(text.data) : text_take(&text);
}

// Drivers search in different orders, so the name must lead to one file. The caller frees it.
static char *find_include(Preprocessor *preprocessor, const SourceToken *line, const char *name,
                          bool quoted)
{
    SCOPED char *beside = file_folder_of(preprocessor->files.items[line->file].path);
    char *found = path_in(beside, name);
    if (quoted && line->file > 0 && file_exists(found))
        return found;
    free(found);
    found = NULL;
    const Strings *folders = &preprocessor->folders;
    for (size_t i = 0; i <= folders->count; i++) {
        SCOPED char *path =
            path_in(i < folders->count ? folders->items[i] : preprocessor->folder, name);
        if (!file_exists(path) || (found && i < folders->count))
            continue;
        if (!found)
            found = xstrdup(path);
        else if (!file_is_same(found, path))
            preprocessor_doubt(preprocessor, line, "a driver may take %s or %s", found, path);
    }
    if (!found)
        preprocessor_doubt(preprocessor, line, "the included file %.200s isn't found", name);
    return found;
}

void preprocessor_include(Preprocessor *preprocessor, const SourceToken *line, size_t count)
{
    bool quoted = false;
    SCOPED char *name = included_name(preprocessor, line, count, &quoted);
    if (!name) {
        preprocessor_doubt(preprocessor, line, "an #include names no certain file");
        return;
    }
    // Looking for a file takes as long as reading many tokens.
    if (!preprocessor_spend(preprocessor,
                            256 + 16 * (preprocessor->files.count + preprocessor->folders.count)))
        return;
    SCOPED char *path = find_include(preprocessor, line, name, quoted);
    if (!path)
        return;
    if (preprocessor->open_files.count > DEEPEST_SOURCE_NESTING ||
        preprocessor->includes.count == MOST_SOURCE_FILES) {
        preprocessor_doubt(preprocessor, line,
                           "includes nest deeper than %d levels, or are more than %d files",
                           DEEPEST_SOURCE_NESTING, MOST_SOURCE_FILES);
        preprocessor->stopped = true;
        return;
    }
    // The source and the options come first.
    for (size_t i = 2; i < preprocessor->files.count; i++) {
        const TokenFile *file = &preprocessor->files.items[i];
        if (file->once && file_is_same(file->path, path))
            return;
        if (strcmp(file->path, path) == 0) {
            open_file(preprocessor, i);
            return;
        }
    }
    Error error;
    SCOPED Text content = {0};
    if (file_is_stream(path))
        preprocessor_doubt(preprocessor, line, "%s is no regular file", path);
    else if (!file_read(path, LARGEST_SOURCE_MIB * MEBIBYTE, &content, &error))
        preprocessor_doubt(preprocessor, line, "%s", error.message);
    else if (strlen(text_view(&content)) != content.length)
        preprocessor_doubt(preprocessor, line, "%s holds a NUL byte", path);
    strings_add(&preprocessor->includes, path);
    preprocessor_open_text(preprocessor, path, text_view(&content));
}
