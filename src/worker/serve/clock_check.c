#include "worker/serve/clock_check.h"

#include "device/device.h"

// Two sound clocks differ by far less.
#define PACE_TOLERANCE 1.25
#define SLACK_US 100.0
// A busy host may be slow to queue a batch or to notice its end, but not this slow time after time.
#define UNEXPLAINED_FACTOR 100.0
#define UNEXPLAINED_US 500.0

enum { MOST_UNEXPLAINED = 3 };

void clock_check_begin(ClockCheck *check)
{
    *check = (ClockCheck){.broken = check->broken, .confirmed = check->confirmed};
}

static bool fits_within(double inner_us, double outer_us)
{
    return inner_us <= outer_us * PACE_TOLERANCE + SLACK_US;
}

// These bounds hold however busy the host is: the time between two batches is at least the host's
// pause between them, and both together take at most the host's time for both.
static bool keeps_pace(const ClockReading *first, const ClockReading *later)
{
    return fits_within(later->device_end - first->device_start,
                       later->host_end - first->host_start) &&
           fits_within(later->host_start - first->host_end,
                       later->device_start - first->device_end);
}

bool clock_check_accept(ClockCheck *check, const ClockReading *reading)
{
    if (check->broken)
        return false;
    double device_us = reading->device_end - reading->device_start;
    double host_us = reading->host_end - reading->host_start;
    bool explains = host_us <= UNEXPLAINED_FACTOR * device_us + UNEXPLAINED_US;
    check->unexplained = explains ? 0 : check->unexplained + 1;
    if (device_time_is_possible(device_us / reading->launches) && fits_within(device_us, host_us) &&
        (!check->readings || keeps_pace(&check->first, reading)) &&
        check->unexplained < MOST_UNEXPLAINED) {
        if (!check->readings++)
            check->first = *reading;
        return true;
    }
    // A sound clock wraps or is set now and then, so one that was confirmed gets another chance.
    check->broken = !check->confirmed;
    check->confirmed = false;
    check->doubted = true;
    check->readings = 0;
    return false;
}

void clock_check_end(ClockCheck *check)
{
    check->confirmed |= !check->doubted && check->readings > 1;
}
