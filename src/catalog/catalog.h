// A set of kernels, in the order that breaks ties of priority.
#pragma once

#include "catalog/kernel.h"

typedef enum { CATALOG_BUILTIN, CATALOG_CLDNN, CATALOG_COUNT } CatalogId;

typedef struct Catalog {
    CatalogId id;
    KernelSet kernels;
    Strings names;             // theirs, in the same order
    struct Catalog *successor; // of cldnn: today's kernels, which versioned caches name
    const char *release;       // whose kernels they are, for messages
} Catalog;

extern const Names catalog_names;
// The releases that the cldnn catalog and its successor describe, for messages.
#define CLDNN_RELEASE "clDNN 2019"
#define OPENVINO_RELEASE "OpenVINO 2026"

// The embedded kernels, and those in `folders`, which replace embedded ones of the same name.
Catalog *catalog_load(CatalogId id, const Strings *folders, Error *error);
void catalog_free(Catalog *catalog);
// "the builtin catalog", or a successor's release. The caller frees it.
char *catalog_title(const Catalog *catalog);
// NULL when there is none of that name.
const Kernel *catalog_find(const Catalog *catalog, const char *name);
// The same, with an error that gives the nearest name.
const Kernel *catalog_require(const Catalog *catalog, const char *name, Error *error);
// Whether any of its kernels is for the kind. Accepts NULL.
bool catalog_has_kind(const Catalog *catalog, LayerKind kind);
// That a name or shell pattern matches some kernel.
bool catalog_check_pattern(const Catalog *catalog, const char *pattern, Error *error);
