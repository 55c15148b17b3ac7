#include "device/clinfo_fields.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

// The text form's label, OpenCL's name (in --raw and --json), and AMD's label where it differs.
static const char *const labels[CLINFO_FIELD_COUNT][3] = {
    {"Platform Name", "CL_PLATFORM_NAME"},
    {"Device Name", "CL_DEVICE_NAME", "Name:"},
    {"Device Vendor", "CL_DEVICE_VENDOR", "Vendor:"},
    {"Driver Version", "CL_DRIVER_VERSION"},
    {"Device Version", "CL_DEVICE_VERSION", "Version:"},
    {"Device Type", "CL_DEVICE_TYPE"},
    {"Max compute units", "CL_DEVICE_MAX_COMPUTE_UNITS"},
    {"Max work group size", "CL_DEVICE_MAX_WORK_GROUP_SIZE"},
    {"Max work item sizes", "CL_DEVICE_MAX_WORK_ITEM_SIZES", "Max work items[0]"},
    {"Local memory size", "CL_DEVICE_LOCAL_MEM_SIZE"},
    {"Global memory size", "CL_DEVICE_GLOBAL_MEM_SIZE"},
    {"Max memory allocation", "CL_DEVICE_MAX_MEM_ALLOC_SIZE"},
    {"float", "CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT", "Native vector width float"},
    {"Device Extensions", "CL_DEVICE_EXTENSIONS", "Extensions:"},
    {"Image support", "CL_DEVICE_IMAGE_SUPPORT"},
    {"Unified memory for Host and Device", "CL_DEVICE_HOST_UNIFIED_MEMORY"},
    {"Compute Capability (NV)", "CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV"},
    {"Device IP (Intel)", "CL_DEVICE_IP_VERSION_INTEL"},
    {"Feature capabilities (Intel)", "CL_DEVICE_FEATURE_CAPABILITIES_INTEL"},
};

const char *clinfo_label(ClinfoField field)
{
    return labels[field][0];
}

void clinfo_devices_free(ClinfoDevices *devices)
{
    vector_each (device, devices)
        for (ClinfoField field = 0; field < CLINFO_FIELD_COUNT; field++)
            free(device->values[field]);
    vector_free(devices);
}

static bool add_device(ClinfoDevices *devices, const char *platform, Error *error)
{
    vector_push(devices, (ClinfoDevice){{xstrdup(platform)}});
    return devices->count <= CLINFO_MOST_DEVICES ||
           error_set(error, ERROR_INPUT, "it lists more than %d devices", CLINFO_MOST_DEVICES);
}

// A list gives its items with spaces between, and an object its "raw" member, which one release
// spells with spaces around it.
static void append_json(const cJSON *item, Text *text)
{
    const cJSON *part;
    if (cJSON_IsString(item))
        text_append(text, item->valuestring);
    else if (cJSON_IsNumber(item))
        text_printf(text, "%.0f", item->valuedouble);
    else if (cJSON_IsBool(item))
        text_append(text, cJSON_IsTrue(item) ? "Yes" : "No");
    cJSON_ArrayForEach (part, item) {
        if (cJSON_IsArray(item) || strstr(part->string, "raw")) {
            text_separate(text, " ");
            append_json(part, text);
        }
    }
}

// "devices" has an element for each of "platforms".
static bool read_json(const cJSON *root, ClinfoDevices *devices, Error *error)
{
    const cJSON *group, *device;
    int position = 0;
    cJSON_ArrayForEach (group, json_get(root, "devices")) {
        const cJSON *platform = cJSON_GetArrayItem(json_get(root, "platforms"), position++);
        cJSON_ArrayForEach (device, json_get(group, "online")) {
            if (!add_device(devices, json_string(platform, labels[CLINFO_PLATFORM][1]), error))
                return false;
            for (ClinfoField field = CLINFO_NAME; field < CLINFO_FIELD_COUNT; field++) {
                const cJSON *item = json_get(device, labels[field][1]);
                Text value = {0};
                append_json(item, &value);
                vector_last(devices)->values[field] = item ? text_take(&value) : NULL;
            }
        }
    }
    return true;
}

// What follows the label, or NULL. Mail and web pages squeeze the columns, so one space will do.
static const char *after_label(const char *line, const char *label)
{
    size_t length = label ? strlen(label) : 0;
    if (!length || strncasecmp(line, label, length) != 0 || !strchr(" \t:", line[length]))
        return NULL;
    const char *value = line + length + (line[length] == ':');
    return value + strspn(value, " \t");
}

