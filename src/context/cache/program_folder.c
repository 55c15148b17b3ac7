#include "context/cache/program_folder.h"

bool program_folder_provide(Context *context, const char *place, ProgramFolder *folder,
                            Error *error)
{
    const OvInstallation *installation = context_openvino(context, error);
    const Draft *draft = installation ? open_caches_draft(context, error) : NULL;
    if (!draft)
        return false;
    const char *path = draft_path(draft);
    OpenFile *file = open_caches_find_file(context->caches, path);
    bool waits = draft_has_edits(draft);
    folder->files = openvino_name_folder(installation, path, place);
    if (waits) {
        openvino_installation_free(file->folder_for);
        file->folder_for = openvino_installation_copy(installation);
    } else if (!open_file_save(file, KEEP_NEITHER, error) ||
               !openvino_write_folder(installation, path, &folder->files, error)) {
        return false;
    }
    SCOPED char *usage = openvino_folder_usage(installation, &folder->files);
    folder->usage =
        xasprintf("To make your program read %s%s:\n%s", path,
                  waits ? " (a script saves it as it ends; at a prompt, `cache save`)" : "", usage);
    return true;
}

void program_folder_cancel(Context *context, const Draft *draft)
{
    OpenFile *file = open_caches_find_file(context->caches, draft_path(draft));
    openvino_installation_free(file->folder_for);
    file->folder_for = NULL;
}

void program_folder_free(ProgramFolder *folder)
{
    openvino_folder_free(&folder->files);
    free(folder->usage);
}
