#include "tune/run/untuned.h"

#include "select/nearest.h"
#include "tune/run/best.h"

#include <math.h>

// A difference counts from two spreads on, but no noise excuses more than the largest.
#define LEAST_DIFFERENCE 0.01
#define LARGEST_DIFFERENCE 0.1
// A trial that is faster by this factor is stored without waiting for the final.
#define SURE_GAIN 1.5

enum { MOST_UNTUNED = 2 + 2 * MAX_VARIANTS };

static Candidate choose(const Subject *subject, const Selector *selector, const Layer *layer)
{
    Choice choice = selector_choose(selector, layer);
    const Layer *variant = subject_variant(subject, &choice.layer);
    bool runs = choice.kernel && choice.kernel->source && variant;
    return runs ? (Candidate){choice.kernel, variant, choice.config} : (Candidate){0};
}

static bool has_entry(const Subject *subject)
{
    for (size_t i = 0; i < MAX_VARIANTS; i++)
        if (subject->champions[i].has_entry)
            return true;
    return false;
}

void untuned_find(Subject *subject, const TuneRequest *request)
{
    const Site *site = subject->site;
    Selector plain = {request->catalog, subject->device, &request->forced, &request->denied};
    Selector cached = plain;
    cached.cache = site->cache;
    cached.offline = site->offline;
    cached.neighbours = site->neighbours;
    const NamedLayer *opening = layer_list_find(&request->openings, subject->layer->name);
    subject->baseline = choose(subject, &plain, &subject->layer->layer);
    Candidate in_use =
        has_entry(subject) ? (Candidate){0} : choose(subject, &cached, &subject->layer->layer);
    if (!candidate_equal(&in_use, &subject->baseline))
        subject->in_use = in_use;
    for (size_t i = 0; i < subject->variants->count; i++) {
        const Layer *variant = &subject->variants->items[i];
        subject->variant_defaults[i] = choose(subject, &plain, variant);
        if (!subject->champions[i].has_entry)
            subject->variants_in_use[i] = choose(subject, &cached, variant);
        // A network's layers start with the variants that fit together, as an untuned run does.
        if (opening && subject->variant_defaults[i].kernel &&
            subject_variant(subject, &opening->layer) == variant)
            subject->baseline = subject->variant_defaults[i];
    }
    subject->may_lack_untuned = true;
}

bool untuned_includes(const Subject *subject, const Candidate *candidate)
{
    ptrdiff_t variant = candidate->layer - subject->variants->items;
    return candidate_equal(candidate, &subject->in_use) ||
           candidate_equal(candidate, &subject->variant_defaults[variant]) ||
           candidate_equal(candidate, &subject->variants_in_use[variant]);
}

Attempt *untuned_comparison(const Subject *subject, const Candidate *candidate)
{
    vector_each (comparison, &subject->comparisons)
        if (candidate_equal(&comparison->candidate, candidate))
            return comparison;
    return NULL;
}

static const Attempt *result_of(const Subject *subject, const Candidate *candidate)
{
    const Attempt *attempt = standings_attempt(subject, candidate);
    return attempt ? attempt : untuned_comparison(subject, candidate);
}

double untuned_default_us(const Subject *subject)
{
    const Attempt *result = result_of(subject, &subject->baseline);
    return result ? result->time_us : 0;
}

static size_t list_needed(const Subject *subject, const Candidate *needed[MOST_UNTUNED])
{
    size_t count = 0;
    needed[count++] = &subject->baseline;
    needed[count++] = &subject->in_use;
    const Champion *leader = standings_leader(subject);
    for (size_t i = 0; i < MAX_VARIANTS; i++) {
        const Champion *champion = &subject->champions[i];
        if (champion->candidate.kernel && (!champion->incumbent || champion == leader)) {
            needed[count++] = &subject->variant_defaults[i];
            needed[count++] = &subject->variants_in_use[i];
        }
    }
    return count;
}

bool untuned_next(const Subject *subject, Candidate *candidate, bool *as_trial)
{
    const Candidate *needed[MOST_UNTUNED];
    for (size_t i = 0, count = list_needed(subject, needed); i < count; i++) {
        if (!needed[i]->kernel || result_of(subject, needed[i]))
            continue;
        const Arm *arm = subject_arm(subject, needed[i]);
        Point point = candidate_point(needed[i]);
        bool searched = arm && !arm->held_back, trial = searched && *as_trial;
        // Comparisons wait until there is something to compare, and go one at a time.
        if ((searched && !arm_is_open(arm, &point)) ||
            (!trial && (subject->comparing || !subject_has_passed(subject))))
            continue;
        *candidate = *needed[i];
        *as_trial = trial;
        return true;
    }
    return false;
}

void untuned_add_comparison(Subject *subject, Attempt attempt)
{
    vector_push(&subject->comparisons, attempt);
    if (attempt.status != TRIAL_OK)
        strings_printf(&subject->notes, "%s: the untuned choice, %s, failed: %s",
                       subject->layer->name, attempt.candidate.kernel->name, attempt.reason);
    subject->changed = true;
    untuned_admit(subject);
}

