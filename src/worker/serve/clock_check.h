// Whether a device's clock can be trusted, by comparing it with the host's.
#pragma once

#include <stdbool.h>

// One batch of launches by both clocks, in microseconds. The host's span holds the device's.
typedef struct {
    double host_start, host_end;
    double device_start, device_end; // NAN where the driver gives none
    double launches;
} ClockReading;

// A zeroed one has seen nothing.
typedef struct {
    bool broken;     // only the host's clock is used from now on
    bool confirmed;  // it has kept pace with the host's through a measurement
    bool doubted;    // it gave an impossible reading in this measurement
    int readings;    // since `first`, with that one
    int unexplained; // the latest readings in a row that account for almost none of the host's time
    ClockReading first;
} ClockCheck;

void clock_check_begin(ClockCheck *check);
// Whether the device's times in the reading may be used.
bool clock_check_accept(ClockCheck *check, const ClockReading *reading);
void clock_check_end(ClockCheck *check);
