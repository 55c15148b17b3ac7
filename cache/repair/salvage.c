#include "cache/repair/salvage.h"

#include "base/map.h"
#include "cache/repair/damaged_text.h"

#include <string.h>

// It takes entries whose section's name is lost. No device reads it, and lint reports it.
static const char nameless[] = "unknown";

typedef struct Section {
    const char *name;
    Slice lead, colon; // the white space before its name, and what lies between that and its brace
    VECTOR(struct Section *) sections;
    Map positions; // of those, by name
    Text entries;
} Section;

// The names that were last read at each level. Any may be NULL.
typedef struct {
    const DamagedPiece *version, *units, *kind;
    int64_t closed; // braces since the last name or entry
} Position;

typedef struct {
    const char *start;
    int64_t unclosed; // braces in the whole text; negative if too many close
    Section root;
    Position now, at_conflict, after_ours;
    PieceKind conflict; // the last marker
} Builder;

static Slice lead_of(const Builder *builder, const DamagedPiece *piece)
{
    const char *end = piece->text.start, *at = end;
    while (at > builder->start && (at[-1] == ' ' || at[-1] == '\t'))
        at--;
    at -= at > builder->start && at[-1] == '\n';
    at -= at > builder->start && at[-1] == '\r';
    return (Slice){at, (size_t)(end - at)};
}

// As it is written between the name and `value`, if that is sound.
static Slice colon_of(const DamagedPiece *piece, const char *value)
{
    const char *at = piece->text.start + strlen(piece->name) + 2;
    const char *colon = at < value && at[-1] == '"' ? at + strspn(at, " \t\r\n") : NULL;
    bool sound = colon && *colon == ':' && colon + 1 + strspn(colon + 1, " \t\r\n") == value;
    return sound ? (Slice){at, (size_t)(value - at)} : (Slice){": ", 2};
}

static Section *child(const Builder *builder, Section *parent, const DamagedPiece *piece,
                      const char *otherwise)
{
    const char *name = piece ? piece->name : otherwise;
    size_t position = parent->sections.count;
    if (!map_get(&parent->positions, name, &position)) {
        Section *section = xmalloc(sizeof *section);
        *section = (Section){name, {"", 0}, {": ", 2}};
        if (piece) {
            section->lead = lead_of(builder, piece);
            section->colon = colon_of(piece, piece->text.start + piece->text.length - 1);
        }
        map_set(&parent->positions, name, position);
        vector_push(&parent->sections, section);
    }
    return parent->sections.items[position];
}

static bool is_version_2(const DamagedPiece *version)
{
    return version && strcmp(version->name, "version_2") == 0;
}

// A key says which version it belongs to, whatever has become of the names above it.
static void add_entry(Builder *builder, const DamagedPiece *entry)
{
    const Position *now = &builder->now;
    bool is_hash = !entry->name[strspn(entry->name, "0123456789")];
    bool has_kind = now->kind ? !is_hash : is_version_2(now->version) && strchr(entry->name, ';');
    Section *section = &builder->root;
    if (has_kind || now->version)
        section =
            child(builder, section, has_kind == is_version_2(now->version) ? now->version : NULL,
                  has_kind ? "version_2" : "version_1");
    section = child(builder, section, now->units, nameless);
    if (has_kind)
        section = child(builder, section, now->kind, nameless);
    text_separate(&section->entries, ",");
    text_append_slice(&section->entries, lead_of(builder, entry));
    text_printf(&section->entries, "\"%s\"", entry->name);
    text_append_slice(&section->entries, colon_of(entry, entry->value.start));
    text_append_slice(&section->entries, entry->value);
}

// Whether the section is a flat one, after a version. Where the braces don't add up, the
// indentation tells, if there is any.
static bool leaves_version(const Builder *builder, const DamagedPiece *units)
{
    const Position *now = &builder->now;
    Slice lead = lead_of(builder, units), outer = lead_of(builder, now->version);
    if (builder->unclosed && outer.length > 1 && strchr("\r\n", *outer.start) &&
        strchr(" \t", outer.start[outer.length - 1]))
        return lead.length == outer.length && memcmp(lead.start, outer.start, lead.length) == 0;
    return builder->unclosed >= 0 && now->closed >= 1 + !!now->units + !!now->kind;
}

static void follow_marker(Builder *builder, PieceKind marker)
{
    if (marker == PIECE_OURS) {
        builder->at_conflict = builder->now;
    } else if (marker == PIECE_THEIRS && builder->conflict == PIECE_OURS) {
        builder->after_ours = builder->now;
        builder->now = builder->at_conflict;
    } else if (marker == PIECE_CONFLICT_END && builder->conflict == PIECE_THEIRS) {
        // What follows belongs to both sides. If only one has begun a section, it goes there.
        if (builder->now.units == builder->at_conflict.units &&
            builder->now.kind == builder->at_conflict.kind)
            builder->now = builder->after_ours;
    } else {
        return;
    }
    builder->conflict = marker;
}

static void follow(Builder *builder, const DamagedPiece *piece)
{
    Position *now = &builder->now;
    switch (piece->kind) {
    case PIECE_ENTRY:
        add_entry(builder, piece);
        now->closed = 0;
        break;
    case PIECE_VERSION:
        *now = (Position){piece};
        break;
    case PIECE_UNITS:
        *now = (Position){now->version && !leaves_version(builder, piece) ? now->version : NULL,
                          piece};
        break;
    case PIECE_KIND:
        *now = (Position){now->version, now->units, piece};
        break;
    case PIECE_OPEN:
        now->closed--;
        break;
    case PIECE_CLOSE:
        // An empty flat section keeps clDNN from section 24, so it stays.
        if (now->units && piece == now->units + 1 && !now->version)
            child(builder, &builder->root, now->units, nameless);
        now->closed++;
        break;
    case PIECE_DAMAGE:
        break;
    default:
        follow_marker(builder, piece->kind);
    }
}

// Appends the section from its brace on, and frees what is in it.
static void write_section(Section *section, Text *text)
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
    DamagedPieces pieces = damaged_read(damaged);
    Builder builder = {text_view(damaged), .root.lead = {"", 0}};
    for (size_t i = 0; i < damaged->length; i++)
        builder.unclosed += (damaged->data[i] == '{') - (damaged->data[i] == '}');
    vector_each (piece, &pieces)
        follow(&builder, piece);
    count_losses(damaged, &pieces, salvage);
    const Slice *first = builder.root.sections.count ? &builder.root.sections.items[0]->lead : NULL;
    if (first && first->length && strchr("\r\n", *first->start))
        builder.root.lead = (Slice){first->start, strspn(first->start, "\r\n")};
    Text text = {0};
    write_section(&builder.root, &text);
    text_append_slice(&text, builder.root.lead);
    damaged_free(&pieces);
    return text;
}
