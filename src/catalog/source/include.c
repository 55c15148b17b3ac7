// Finds the file behind an #include, and puts it in place.
#include "catalog/source/assembly.h"

#include "base/embedded.h"
#include "base/file.h"
#include "catalog/source/directive.h"
#include "catalog/source/source.h"

#include <string.h>

enum { MOST_FILES = 64, MOST_EXPANSIONS = 4096, LONGEST_SOURCE_MIB = 576 };

static bool is_open_branch(const Assembly *assembly, int branch)
{
    vector_each (open, &assembly->branches)
        if (*open == branch)
            return true;
    return branch == 0;
}

static int current_branch(const Assembly *assembly)
{
    return assembly->branches.count ? *vector_last(&assembly->branches) : 0;
}

// A user's file replaces a built-in one of its name. A NULL path matches any.
static Inclusion *find_inclusion(const Assembly *assembly, const char *name, const char *path)
{
    vector_each (known, &assembly->inclusions)
        if (strcmp(known->name, name) == 0 &&
            (!path || known->embedded || file_is_same(known->path, path)))
            return known;
    return NULL;
}

static bool expand(Assembly *assembly, size_t position, bool quoted_only)
{
    if (++assembly->expansions > MOST_EXPANSIONS ||
        assembly->text.length > LONGEST_SOURCE_MIB * MEBIBYTE)
        return error_set(assembly->error, ERROR_INPUT,
                         "files are included more than %d times, or come to more than %d MiB",
                         MOST_EXPANSIONS, LONGEST_SOURCE_MIB);
    Inclusion *inclusion = &assembly->inclusions.items[position];
    SourceFile file = {inclusion->path, inclusion->embedded, quoted_only};
    SCOPED char *content = source_read(file.path, file.embedded, assembly->error);
    if (!content)
        return false;
    // Which branch of an #if is taken only the compiler knows, so it gets to do the counting.
    bool guarded = inclusion->once && (inclusion->branch || current_branch(assembly));
    if (guarded)
        text_printf(&assembly->text, "#ifndef TUNESCOPE_FILE_%zu\n#define TUNESCOPE_FILE_%zu\n",
                    position, position);
    inclusion->open = true;
    inclusion->branch = current_branch(assembly);
    bool ok = assembly_append_file(assembly, &file, content);
    assembly->inclusions.items[position].open = false;
    text_append(&assembly->text, guarded ? "#endif\n" : "");
    return ok;
}

static bool include_again(Assembly *assembly, const Inclusion *known, bool quoted_only)
{
    if (known->open || (known->once && is_open_branch(assembly, known->branch)))
        return true;
    int repeats = known->once;
    assembly->repeating += repeats;
    bool ok = expand(assembly, (size_t)(known - assembly->inclusions.items), quoted_only);
    assembly->repeating -= repeats;
    return ok;
}

static bool asks_for_once(const char *path)
{
    SCOPED char *content = source_read(path, false, IGNORE_ERROR);
    SCOPED_WITH(directive_reader_free) DirectiveReader reader = {0};
    bool once = false;
    for (char *rest = content; rest && !once;) {
        directive_read(&reader, strsep(&rest, "\n"));
        once = directive_is_pragma_once(&reader);
    }
    return once;
}

static bool include_file(Assembly *assembly, const char *name, const SourceFile *file)
{
    const Inclusion *known = find_inclusion(assembly, name, file->embedded ? NULL : file->path);
    bool pragma = !known && !file->embedded && asks_for_once(file->path);
    vector_each (other, &assembly->inclusions)
        if (pragma && !other->embedded && file_is_same(other->path, file->path))
            known = other;
    if (known)
        return include_again(assembly, known, file->quoted_only);
    if (assembly->inclusions.count == MOST_FILES)
        return error_set(assembly->error, ERROR_INPUT, "more than %d files are included",
                         MOST_FILES);
    vector_push(&assembly->inclusions,
                (Inclusion){xstrdup(name), xstrdup(file->path), file->embedded,
                            file->quoted_only || file->embedded || pragma});
    return expand(assembly, assembly->inclusions.count - 1, file->quoted_only);
}

// The places to look in become one #if, whose last branch is the first place that always applies.
typedef struct {
    Assembly *assembly;
    const char *name;
    bool in_if;
    IncludeResult result; // INCLUDE_NOT_FOUND until some place always applies
} IncludeSearch;

