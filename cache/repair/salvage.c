#include "cache/repair/repair.h"

#include "base/map.h"
#include "cache/repair/damaged_text.h"

#include <string.h>

// It takes entries whose section's name is lost. No device reads it, and lint reports it.
static const char nameless[] = "unknown";

typedef struct SalvagedSection {
    const char *name;
    TextSlice lead;  // the white space before its name
    TextSlice colon; // what lies between its name and its brace
    VECTOR(struct SalvagedSection *) sections;
    Map positions; // of those, by name
    Text entries;
} SalvagedSection;

// The names that were last read at each level. Any may be NULL.
typedef struct {
    const DamagedPiece *version, *units, *kind;
    int64_t closed; // braces since the last name or entry
} SectionPath;

typedef struct {
    const char *start;
    int64_t unclosed; // braces in the whole text; negative if too many close
    SalvagedSection root;
    SectionPath now, at_conflict, after_ours;
    PieceKind conflict; // the last marker
} SalvageState;

static TextSlice lead_of(const SalvageState *state, const DamagedPiece *piece)
{
    const char *end = piece->text.start, *at = end;
    while (at > state->start && (at[-1] == ' ' || at[-1] == '\t'))
        at--;
    at -= at > state->start && at[-1] == '\n';
    at -= at > state->start && at[-1] == '\r';
    return (TextSlice){at, (size_t)(end - at)};
}

// As it is written between the name and `value`, if that is sound.
static TextSlice colon_of(const DamagedPiece *piece, const char *value)
{
    const char *at = piece->text.start + strlen(piece->name) + 2;
    const char *colon = at < value && at[-1] == '"' ? at + strspn(at, " \t\r\n") : NULL;
    bool sound = colon && *colon == ':' && colon + 1 + strspn(colon + 1, " \t\r\n") == value;
    return sound ? (TextSlice){at, (size_t)(value - at)} : (TextSlice){": ", 2};
}

static SalvagedSection *child(const SalvageState *state, SalvagedSection *parent,
                              const DamagedPiece *piece, const char *otherwise)
{
    const char *name = piece ? piece->name : otherwise;
    size_t position = parent->sections.count;
    if (map_add(&parent->positions, name, &position)) {
        SalvagedSection *section = xmalloc(sizeof *section);
        *section = (SalvagedSection){name, {"", 0}, {": ", 2}};
        if (piece) {
            section->lead = lead_of(state, piece);
            section->colon = colon_of(piece, piece->text.start + piece->text.length - 1);
        }
        vector_push(&parent->sections, section);
    }
    return parent->sections.items[position];
}

static bool is_version_2(const DamagedPiece *version)
{
    return version && strcmp(version->name, "version_2") == 0;
}

// A key says which version it belongs to, whatever has become of the names above it.
static void add_entry(SalvageState *state, const DamagedPiece *entry)
{
    const SectionPath *now = &state->now;
    bool is_hash = !entry->name[strspn(entry->name, "0123456789")];
    bool has_kind = now->kind ? !is_hash : is_version_2(now->version) && strchr(entry->name, ';');
    SalvagedSection *section = &state->root;
    if (has_kind || now->version)
        section =
            child(state, section, has_kind == is_version_2(now->version) ? now->version : NULL,
                  has_kind ? "version_2" : "version_1");
    section = child(state, section, now->units, nameless);
    if (has_kind)
        section = child(state, section, now->kind, nameless);
    text_separate(&section->entries, ",");
    text_append_slice(&section->entries, lead_of(state, entry));
    text_printf(&section->entries, "\"%s\"", entry->name);
    text_append_slice(&section->entries, colon_of(entry, entry->value.start));
    text_append_slice(&section->entries, entry->value);
}

// Whether the section is a flat one, after a version. Where the braces don't add up, the
// indentation tells, if there is any.
static bool leaves_version(const SalvageState *state, const DamagedPiece *units)
{
    const SectionPath *now = &state->now;
    TextSlice lead = lead_of(state, units), outer = lead_of(state, now->version);
    if (state->unclosed && outer.length > 1 && strchr("\r\n", *outer.start) &&
        strchr(" \t", outer.start[outer.length - 1]))
        return lead.length == outer.length && memcmp(lead.start, outer.start, lead.length) == 0;
    return state->unclosed >= 0 && now->closed >= 1 + !!now->units + !!now->kind;
}

