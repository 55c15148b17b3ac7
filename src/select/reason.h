// Why a kernel can't take a layer: one failed check.
#pragma once

#include "catalog/params_key.h"

// The first KEY_PART_COUNT checks are the KeyParts.
typedef enum {
    CHECK_IMPLEMENTATION_MAP = KEY_PART_COUNT,
    CHECK_CONSTRAINT,
    CHECK_RESOURCES,
    CHECK_DENIED,
} Check;

typedef struct {
    int check;
    char *message;
    char *layer_has, *kernel_supports;
} Reason;

typedef VECTOR(Reason) Reasons;

extern const Names check_names;

// Does nothing when `reasons` is NULL. Returns false, for a failing check to return.
bool reasons_add(Reasons *reasons, int check, const char *layer_has, const char *kernel_supports,
                 const char *format, ...) PRINTF_LIKE(5, 6);
// A reason for each check of Support that fails.
void reasons_add_key_failures(Reasons *reasons, const ParamsKey *kernel, const Layer *layer,
                              const Device *device);
// The messages, joined by "; ". The caller frees it.
char *reasons_join(const Reasons *reasons);
cJSON *reasons_to_json(const Reasons *reasons);
void reasons_free(Reasons *reasons);
