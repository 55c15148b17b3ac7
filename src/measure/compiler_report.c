#include "measure/compiler_report.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

// A number that follows `key`, which in turn follows `section`.
typedef struct {
    const char *name, *section, *key;
    int scale;
    bool zero_if_absent;
} ReportField;

typedef struct {
    const char *separator; // starts the part of each entry
    const char *name_key;  // the entry's name follows it there
    ReportField fields[6];
} ReportLayout;

static const ReportLayout layouts[] = {
    [REPORT_PTXAS] = {"Compiling entry function",
                      "'",
                      {{"registers", "", "Used ", 1}, {"spill_bytes", "", "stack frame,", 1}}},
    [REPORT_ZEBIN] = {"\n  - name:",
                      "",
                      {{"registers", "", "grf_count:", 1},
                       {"spill_bytes", " scratch\n", " size:", 1, true},
                       {"local_memory_bytes", "", "slm_size:", 1, true},
                       {"work_group_multiple", "", "simd_size:", 1}}},
    [REPORT_AMDGPU] = {"\n  - .",
                       "\n    .name:",
                       {{"registers", "", ".vgpr_count:", 1},
                        {"spill_bytes", "", ".vgpr_spill_count:", 4},
                        {"local_memory_bytes", "", ".group_segment_fixed_size:", 1},
                        {"private_memory_bytes", "", ".private_segment_fixed_size:", 1},
                        {"work_group_multiple", "", ".wavefront_size:", 1}}},
};

// Where the text goes on after the key and any spaces, or NULL.
static const char *after(const char *text, const char *key)
{
    const char *found = text ? strstr(text, key) : NULL;
    return found ? found + strlen(key) + strspn(found + strlen(key), " ") : NULL;
}

// The caller frees it.
static char *find_part(const ReportLayout *layout, const char *report, const char *entry)
{
    for (const char *at = report; (at = after(at, layout->separator));) {
        const char *end = strstr(at, layout->separator);
        char *part = xstrndup(at, end ? (size_t)(end - at) : strlen(at));
        const char *name = after(part, layout->name_key);
        if (name && text_starts_with(name, entry) && strchr("'\n", name[strlen(entry)]))
            return part;
        free(part);
    }
    return NULL;
}

bool compiler_report_read(ReportFormat format, const char *report, cJSON *row)
{
    SCOPED char *part = find_part(&layouts[format], report, json_string(row, "entry"));
    for (const ReportField *field = layouts[format].fields; part && field->name; field++) {
        const char *digits = after(after(part, field->section), field->key);
        int64_t value = digits && isdigit((unsigned char)*digits) ? strtoll(digits, NULL, 10) : -1;
        if (value >= 0 && value <= INT32_MAX)
            json_add_integer(row, field->name, value * field->scale);
        else if (!digits && field->zero_if_absent)
            json_add_integer(row, field->name, 0);
    }
    return part != NULL;
}
