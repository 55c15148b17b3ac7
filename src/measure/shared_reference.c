#include "measure/shared_reference.h"

#include "base/file.h"
#include "reference/reference.h"
#include "worker/device_lock.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

// Shared memory is taken only as it is touched, and running out then would kill the program.
static bool check_size(const char *what, size_t bytes, Error *error)
{
    size_t memory = host_memory_bytes();
    return bytes <= memory / 2 || error_set(error, ERROR_INPUT,
                                            "verifying %s takes %zu MiB, more than half of "
                                            "the %zu MiB of memory that are allowed",
                                            what, bytes / MEBIBYTE, memory / MEBIBYTE);
}

SharedReference *shared_reference_map(const char *what, size_t bytes, char **block, Error *error)
{
    static atomic_int_least64_t references_made;
    if (!check_size(what, bytes, error))
        return NULL;
    SharedReference *reference = xmalloc(sizeof *reference);
    int descriptor = descriptor_above_streams(memfd_create("reference", MFD_CLOEXEC));
    *reference = (SharedReference){++references_made, descriptor, bytes};
    *block = MAP_FAILED;
    if (descriptor >= 0 && ftruncate(descriptor, (off_t)bytes) == 0)
        *block = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (*block != MAP_FAILED)
        return reference;
    error_errno(error, "can't get %zu bytes of shared memory", bytes);
    shared_reference_free(reference);
    return NULL;
}

SharedReference *shared_reference_new(const Layer *layer, uint64_t seed, const Wait *wait,
                                      Error *error)
{
    char *block;
    SharedReference *reference =
        shared_reference_map("the layer", reference_bytes(layer), &block, error);
    if (!reference)
        return NULL;
    DeviceLock *device_lock = device_lock_enter(CPU_HARDWARE_NAME, false, wait, error);
    bool ok = device_lock && reference_compute((void *)block, layer, seed, wait->task, error);
    if (device_lock)
        device_lock_leave(device_lock);
    munmap(block, reference->bytes);
    if (ok)
        return reference;
    shared_reference_free(reference);
    return NULL;
}

void shared_reference_free(SharedReference *reference)
{
    if (reference && reference->descriptor >= 0)
        close(reference->descriptor);
    free(reference);
}
