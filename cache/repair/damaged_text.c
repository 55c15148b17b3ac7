#include "cache/repair/damaged_text.h"

#include "cache/format/record.h"

#include <ctype.h>
#include <string.h>

// Longer numbers are hashes.
enum { MOST_UNITS_DIGITS = 6, MOST_NAME_BYTES = 64, MOST_STRAY_BYTES = 200 };

static const char spaces[] = " \t\r\n";

typedef struct {
    const char *start, *end;
    DamagedPieces pieces;
    bool expects_section; // the last thing read was a brace or a section's name
} DamageReader;

static bool is_word(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

static void add(DamageReader *reader, PieceKind kind, const char *start, const char *end,
                char *name)
{
    vector_push(&reader->pieces, (DamagedPiece){kind, {start, (size_t)(end - start)}, name});
}

// Just past the closing quote of the name that starts here, or NULL.
static const char *quoted_name_end(const char *at)
{
    if (*at != '"')
        return NULL;
    const char *end = at + 1 + strcspn(at + 1, "\"{}[]\n");
    if (*end != '"' || strchr(":, ", at[1]) || end == at + 1)
        return NULL;
    if (!memchr(at, '\\', (size_t)(end - at)))
        return end + 1;
    SCOPED_JSON cJSON *name = cJSON_ParseWithLength(at, (size_t)(end + 1 - at));
    return name ? end + 1 : NULL;
}

// A stray quote inside a key would make its second half look like a key.
static bool follows_half_a_key(const DamageReader *reader, const char *quote)
{
    const char *at = quote;
    while (at > reader->start && !strchr("\"{}[] \t\r\n", at[-1]))
        at--;
    return at < quote && at > reader->start && at[-1] == '"' && is_word(*at);
}

// Just past the entry that starts here, or NULL. Its key and value are whole, but not always the
// colon between them.
static const char *entry_end(const DamageReader *reader, const char *at, const char **value)
{
    const char *key_end = quoted_name_end(at), *end = NULL;
    if (!key_end || follows_half_a_key(reader, at))
        return NULL;
    *value = key_end + strspn(key_end, ":,; \t\r\n");
    if (**value != '[')
        return NULL;
    SCOPED_JSON cJSON *json =
        cJSON_ParseWithLengthOpts(*value, (size_t)(reader->end - *value), &end, false);
    bool whole = value_is_well_formed(json) && !memchr(*value, '\0', (size_t)(end - *value));
    return whole ? end : NULL;
}

static const char *read_entry(DamageReader *reader, const char *at)
{
    const char *value, *end = entry_end(reader, at, &value);
    if (!end)
        return NULL;
    add(reader, PIECE_ENTRY, at, end, xasprintf("%.*s", (int)strcspn(at + 1, "\""), at + 1));
    vector_last(&reader->pieces)->value = (TextSlice){value, (size_t)(end - value)};
    reader->expects_section = false;
    return end;
}

// PIECE_DAMAGE for a name that no section of a sound cache has.
static PieceKind kind_of_name(const char *name)
{
    size_t length = strlen(name);
    if (strcmp(name, "version_1") == 0 || strcmp(name, "version_2") == 0)
        return PIECE_VERSION;
    if (length && length <= MOST_UNITS_DIGITS && strspn(name, "0123456789") == length)
        return PIECE_UNITS;
    return length > 2 && strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == length ? PIECE_KIND
                                                                               : PIECE_DAMAGE;
}

// Copies the word that starts here. Returns its end.
static const char *take_word(const char *at, Text *word)
{
    for (; is_word(*at) && word->length < MOST_NAME_BYTES; at++)
        text_append_bytes(word, at, 1);
    return at;
}

// Whether a section's first member starts here: an entry, or another section.
static bool starts_member(const DamageReader *reader, const char *at)
{
    const char *value, *end = quoted_name_end(at);
    if (!end || entry_end(reader, at, &value))
        return end != NULL;
    end += strspn(end, spaces);
    return *end == ':' && end[1 + strspn(end + 1, spaces)] == '{';
}

// Where the members of the section start whose name ends here, or NULL if it is no section. The
// brace may be missing, or lie behind stray text.
static const char *members_start(const DamageReader *reader, const char *name_end)
{
    for (const char *at = name_end; at < reader->end && at < name_end + MOST_STRAY_BYTES; at++) {
        if (*at == '{')
            return text_starts_with(at + 1 + strspn(at + 1, spaces), "\"tunescope") ? NULL : at + 1;
        if (starts_member(reader, at))
            return reader->expects_section ? at : NULL;
        // Past a bracket or a comma, more words are those of an entry's value or of a record.
        if (is_word(*at) && at[-1] == '"' && strcspn(name_end, "[,") < (size_t)(at - name_end))
            return NULL;
        if (*at == ']' && at[1] != ':' && (at == name_end || isdigit((unsigned char)at[-1])))
            return NULL;
    }
    return NULL;
}

// Whether the word is a field's value, or the end of one, in the records of a damaged entry.
static bool is_in_a_record(const DamageReader *reader, const char *at)
{
    if (!reader->pieces.count || vector_last(&reader->pieces)->kind != PIECE_DAMAGE)
        return false;
    TextSlice before = vector_last(&reader->pieces)->text;
    const char *last = before.start + before.length - 1;
    if (*last == '"' && last + 1 == at && *at != '"')
        return true;
    return before.length > 1 && last + 1 + strspn(last + 1, spaces) == at &&
           ((*last == ':' && last[-1] == '"') || (*last == '=' && is_word(last[-1])));
}

// A section's name has at least one of its quotes, and may be split by one stray character.
static const char *read_section(DamageReader *reader, const char *at)
{
    SCOPED Text name = {0};
    const char *end = take_word(at + (*at == '"'), &name);
    if (*at == '"' && name.length && *end && is_word(end[1])) {
        SCOPED Text rest = {0};
        const char *rest_end = take_word(end + 1, &rest);
        if (rest_end[0] == '"' && rest_end[1 + strspn(rest_end + 1, spaces)] == ':') {
            text_append(&name, text_view(&rest));
            end = rest_end;
        }
    }
    PieceKind kind = kind_of_name(text_view(&name));
    const char *members = NULL;
    if (kind != PIECE_DAMAGE && (*at == '"' || (*end == '"' && !follows_half_a_key(reader, at)))) {
        members = members_start(reader, end + (*end == '"'));
    } else if (reader->expects_section && (end = quoted_name_end(at))) {
        // Any other name must be whole, and have an entry or a section after it.
        const char *brace = end + strspn(end, ": \t\r\n");
        const char *first = *brace == '{' ? brace + 1 + strspn(brace + 1, spaces) : NULL;
        if (first && !text_starts_with(at, "\"config\"") && starts_member(reader, first)) {
            text_clear(&name);
            text_append_bytes(&name, at + 1, (size_t)(end - at - 2));
            kind = PIECE_UNITS;
            members = brace + 1;
        }
    }
    if (members) {
        add(reader, kind, at, members, text_take(&name));
        reader->expects_section = true;
    }
    return members;
}

static const char *line_end(const DamageReader *reader, const char *at)
{
    const char *end = memchr(at, '\n', (size_t)(reader->end - at));
    return end ? end : reader->end;
}

static const char *read_marker(DamageReader *reader, const char *at)
{
    static const struct {
        const char *start;
        PieceKind kind;
    } markers[] = {
        {"<<<<<<<", PIECE_OURS}, {"=======", PIECE_THEIRS}, {">>>>>>>", PIECE_CONFLICT_END}};
    if (at > reader->start && at[-1] != '\n')
        return NULL;
    if (text_starts_with(at, "|||||||")) {
        const char *theirs = strstr(at, "\n=======");
        return theirs ? theirs : line_end(reader, at);
    }
    for (size_t i = 0; i < COUNT_OF(markers); i++) {
        if (!text_starts_with(at, markers[i].start))
            continue;
        // Where a marker has lost its line break, the rest of the line is the cache's.
        const char *end = at + strcspn(at, "\"\n");
        add(reader, markers[i].kind, at, end, NULL);
        reader->expects_section = true;
        return end;
    }
    return NULL;
}

static const char *read_other(DamageReader *reader, const char *at)
{
    const char *end = at + 1;
    while (is_word(*at) && is_word(*end))
        end++;
    if (*at == '{' || *at == '}') {
        add(reader, *at == '{' ? PIECE_OPEN : PIECE_CLOSE, at, end, NULL);
        reader->expects_section = true;
    } else if (*at == ']' && at > reader->start && at[-1] == '}') {
        reader->expects_section = false;
    }
    if (*at && strchr("{}, \t\r\n", *at))
        return end;
    DamagedPiece *last = reader->pieces.count ? vector_last(&reader->pieces) : NULL;
    if (last && last->kind == PIECE_DAMAGE)
        last->text.length = (size_t)(end - last->text.start);
    else
        add(reader, PIECE_DAMAGE, at, end, NULL);
    return end;
}

DamagedPieces damaged_read(const Text *text)
{
    DamageReader reader = {text_skip_bom(text_view(text)), text_view(text) + text->length,
                           .expects_section = true};
    for (const char *at = reader.start, *next; at < reader.end; at = next) {
        next = read_marker(&reader, at);
        if (!next)
            next = read_entry(&reader, at);
        if (!next && (*at == '"' || is_word(*at)) && !is_in_a_record(&reader, at))
            next = read_section(&reader, at);
        if (!next)
            next = read_other(&reader, at);
    }
    return reader.pieces;
}

void damaged_free(DamagedPieces *pieces)
{
    vector_each (piece, pieces)
        free(piece->name);
    vector_free(pieces);
}