void untuned_enter(const Subject *subject, const Champion *leader, Contest *contest)
{
    vector_each (comparison, &subject->comparisons) {
        const Candidate *candidate = &comparison->candidate;
        if (comparison->status == TRIAL_OK &&
            (candidate_equal(candidate, &subject->baseline) ||
             candidate_equal(candidate, &subject->in_use) ||
             (leader && candidate->layer == leader->candidate.layer)))
            contest_enter(contest, candidate);
    }
}

static bool is_named(const Subject *subject, const Champion *champion)
{
    const Entrant *entrant = subject_entrant(subject, champion->candidate.kernel->name);
    return entrant && entrant->named;
}

bool untuned_prevails(const Subject *subject, const Attempt *attempt, const Champion *champion)
{
    double noise = 2 * hypot(attempt->spread_us, champion->spread_us) / attempt->time_us;
    return attempt->status == TRIAL_OK && !is_named(subject, champion) &&
           champion->time_us / attempt->time_us - 1 >
               fmin(fmax(noise, LEAST_DIFFERENCE), LARGEST_DIFFERENCE);
}

static Admission judge(const Subject *subject, const Champion *champion, const Candidate *untuned)
{
    if (!untuned->kernel || candidate_equal(untuned, &champion->candidate) ||
        is_named(subject, champion))
        return (Admission){ADMIT_NOW};
    const Attempt *result = result_of(subject, untuned);
    if (!result)
        return (Admission){ADMIT_ONCE_COMPARED};
    // A trial on its own variant would have taken its place.
    if (result->status != TRIAL_OK ||
        (untuned->layer == champion->candidate.layer && standings_attempt(subject, untuned)))
        return (Admission){ADMIT_NOW};
    if (untuned_prevails(subject, result, champion))
        return (Admission){ADMIT_NEVER, untuned->kernel, result->time_us};
    bool sure = (result->confirmed && champion->confirmed) ||
                SURE_GAIN * champion->time_us < result->time_us;
    return (Admission){sure ? ADMIT_NOW : ADMIT_AT_END};
}

static Admission stricter(Admission a, Admission b)
{
    return b.when > a.when ? b : a;
}

// Selection takes the fastest entry of all variants, so the first to be stored hides this one too.
static Admission judge_for_layer(Subject *subject, const Champion *fastest,
                                 const Candidate *untuned)
{
    bool has_heir = untuned->kernel && standings_attempt(subject, untuned) &&
                    standings_champion(subject, untuned->layer)->admission.when == ADMIT_NOW;
    return has_heir ? (Admission){ADMIT_NOW} : judge(subject, fastest, untuned);
}

void untuned_admit(Subject *subject)
{
    const Champion *fastest = NULL;
    for (size_t i = 0; i < MAX_VARIANTS; i++) {
        Champion *champion = &subject->champions[i];
        champion->admission = (Admission){champion->awaits_pass ? ADMIT_ONCE_COMPARED : ADMIT_NOW};
        if (!champion->candidate.kernel || champion->has_entry)
            continue;
        champion->admission = stricter(judge(subject, champion, &subject->variant_defaults[i]),
                                       judge(subject, champion, &subject->variants_in_use[i]));
        if (champion->admission.when <= ADMIT_AT_END &&
            (!fastest || champion->time_us < fastest->time_us))
            fastest = champion;
    }
    if (!fastest || has_entry(subject))
        return;
    Admission first = stricter(judge_for_layer(subject, fastest, &subject->baseline),
                               judge_for_layer(subject, fastest, &subject->in_use));
    first = stricter(first, fastest->admission);
    for (Champion *each = subject->champions; each < subject->champions + MAX_VARIANTS; each++)
        each->admission = stricter(each->admission, first);
}

char *untuned_refusal(const Champion *champion)
{
    const Admission *admission = &champion->admission;
    if (admission->when != ADMIT_NEVER)
        return xstrdup(champion->refusal);
    return xasprintf(
        "it takes %.2f times as long as %s, which the layer has without it; to store it "
        "anyway, tune with --kernel %s",
        champion->time_us / admission->faster_us, admission->faster->name,
        champion->candidate.kernel->name);
}

cJSON *untuned_compared(const Subject *subject, const Champion *champion)
{
    cJSON *compared = cJSON_CreateArray();
    for (size_t i = 0; i < subject->variants->count; i++) {
        const Candidate *usual = &subject->variant_defaults[i];
        const Attempt *result = usual->kernel ? result_of(subject, usual) : NULL;
        if (!result || !result->confirmed || !champion->confirmed ||
            result->time_us < NEAREST_LEAST_GAIN * champion->time_us)
            continue;
        char *name = nearest_default_name(usual->kernel, usual->layer);
        cJSON_AddItemToArray(compared, cJSON_CreateString(name));
        free(name);
    }
    return compared;
}
