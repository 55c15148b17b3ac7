// Going on from where earlier runs stopped.
#pragma once

#include "tune/run/item.h"

// Gives the group's open items the journal's trials that still hold. It writes nothing.
bool resume_from_journal(const TuneItems *items, const DeviceGroup *group,
                         const TuneRequest *request, Task *task, Error *error);
