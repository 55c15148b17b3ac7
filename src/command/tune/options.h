// The kinds of option that several tuning commands take.
#pragma once

#include "command/command.h"
#include "context/context.h"

enum { MOST_TUNING_WORKERS = 256 };

typedef VECTOR(const Device *) DeviceChoices;

// Those of --devices, each an index, a part of a name or "all"; or else the current one. Only a dry
// run may have a profile.
bool devices_option(Context *context, const Invocation *invocation, DeviceChoices *devices,
                    Error *error);
// "10%", "10" or "0.1": a bare number up to 1 is the share itself.
bool share_option(const Invocation *invocation, const char *option, double *share, Error *error);
// Each use of the option, whose value is a list with commas.
void list_option(const Invocation *invocation, const char *option, Strings *values);
// The same for a list of names, as a bit for each. `set` stays as it is when the option is absent.
bool set_option(const Invocation *invocation, const char *option, const Names *names, uint32_t *set,
                Error *error);
// The patterns of --kernel, each of which must match a kernel.
bool kernel_option(const Invocation *invocation, const Catalog *catalog, Strings *patterns,
                   Error *error);
