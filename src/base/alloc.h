// Allocation that aborts when memory runs out, so callers need no checks.
#pragma once

#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

// Before a local that has an initial value: frees it wherever its block is left. It takes a
// pointer, or a Text or a VECTOR, whose first member is one. Strings, JSON and caches have their
// own.
#define SCOPED __attribute__((cleanup(scoped_free)))
void scoped_free(void *variable);
// The same for a struct, with the function that takes its address and frees it.
#define SCOPED_WITH(function) __attribute__((cleanup(function)))

void *xmalloc(size_t size);
void *xcalloc(size_t count, size_t size);
void *xreallocarray(void *block, size_t count, size_t size);
// NULL stays NULL.
char *xstrdup(const char *text);
char *xstrndup(const char *text, size_t length);
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2);

// The machine's memory, or less where a container or a scheduler has set a limit.
size_t host_memory_bytes(void);
// The least limit of a process's control groups (version 1 or 2) and their ancestors, or SIZE_MAX.
// `folder` is the process's in /proc.
size_t memory_cgroup_limit(const char *folder);
