// Going on from where earlier runs stopped.
#pragma once

#include "tune/run/item.h"

// Gives the site's open subjects the journal's trials that still hold. It writes nothing.
bool resume_from_journal(const Subjects *subjects, const Site *site, const TuneRequest *request,
                         Task *task, Error *error);