// Labels that start like one of ours: "Device Vendor ID", "Local memory size per CU (AMD)".
static bool continues_label(const char *value)
{
    return after_label(value, "ID") || after_label(value, "with Version") ||
           after_label(value, "per") || after_label(value, "(AMD)") ||
           after_label(value, "(Intel)");
}

static int find_field(const char *line, const char **value)
{
    for (ClinfoField field = 0; field < CLINFO_FIELD_COUNT; field++)
        for (size_t form = 0; form < COUNT_OF(labels[field]); form++)
            if ((*value = after_label(line, labels[field][form])) && !continues_label(*value))
                return (int)field;
    return -1;
}

// Without indentation, a quotation's marks, and the "[INTEL/0]" of --raw.
static const char *line_content(char *line)
{
    line = text_trim(line + strspn(line, " \t>"));
    size_t tag = strcspn(line, "]");
    return *line == '[' && line[tag] ? text_trim(line + tag + 1) : line;
}

static void extend(char **value, const char *separator, const char *more)
{
    char *longer = xasprintf("%s%s%s", *value ? *value : "", separator, more);
    free(*value);
    *value = longer;
}

// A terminal or a mail program wraps the long line of extensions, between names or inside one.
static bool continue_extensions(char **extensions, const char *line, bool after_space)
{
    size_t word = strspn(line, "abcdefghijklmnopqrstuvwxyz0123456789_");
    bool starts_name = text_starts_with(line, "cl_") || text_starts_with(line, "cles_");
    if (!word || (line[word] && line[word] != ' '))
        return false;
    bool is_prefix = !line[word] && strncmp(line, "cl_", word) == 0;
    extend(extensions, starts_name || is_prefix || after_space ? " " : "", line);
    return true;
}

static bool read_lines(const Strings *lines, ClinfoDevices *devices, Error *error)
{
    const char *platform = "";
    char **values = NULL; // of the device being read
    int previous = -1;
    vector_each (whole, lines) {
        bool indented = **whole == ' ';
        const char *line = line_content(*whole), *value;
        // The platforms and devices are named again there.
        if (after_label(line, "NULL platform behavior"))
            break;
        int field = find_field(line, &value);
        if (!*line || (field < 0 && previous == CLINFO_EXTENSIONS &&
                       continue_extensions(&values[previous], line, indented)))
            continue;
        previous = -1;
        if (values &&
            (after_label(line, "Max work items[1]") || after_label(line, "Max work items[2]")))
            extend(&values[CLINFO_WORK_ITEM_SIZES], " ", strchr(line, ']') + 1);
        if (field == CLINFO_PLATFORM) {
            platform = value;
            values = NULL;
            continue;
        }
        // A device starts with its name, or in AMD's layout with its type.
        if ((field == CLINFO_NAME || field == CLINFO_TYPE) && (!values || values[field])) {
            if (!add_device(devices, platform, error))
                return false;
            values = vector_last(devices)->values;
        }
        if (field >= 0 && values && !values[field]) {
            values[field] = xstrdup(value);
            previous = field;
        }
    }
    return true;
}

// Without a terminal's colours, and with spaces for a web page's no-break ones.
static char *plain_text(const char *text)
{
    Text plain = {0};
    for (const char *at = text; *at; at++) {
        if (text_starts_with(at, "\033[")) {
            at += 1 + strspn(at + 2, "0123456789;");
            at += at[1] != '\0';
        } else {
            bool is_space = text_starts_with(at, "\u00a0");
            text_append_bytes(&plain, is_space ? " " : at, 1);
            at += is_space;
        }
    }
    return text_take(&plain);
}

bool clinfo_read_fields(const char *text, ClinfoDevices *devices, Error *error)
{
    // A shell's prompt or a driver's warnings may come before and after.
    const char *member = strstr(text, "\"platforms\"");
    const char *start = member ? memrchr(text, '{', (size_t)(member - text)) : NULL;
    if (start) {
        const char *end = start;
        cJSON *root = cJSON_ParseWithOpts(start, &end, false);
        bool ok = root ? read_json(root, devices, error)
                       : json_syntax_error(text, strlen(text), (size_t)(end - text),
                                           "clinfo's JSON", error);
        cJSON_Delete(root);
        return ok;
    }
    char *plain = plain_text(text);
    Strings lines = strings_split(plain, "\r\n");
    bool ok = read_lines(&lines, devices, error);
    strings_free(&lines);
    free(plain);
    return ok;
}
