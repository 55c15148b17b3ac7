// The configurations that were found wrong, which selection passes over. A finding is a fact about
// a kernel and not about a cache, so each is a small file in the data folder, and every command of
// every process sees it at once. Any thread may call these.
#pragma once

#include "catalog/config.h"

// What a finding is about. It holds until the kernel or the driver changes, and for every padding
// of the layer's buffers, since a model's plan pads a layer after its kernel is chosen.
typedef struct {
    const Device *device;
    const Kernel *kernel;
    const Layer *layer; // concrete
    const Config *config;
} KernelUse;

// Where the data folder can't be written, the finding lasts only as long as the process.
void findings_add_wrong(const KernelUse *use, const char *reason);
// A pass undoes a finding only if the drivers' settings have changed since, and so may have been
// the cause. A race, or a fault that takes other data, passes now and then.
void findings_add_pass(const KernelUse *use);
// Why it is wrong, or NULL. The caller frees it.
char *findings_why_wrong(const KernelUse *use);
bool findings_is_wrong(const KernelUse *use);

// A crash or a failed build may be the machine's fault, so it is never stored, and counts only
// until findings_forget_failures, and for that very Device, so that no other context sees it.
void findings_add_failure(const KernelUse *use, const char *reason);
void findings_forget_failures(const Device *device);
// Why it is wrong or has failed, or NULL. The caller frees it.
char *findings_why_unfit(const KernelUse *use);

// Changes whenever the findings do, also in another process. 0 while there have been none.
uint64_t findings_revision(void);
