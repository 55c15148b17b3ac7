#include "problem/draft/draft.h"

#include "base/file.h"
#include "catalog/new_kernel.h"
#include "catalog/source/source.h"
#include "problem/draft/guess.h"
#include "problem/problem.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    const DraftRequest *request;
    char *text, *folder;
} DraftSource;

static ParsedSource *parse(const DraftSource *source, const char *options)
{
    return parsed_source_new(&(SourceText){source->text, basename(source->request->source_path),
                                           options, source->folder});
}

static bool choose_entry(const DraftRequest *request, const ParsedSource *parsed,
                         ProblemDraft *draft, Error *error)
{
    SCOPED_STRINGS Strings kernels = parsed_source_kernels(parsed);
    const char *doubt = parsed_source_doubt(parsed);
    if (!kernels.count)
        return error_set(error, ERROR_INPUT, "no kernel was found in %s: %s", request->source_path,
                         doubt ? doubt
                               : "if it is inside an #if, give the --options that it needs");
    Names names = names_from_strings("kernel", &kernels);
    int position = request->entry ? names_require(&names, request->entry, error)
                                  : names_find(&names, draft->name);
    if (request->entry && position < 0)
        return false;
    draft->entry = xstrdup(kernels.items[position < 0 ? 0 : position]);
    SCOPED char *all = strings_join(&kernels, 0, ", ");
    if (kernels.count > 1 && !request->entry)
        strings_printf(&draft->to_check,
                       "stages: this is for %s; choose among %.300s with --entry, or add the "
                       "others as stages.",
                       draft->entry, all);
    if (doubt)
        strings_printf(&draft->to_check, "options: the source may need others, since %s.", doubt);
    return true;
}

// Read again with each default standing for itself, the sides are in terms of the tunables.
static void name_macros_in_sides(const DraftSource *source, const char *entry,
                                 KernelSignature *signature)
{
    SCOPED Text options = {0};
    text_append(&options, source->request->options ? source->request->options : "");
    vector_each (macro, &signature->macros)
        if (macro->fallback && !macro->fallback[strspn(macro->fallback, "0123456789")])
            text_printf(&options, " -D%s=%s", macro->name, macro->name);
    ParsedSource *parsed = parse(source, options.data);
    SCOPED_STRINGS Strings kernels = parsed_source_kernels(parsed);
    if (strings_contain(&kernels, entry)) {
        SCOPED_WITH(kernel_signature_free)
        KernelSignature named = kernel_signature_read(parsed, entry);
        KernelSignature plain = *signature;
        signature->required_size = named.required_size;
        signature->local_array = named.local_array;
        named.required_size = plain.required_size;
        named.local_array = plain.local_array;
    }
    parsed_source_free(parsed);
}

// From the folder, which exists. The caller frees it.
static char *relative_path(const char *folder, const DraftSource *source)
{
    SCOPED char *from = realpath(folder, NULL), *to = realpath(source->folder, NULL);
    SCOPED_STRINGS Strings here = strings_split(from ? from : "", "/"),
                           there = strings_split(to ? to : "", "/");
    size_t shared = 0;
    while (shared < here.count && shared < there.count &&
           text_equal(here.items[shared], there.items[shared]))
        shared++;
    Text path = {0};
    for (size_t i = shared; i < here.count + there.count - shared; i++) {
        const char *part = i < here.count ? here.items[i] : there.items[i - here.count + shared];
        if (*part)
            text_printf(&path, "%s/", i < here.count ? ".." : part);
    }
    text_append(&path, basename(source->request->source_path));
    return text_take(&path);
}

