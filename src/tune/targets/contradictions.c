// Tells later tunings which records `cache verify` found wrong, broken or slower.
#include "tune/targets/layers.h"

#include "base/file.h"
#include "tune/journal/journal.h"
#include "tune/targets/problems.h"

bool contradictions_write(const CacheVerification *verification, const char *journal_path,
                          Error *error)
{
    bool ok = true, is_journal = !file_exists(journal_path);
    vector_each (entry, &verification->entries) {
        if (!ok || !entry->ran || entry->result == VERIFIED_OK)
            continue;
        is_journal = is_journal || journal_read(journal_path, NULL, NULL, NULL, NULL, error);
        SCOPED_JSON cJSON *line =
            entry->is_problem
                ? problem_journal_line(entry->problem_size, verification->device,
                                       &entry->candidate.config, &entry->trial)
                : layer_journal_line(&entry->candidate, verification->device, &entry->trial);
        json_add_real(line, JOURNAL_CONTRADICTS, entry->recorded_us);
        ok = is_journal && journal_append(journal_path, line, error);
    }
    return ok;
}
