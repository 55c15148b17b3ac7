// The files in which configurations are recorded as wrong.
#include "targets.h"

#include "base/file.h"
#include "catalog/catalog.h"
#include "layer/spec.h"
#include "select/findings.h"

#include <assert.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

static KernelUse sample_use(void)
{
    static char name[] = "device";
    static const Device device = {.name = name, .driver = name};
    static const Config config;
    static Catalog *catalog;
    static Layer layer;
    if (!catalog) {
        catalog = catalog_load(CATALOG_BUILTIN, NULL, &(Error){0});
        spec_parse("fc in=1x8 out=2 layout=bf", &layer, &(Error){0});
    }
    return (KernelUse){&device, catalog_find(catalog, "fc_ref"), &layer, &config};
}

static void check_is_wrong(const KernelUse *use)
{
    char *why = findings_why_wrong(use);
    assert(why && !strpbrk(why, "\r\n") && strlen(why) < 400);
    free(why);
}

// Whatever the reason, a pass under the same settings doesn't undo a finding. Whatever its file
// holds, it counts, with one short line to say why, until the file is removed.
void fuzz_finding(const Text *input)
{
    KernelUse use = sample_use();
    findings_add_wrong(&use, text_view(input));
    findings_add_pass(&use);
    check_is_wrong(&use);

    char *pattern = file_data_path("wrong/*/*.txt");
    glob_t found;
    assert(glob(pattern, 0, NULL, &found) == 0 && found.gl_pathc == 1);
    fuzz_save(found.gl_pathv[0], input);
    check_is_wrong(&use);
    findings_add_pass(&use);
    assert(findings_is_wrong(&use) == file_exists(found.gl_pathv[0]));
    unlink(found.gl_pathv[0]);
    assert(!findings_is_wrong(&use));
    globfree(&found);
    free(pattern);
}
