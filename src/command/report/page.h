// The report: the results of several commands, in a page that draws them.
#pragma once

#include "command/job.h"

// On a job's thread, as subcommand_run. Adds each part's result to `content->data`; what a part
// lacks is a note there. With `brief`, `explain` is.
bool page_gather(Workspace *workspace, Task *task, bool brief, Outcome *content, Error *error);
// The whole HTML file. The caller frees it.
char *page_render(const cJSON *content);
