// Keeping the meaning of clDNN's and OpenVINO's caches in a three-way merge. What one side did to
// the base was done on purpose, and is taken. What only comes of combining the sides is refused.
// `own` is as in edit/foreign_entries.h.
#pragma once

#include "cache/merge/merge.h"

// Whether there is a base with entries for those programs, and every side is an edit of it.
// Otherwise nobody chose to mix the files, and they are checked as in a merge without a base.
bool three_way_shares_foreign_base(const Merge *merge, const Strings *own);
// Refuses a result in which a layer finds what it finds in no side, or in which one side's change
// hides an entry that another has added or changed.
bool three_way_check(const Merge *merge, const Cache *result, const Strings *own, Error *error);
