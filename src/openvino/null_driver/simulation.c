// The installed driver: its device is the worker's profile, and it makes up no times.
#include "openvino/null_driver/null_driver.h"

#include "openvino/protocol.h"

Device *null_load_device(void)
{
    Error error;
    const char *profile = getenv(NULL_DRIVER_PROFILE_VARIABLE);
    return profile ? device_parse_profile(profile, NULL_DRIVER_PROFILE_VARIABLE, &error) : NULL;
}

cl_ulong null_kernel_nanoseconds(const char *source, const char *options, const char *entry_point)
{
    return 0;
}