// As a person would write it: a line for each member of the outer two levels.
static void append_json(const cJSON *item, int depth, int broken_levels, Text *text)
{
    if (!item->child) {
        SCOPED char *printed = cJSON_PrintUnformatted(item);
        text_append(text, printed);
        return;
    }
    bool broken = depth < broken_levels, is_object = cJSON_IsObject(item);
    text_append(text, is_object ? "{" : "[");
    json_each (member, item) {
        text_append(text, member == item->child ? "" : broken ? "," : ", ");
        if (broken)
            text_printf(text, "\n%*s", 2 * depth + 2, "");
        if (is_object)
            text_printf(text, "\"%s\": ", member->string);
        append_json(member, depth + 1,
                    broken_levels + (!depth && text_equal(member->string, "stages")), text);
    }
    if (broken)
        text_printf(text, "\n%*s", 2 * depth, "");
    text_append(text, is_object ? "}" : "]");
}

static void append_draft(const DraftSource *source, const ParsedSource *parsed, ProblemDraft *draft,
                         Text *text)
{
    SCOPED_WITH(kernel_signature_free)
    KernelSignature signature = kernel_signature_read(parsed, draft->entry);
    name_macros_in_sides(source, draft->entry, &signature);
    SCOPED char *use = parsed_source_local_size_use(parsed, draft->entry);
    SCOPED_JSON cJSON *root = cJSON_CreateObject();
    json_add_integer(root, "problem", 1);
    json_add_owned(root, "source", relative_path(source->request->folder, source));
    if (source->request->options)
        json_add_string(root, "options", source->request->options);
    Guesses guesses = {&signature, use && parsed_source_doubt(parsed) ? "may depend on it" : use,
                       &draft->to_check};
    guesses.size = cJSON_AddObjectToObject(cJSON_AddObjectToObject(root, "sizes"), draft->name);
    guesses.tunables = cJSON_AddObjectToObject(root, "tunables");
    guesses.constraints = cJSON_AddArrayToObject(root, "constraints");
    guesses.buffers = cJSON_AddObjectToObject(root, "buffers");
    guesses.stage = json_append_object(cJSON_AddArrayToObject(root, "stages"));
    json_add_string(guesses.stage, "entry", draft->entry);
    guess_launch(&guesses);
    guess_arguments(&guesses);
    append_json(root, 0, 2, text);
    text_append(text, "\n");
    free(guesses.count);
    for (int i = 0; i < 3; i++) {
        free(guesses.extents[i]);
        free(guesses.local[i]);
    }
}

// The file's name without its extension, as far as a name allows. The caller frees it.
static char *name_after(const char *path)
{
    char *name = xstrdup(basename(path)), *dot = strrchr(name, '.');
    if (dot && dot > name)
        *dot = '\0';
    for (char *at = name; *at; at++)
        *at = (char)(!(*at & 0x80) && (isalnum((unsigned char)*at) || *at == '-') ? *at : '_');
    return name;
}

bool problem_draft_write(const DraftRequest *request, ProblemDraft *draft, Error *error)
{
    *draft =
        (ProblemDraft){request->name ? xstrdup(request->name) : name_after(request->source_path)};
    SCOPED char *code = source_read(request->source_path, false, error),
                *folder = file_folder_of(request->source_path);
    if (!code || !new_kernel_check_name(draft->name, error))
        return false;
    DraftSource source = {request, code, folder};
    ParsedSource *parsed = parse(&source, request->options);
    SCOPED Text text = {0};
    bool ok =
        choose_entry(request, parsed, draft, error) && file_make_folders(request->folder, error);
    if (ok)
        append_draft(&source, parsed, draft, &text);
    parsed_source_free(parsed);
    draft->path = xasprintf("%s%s%s.json", request->folder,
                            text_ends_with(request->folder, "/") ? "" : "/", draft->name);
    if (!ok || !new_kernel_create_file(draft->path, text.data, error))
        return false;
    Error fault;
    Problem *problem = problem_load(draft->path, &fault);
    draft->fault = problem ? NULL : xstrdup(fault.message);
    problem_free(problem);
    return true;
}

void problem_draft_free(ProblemDraft *draft)
{
    free(draft->name);
    free(draft->entry);
    free(draft->path);
    free(draft->fault);
    strings_free(&draft->to_check);
}
