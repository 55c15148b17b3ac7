// Reading the text of a cache that isn't JSON. Quotes and braces can't be trusted to pair up, so
// entries and the names of sections are known by their own form.
#pragma once

#include "cache/format/whitespace.h"

typedef enum {
    PIECE_ENTRY,
    PIECE_VERSION,
    PIECE_UNITS,
    PIECE_KIND,
    PIECE_OPEN,   // an opening brace that is no section's
    PIECE_CLOSE,  // a closing brace
    PIECE_DAMAGE, // text that is none of these, nor punctuation
    // Git's conflict markers. The ancestor's lines are passed over.
    PIECE_OURS,
    PIECE_THEIRS,
    PIECE_CONFLICT_END,
} PieceKind;

typedef struct {
    PieceKind kind;
    TextSlice text;  // all of it; for a section, up to its brace
    char *name;      // of an entry or a section, as it is written
    TextSlice value; // of an entry
} DamagedPiece;

typedef VECTOR(DamagedPiece) DamagedPieces;

// They point into the text.
DamagedPieces damaged_read(const Text *text);
void damaged_free(DamagedPieces *pieces);
