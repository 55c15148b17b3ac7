// A JSON file that people write, such as a manifest or a profile. Every complaint about it names
// the file, the line and the field.
#pragma once

#include "base/json.h"

typedef struct {
    const char *origin;
    const char *text;
    cJSON *root; // an object
    Error *error;
} Document;

// `origin`, `text` and `error` must outlive the document.
bool document_parse(Document *document, const char *text, const char *origin, Error *error);
void document_free(Document *document);

// "FILE:LINE: stages[0].args", for an error that is found later. The caller frees it.
char *document_place(const Document *document, const cJSON *item);
// The text from where the item's value starts.
const char *document_text_of(const Document *document, const cJSON *item);
// Whether it is a number written with a decimal point: cJSON reads 2.0 as it reads 2.
bool document_has_point(const Document *document, const cJSON *item);
// Both return false. `document_locate` adds the place to an error that is already set.
bool document_fail(const Document *document, const cJSON *item, const char *format, ...)
    PRINTF_LIKE(3, 4);
bool document_locate(const Document *document, const cJSON *item);

// `type` is cJSON_String, cJSON_Array, cJSON_Object, cJSON_Number or cJSON_True (any boolean).
// A NULL item passes, since most members are optional.
bool document_expect(const Document *document, const cJSON *item, int type);
bool document_require(const Document *document, const cJSON *object, const char *name, int type);
// That `object` is an object, and its members are among `fields`, each at most once.
bool document_check_fields(const Document *document, const cJSON *object, const Names *fields);
// These leave the value as it is when the item is NULL.
bool document_integer(const Document *document, const cJSON *item, int64_t least, int64_t most,
                      int64_t *value);
bool document_name(const Document *document, const cJSON *item, const Names *names, int *value);
// A list of names, or one name, as a bit for each.
bool document_set(const Document *document, const cJSON *item, const Names *names, uint32_t *set);
bool document_wide_set(const Document *document, const cJSON *item, const Names *names,
                       uint64_t *set);
