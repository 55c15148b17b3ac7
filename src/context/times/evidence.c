#include "context/times/evidence.h"

#include <string.h>

enum { SECONDS_PER_DAY = 24 * 60 * 60, MOST_DAYS_AGO = 6 };

static const KnownTime *rival_configuration(const TimedRow *row, const KnownTimes *known,
                                            const KnownTime *own)
{
    const char *fingerprint = timed_row_fingerprint(row, row->kernel);
    SCOPED KnownList ranked =
        fingerprint ? known_rank(known, &row->keys, row->kernel, fingerprint) : (KnownList){0};
    const KnownTime *rival = NULL;
    // One that beats the choice matters more than the default.
    vector_each (time, &ranked)
        if (*time != own && (*time)->time_us > 0 &&
            (!rival ||
             ((*time)->is_default && own && !rival->is_default &&
              !(rival->time_us < own->time_us &&
                statistics_margin(own->time_us, own->spread_us, rival->time_us, rival->spread_us)
                    .is_clear))))
            rival = *time;
    return rival;
}

Evidence evidence_find(const TimedRow *row, const KnownTimes *known, const Strings *usable)
{
    if (!row->kernel)
        return (Evidence){0};
    // Where it was measured beside the others, that time is the one to compare.
    const KnownTime *own = timed_row_known(row, known);
    Evidence evidence = {own ? row_time_of(own) : row->time, own && own->reason ? own : NULL};
    vector_each (kernel, usable) {
        if (strcmp(*kernel, row->kernel) == 0)
            continue;
        const KnownTime *best = timed_row_best(row, known, *kernel);
        evidence.others++;
        evidence.untimed += !best;
        if (best && best->time_us > 0 &&
            (!evidence.rival || best->time_us < evidence.rival->time_us))
            evidence.rival = best;
    }
    if (!evidence.others)
        evidence.rival = rival_configuration(row, known, own);
    const KnownTime *rival = evidence.rival;
    if (!rival)
        return evidence;
    evidence.rival_is_own_kernel = !evidence.others;
    evidence.rival_in_other_variant = true;
    for (size_t i = 0; i < row->own_keys; i++)
        evidence.rival_in_other_variant &= strcmp(row->keys.items[i], rival->key) != 0;
    if (evidence.own.time_us > 0)
        evidence.margin = statistics_margin(evidence.own.time_us, evidence.own.spread_us,
                                            rival->time_us, rival->spread_us);
    return evidence;
}

static long local_day(time_t at, struct tm *date)
{
    localtime_r(&at, date);
    return (at + date->tm_gmtoff) / SECONDS_PER_DAY;
}

char *evidence_date(time_t at, time_t now)
{
    struct tm date = {0};
    long days = local_day(now, &date);
    days -= local_day(at, &date);
    if (at <= 0)
        return xstrdup("at an unknown time");
    if (days == 0 || days == 1)
        return xstrdup(days ? "yesterday" : "today");
    if (days > 0 && days <= MOST_DAYS_AGO)
        return xasprintf("%ld days ago", days);
    return xasprintf("on %d-%02d-%02d", date.tm_year + 1900, date.tm_mon + 1, date.tm_mday);
}

static void append_dates(const Evidence *evidence, time_t now, Text *text)
{
    SCOPED char *own = evidence_date(evidence->own.at, now);
    SCOPED char *other = evidence_date(evidence->rival->at, now);
    if (!evidence->own.at)
        text_printf(text, ", by its time in the %s and the other's measured %s",
                    evidence->own.by == TIMED_BY_CACHE ? "cache" : "last run", other);
    else if (strcmp(own, other) == 0)
        text_printf(text, ", measured %s", own);
    else
        text_printf(text, ", measured %s and the other %s", own, other);
}

static void append_comparison(const Evidence *evidence, const char *times, Text *text)
{
    const KnownTime *rival = evidence->rival;
    const Margin *margin = &evidence->margin;
    bool wins = margin->factor > 1;
    double factor = wins ? margin->factor : 1 / margin->factor;
    if (margin->is_clear)
        text_printf(text, "%.*f%s %s than ", factor < 9.995 ? 2 : 1, factor, times,
                    wins ? "faster" : "slower");
    else
        text_printf(text, "within the noise (%.0f%%) of ", 100 * margin->noise);
    if (!evidence->rival_is_own_kernel)
        text_printf(text, "%s%s", wins && margin->is_clear ? "the next, " : "", rival->kernel);
    else if (rival->is_default)
        text_append(text, "the default configuration");
    else
        text_printf(text, "configuration %lld", (long long)rival->index);
    text_append(text, evidence->rival_in_other_variant ? " in another layout" : "");
}

char *evidence_describe(const Evidence *evidence, const char *times, time_t now)
{
    Text text = {0};
    if (evidence->fault) {
        SCOPED char *date = evidence_date(evidence->fault->at, now);
        return xasprintf("it failed %s: %s", date, evidence->fault->reason);
    }
    if (evidence->own.time_us <= 0)
        return xstrdup("it hasn't been timed on this device");
    if (!evidence->rival)
        return xstrdup(!evidence->others
                           ? "no other kernel is usable, and no other configuration has a time"
                       : evidence->untimed ? "no other kernel has a time on this device"
                                           : "every other usable kernel has failed");
    append_comparison(evidence, times, &text);
    append_dates(evidence, now, &text);
    if (evidence->untimed)
        text_printf(&text, "; %zu of %zu others untimed", evidence->untimed, evidence->others);
    return text_take(&text);
}
