#include "context/device/doctor.h"

#include "base/file.h"
#include "context/device/devices.h"

#include <string.h>
#include <unistd.h>

static void report(DoctorChecks *checks, const char *check, const char *name, const char *message,
                   const char *fix)
{
    vector_push(checks, (DoctorCheck){check, xstrdup(name), xstrdup(message), xstrdup(fix)});
}

static void attach_log(DoctorChecks *checks, const char *log)
{
    vector_last(checks)->has_log = true;
    vector_last(checks)->log = xstrdup(log);
}

static const char *fix_for(const DriverProblem *problem)
{
    static const char *const fixes[DRIVER_FAULT_COUNT] = {
        [DRIVER_NO_LOADER] = drivers_loader_advice,
        [DRIVER_BAD_ICD_FILE] = "Reinstall the package that made that file, or remove the file. "
                                "Its first line must name a driver's library",
        [DRIVER_BAD_LIBRARY] = "Reinstall that driver and the libraries that it needs, or remove "
                               "the .icd file or the OCL_ICD_ variable that names it",
        [DRIVER_CRASHED] = "Update or reinstall that driver, or remove the .icd file that names it",
        [DRIVER_HANGS] = "If it is only slow, raise TUNESCOPE_DRIVER_TIMEOUT. Otherwise restart "
                         "the machine, or remove the .icd file that names it",
        [DRIVER_NO_DEVICE] = "If this machine lacks its hardware, remove the .icd file that names "
                             "it. A GPU's driver needs its kernel module and the right to open its "
                             "files in /dev (often the group render); PoCL needs to write to "
                             "~/.cache, or to POCL_CACHE_DIR",
        [DRIVER_UNFIT_DEVICE] = "Use another device. One that is not available may be switched "
                                "off, or reserved for another program",
    };
    DriverFault fault = problem->fault;
    if (fault == DRIVER_NO_DEVICE && strcasestr(problem->message, "'rusticl'"))
        return "Mesa's Rusticl shows only the drivers that RUSTICL_ENABLE names: radeonsi for AMD "
               "GPUs (from Mesa 23.1), iris for Intel's, llvmpipe for the CPU";
    bool may_need_sys = fault == DRIVER_CRASHED || fault == DRIVER_NO_DEVICE;
    return may_need_sys && !file_exists("/sys/devices")
               ? "Mount /sys (mount -t sysfs -o ro sysfs /sys), where drivers look for the hardware"
               : fixes[fault];
}

static void check_drivers(DoctorChecks *checks, const Discovery *discovery)
{
    const DriverProblems *problems = &discovery->problems;
    if (problems->count && problems->items[0].fault == DRIVER_NO_LOADER) {
        report(checks, "loader", discovery->loader ? discovery->loader : DRIVERS_LOADER,
               problems->items[0].message, fix_for(problems->items));
        return;
    }
    report(checks, "loader", discovery->loader, "loaded", NULL);
    vector_each (problem, problems) {
        report(checks, "drivers", drivers_place(), problem->message, fix_for(problem));
        attach_log(checks, problem->log ? problem->log : "");
    }
    size_t count = discovery->devices.count;
    SCOPED char *found = xasprintf("%zu device%s found", count, text_plural(count));
    SCOPED char *fix = xasprintf("%s%s", problems->count ? "Mend a driver above, or add one. " : "",
                                 drivers_advice);
    report(checks, "drivers", drivers_place(), found, count ? NULL : fix);
}

static void check_device(DoctorChecks *checks, const Device *device, Task *task)
{
    task_report(task, -1, -1, "testing %s", device->name);
    SCOPED_WITH(trial_result_free) TrialResult result = {0};
    Error error;
    if (!default_device_test(device, true, &(Wait){task}, &result, &error)) {
        report(checks, "device", device->name, error.message,
               "Check that no other program holds the device exclusively or fills its memory; a "
               "driver that was just updated may need a restart of the machine");
    } else if (result.status == TRIAL_OK) {
        report(checks, "device", device->name, "a test convolution was built, verified and timed",
               NULL);
    } else {
        report(checks, "device", device->name, result.reason,
               device_is_outdated(device)
                   ? "It has only OpenCL 1.1, and the built-in kernels need 1.2, so it is not "
                     "the default while there is another. " DRIVERS_AMD_ADVICE
                   : "Check that the driver's cache under ~/.cache and the temporary "
                     "folder can be written, and for PoCL that the linker ld is on the "
                     "PATH. Otherwise update or reinstall the driver");
        attach_log(checks, result.log);
    }
}

static void check_data_folder(DoctorChecks *checks)
{
    SCOPED char *folder = file_data_path(""),
                *probe = xasprintf("%sdoctor-%ld", folder, (long)getpid());
    Error error;
    bool ok = file_make_folders(folder, &error) && file_write_atomic(probe, "\n", 1, &error);
    unlink(probe);
    report(checks, "data folder", folder, ok ? "writable" : error.message,
           ok ? NULL : "Make it writable and give it room, or set XDG_DATA_HOME to another folder");
}

bool doctor_check(Task *task, DoctorChecks *checks, Error *error)
{
    task_report(task, -1, -1, "asking the OpenCL drivers");
    SCOPED_WITH(discovery_free) Discovery discovery = {0};
    bool ok = discovery_run(&discovery, &(Wait){task}, error);
    if (ok)
        check_drivers(checks, &discovery);
    vector_each (device, &discovery.devices)
        check_device(checks, *device, task);
    check_data_folder(checks);
    return ok && task_continue(task, error);
}

void doctor_checks_free(DoctorChecks *checks)
{
    vector_each (check, checks) {
        free(check->name);
        free(check->message);
        free(check->fix);
        free(check->log);
    }
    vector_free(checks);
}