static void start_alternative(IncludeSearch *search, const char *condition)
{
    Assembly *assembly = search->assembly;
    if (condition)
        assembly_append(assembly, "#%s %s\n", search->in_if ? "elif" : "if", condition);
    else if (search->in_if)
        assembly_append(assembly, "#else\n");
    if (search->in_if && assembly->branches.count)
        assembly->branches.count--;
    search->in_if |= condition != NULL;
    if (search->in_if)
        assembly_open_branch(assembly);
}

static void end_alternative(IncludeSearch *search, const char *condition, bool ok)
{
    search->result = !ok ? INCLUDE_FAILED : condition ? INCLUDE_NOT_FOUND : INCLUDE_DONE;
}

static IncludeResult end_search(IncludeSearch *search, const char *otherwise)
{
    Assembly *assembly = search->assembly;
    if (!search->in_if || search->result == INCLUDE_FAILED)
        return search->result;
    if (search->result == INCLUDE_NOT_FOUND)
        assembly_append(assembly, "#else\n#error %s\n", otherwise);
    assembly_append(assembly, "#endif\n");
    assembly->branches.count -= assembly->branches.count > 0;
    return INCLUDE_DONE;
}

static void look_in(IncludeSearch *search, const char *folder, const char *condition,
                    SourceFile file)
{
    SCOPED char *path = xasprintf("%s/%s", folder, search->name);
    file.path = path;
    if (search->result == INCLUDE_NOT_FOUND &&
        (file.embedded ? embedded_text(path) != NULL : file_exists(path))) {
        start_alternative(search, condition);
        end_alternative(search, condition, include_file(search->assembly, search->name, &file));
    }
}

static void look_nearby(IncludeSearch *search, const SourceFile *from, bool quoted_only)
{
    SCOPED char *folder = file_folder_of(from->path);
    look_in(search, folder, NULL, (SourceFile){NULL, from->embedded, quoted_only});
    look_in(search, "kernels/include", NULL, (SourceFile){NULL, true, quoted_only});
}

// As a driver would: the folders of -I, then the current one.
static void look_on_path(IncludeSearch *search)
{
    const IncludeOptions *options = &search->assembly->options;
    for (size_t i = 0; i < options->count; i++) {
        IncludeOption option = options->items[i];
        if (!option.macro)
            look_in(search, option.value, option.condition, (SourceFile){0});
    }
    look_in(search, *search->name == '/' ? "" : ".", NULL, (SourceFile){0});
}

static IncludeResult include_named(Assembly *assembly, const SourceFile *from, const char *name,
                                   bool quoted)
{
    IncludeSearch search = {assembly, name, .result = INCLUDE_NOT_FOUND};
    if (quoted) {
        look_nearby(&search, from, from->quoted_only);
        const Inclusion *known = find_inclusion(assembly, name, NULL);
        if (search.result == INCLUDE_NOT_FOUND && known && known->once && from->quoted_only)
            end_alternative(&search, NULL, include_again(assembly, known, true));
    }
    look_on_path(&search);
    if (!quoted)
        look_nearby(&search, from, false);
    return end_search(&search, "no -I of this configuration has the file");
}

// The latest definition that the compiler has passed counts.
static IncludeResult include_by_macro(Assembly *assembly, SourceFile from, const char *macro)
{
    static const char unknown[] = "an #include must name a file, or a macro that is defined as one";
    IncludeSearch search = {assembly, .result = INCLUDE_NOT_FOUND};
    from.quoted_only = false;
    for (size_t i = assembly->options.count; i-- > 0 && search.result == INCLUDE_NOT_FOUND;) {
        IncludeOption option = assembly->options.items[i];
        if (!option.macro || strcmp(option.macro, macro) != 0 || !strchr("\"<", *option.value))
            continue;
        start_alternative(&search, option.condition);
        IncludeResult result = assembly_include(assembly, &from, option.value);
        if (result == INCLUDE_NOT_FOUND)
            assembly_append(assembly, "#include %s\n", option.value);
        end_alternative(&search, option.condition, result != INCLUDE_FAILED);
    }
    if (end_search(&search, unknown) == INCLUDE_NOT_FOUND)
        text_printf(&assembly->text, "#error %s\n", unknown);
    return search.result == INCLUDE_FAILED ? INCLUDE_FAILED : INCLUDE_DONE;
}

IncludeResult assembly_include(Assembly *assembly, const SourceFile *from, const char *target)
{
    if (*target != '"' && *target != '<')
        return include_by_macro(assembly, *from, target);
    SCOPED char *name = directive_file_name(target);
    return name ? include_named(assembly, from, name, *target == '"') : INCLUDE_NOT_FOUND;
}