static void follow_marker(SalvageState *state, PieceKind marker)
{
    if (marker == PIECE_OURS) {
        state->at_conflict = state->now;
    } else if (marker == PIECE_THEIRS && state->conflict == PIECE_OURS) {
        state->after_ours = state->now;
        state->now = state->at_conflict;
    } else if (marker == PIECE_CONFLICT_END && state->conflict == PIECE_THEIRS) {
        // What follows belongs to both sides. If only one has begun a section, it goes there.
        if (state->now.units == state->at_conflict.units &&
            state->now.kind == state->at_conflict.kind)
            state->now = state->after_ours;
    } else {
        return;
    }
    state->conflict = marker;
}

static void follow(SalvageState *state, const DamagedPiece *piece)
{
    SectionPath *now = &state->now;
    switch (piece->kind) {
    case PIECE_ENTRY:
        add_entry(state, piece);
        now->closed = 0;
        break;
    case PIECE_VERSION:
        *now = (SectionPath){piece};
        break;
    case PIECE_UNITS:
        *now = (SectionPath){now->version && !leaves_version(state, piece) ? now->version : NULL,
                             piece};
        break;
    case PIECE_KIND:
        *now = (SectionPath){now->version, now->units, piece};
        break;
    case PIECE_OPEN:
        now->closed--;
        break;
    case PIECE_CLOSE:
        // An empty flat section keeps clDNN from section 24, so it stays.
        if (now->units && piece == now->units + 1 && !now->version)
            child(state, &state->root, now->units, nameless);
        now->closed++;
        break;
    case PIECE_DAMAGE:
        break;
    default:
        follow_marker(state, piece->kind);
    }
}

// Appends the section from its brace on, and frees what is in it.
static void write_section(SalvagedSection *section, Text *text)
{
    text_append(text, "{");
    text_append(text, text_view(&section->entries));
    vector_each (item, &section->sections) {
        if (item != section->sections.items)
            text_append(text, ",");
        text_append_slice(text, (*item)->lead);
        text_printf(text, "\"%s\"", (*item)->name);
        text_append_slice(text, (*item)->colon);
        write_section(*item, text);
        free(*item);
    }
    if (memchr(section->lead.start, '\n', section->lead.length) &&
        (section->entries.length || section->sections.count))
        text_append_slice(text, section->lead);
    text_append(text, "}");
    text_free(&section->entries);
    vector_free(&section->sections);
    map_free(&section->positions);
}

static void count_losses(const Text *damaged, const DamagedPieces *pieces, Salvage *salvage)
{
    size_t line = 1;
    const char *counted = text_view(damaged);
    vector_each (piece, pieces) {
        salvage->entries += piece->kind == PIECE_ENTRY;
        if (piece->kind != PIECE_DAMAGE)
            continue;
        for (; counted < piece->text.start; counted++)
            line += *counted == '\n';
        salvage->lost_bytes += piece->text.length;
        if (!salvage->lines.count || *vector_last(&salvage->lines) != line)
            vector_push(&salvage->lines, line);
    }
}

Text salvage_text(const Text *damaged, Salvage *salvage)
{
    SCOPED_WITH(damaged_free) DamagedPieces pieces = damaged_read(damaged);
    SalvageState state = {text_view(damaged), .root.lead = {"", 0}};
    for (size_t i = 0; i < damaged->length; i++)
        state.unclosed += (damaged->data[i] == '{') - (damaged->data[i] == '}');
    vector_each (piece, &pieces)
        follow(&state, piece);
    count_losses(damaged, &pieces, salvage);
    const TextSlice *first = state.root.sections.count ? &state.root.sections.items[0]->lead : NULL;
    if (first && first->length && strchr("\r\n", *first->start))
        state.root.lead = (TextSlice){first->start, strspn(first->start, "\r\n")};
    Text text = {0};
    write_section(&state.root, &text);
    text_append_slice(&text, state.root.lead);
    return text;
}
