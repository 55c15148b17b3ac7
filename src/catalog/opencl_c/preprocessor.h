// The preprocessor's state, shared by its directives, its macros and its conditions.
#pragma once

#include "catalog/opencl_c/token.h"

typedef enum {
    MACRO_UNDEFINED,
    MACRO_OBJECT,
    MACRO_FUNCTION,
    MACRO_UNDECIDED, // the branches of an undecided #if left it different
} MacroKind;

typedef struct Macro {
    MacroKind kind;
    bool variadic;
    VECTOR(Symbol *) parameters;
    const SourceToken *body;
    size_t length;
    VECTOR(const struct Macro *)
    possibilities;   // of an undecided one; NULL is among them as in Symbol
    Symbol *decider; // of an undecided one: the driver's macro behind it
} Macro;

typedef struct {
    Symbol *symbol;
    const Macro *macro;
} MacroState;

typedef VECTOR(MacroState) MacroStates;

typedef struct {
    char *path;
    SourceTokens tokens;
    bool once;
} TokenFile;

typedef struct {
    size_t file, position;
    size_t conditionals; // that were open at its start
} FileCursor;

// An #if up to its #endif.
typedef struct {
    bool taken; // a branch so far is certain to be, if no earlier one is
    bool skipping;
    Symbol *decider;      // NULL unless a branch is undecided
    size_t branches;      // undecided ones that have ended
    size_t first_change;  // in the preprocessor's `changes`
    MacroStates outcomes; // what those branches left
} Conditional;

typedef struct {
    Symbols symbols;
    VECTOR(TokenFile) files;
    Strings folders; // of -I
    char *folder;    // the program's current one
    Strings includes;
    VECTOR(FileCursor) open_files;
    VECTOR(Conditional) conditionals;
    size_t undecided; // how many of them are
    VECTOR(Macro *) macros;
    MacroStates changes;  // what to restore at the end of an undecided branch
    Symbol *just_tested;  // by the directive before this one
    bool in_invocation;   // directives are being read among a macro's arguments
    SourceTokens pending; // read from the files, but not yet expanded
    SourceTokens output;
    size_t work, bytes; // done, and read
    bool stopped;       // by a limit
    char *doubt;        // the first reason why the compiler may see something else than `output`
} Preprocessor;

// Which possibility each undecided macro has, in one of the ways to expand some text.
typedef struct {
    const Macro *macro;
    size_t chosen, count;
} MacroChoice;

typedef VECTOR(MacroChoice) MacroChoices;

// preprocessor.c

// `options` are a build's. Fills `output` and perhaps `doubt`.
void preprocessor_run(Preprocessor *preprocessor, const char *text, const char *name,
                      const char *options);
void preprocessor_free(Preprocessor *preprocessor);
// `place` may be NULL.
void preprocessor_doubt(Preprocessor *preprocessor, const SourceToken *place, const char *format,
                        ...) PRINTF_LIKE(3, 4);
// Counts work against the limit. False once it has stopped.
bool preprocessor_spend(Preprocessor *preprocessor, size_t work);
// Obeys directives until `pending` has grown. False at the end.
bool preprocessor_read(Preprocessor *preprocessor);
// Whether the file goes on with an opening bracket.
bool preprocessor_is_at_bracket(const Preprocessor *preprocessor);

// files.c

void preprocessor_open_text(Preprocessor *preprocessor, const char *path, const char *text);
// Opens the #defines and #undefs that the options stand for.
void preprocessor_open_options(Preprocessor *preprocessor, const char *options);
// These take a whole directive, from its name on.
void preprocessor_include(Preprocessor *preprocessor, const SourceToken *line, size_t count);

// macro.c

void macro_define(Preprocessor *preprocessor, const SourceToken *line, size_t count);
// Puts the macros back as they were before the branch, and notes what it made of them.
void macros_end_branch(Preprocessor *preprocessor, Conditional *conditional);
void macros_merge_branches(Preprocessor *preprocessor, Conditional *conditional);
// Never an undecided one.
const Macro *macro_choose(const Symbol *symbol, MacroChoices *choices);
// The driver's macro behind the first of the choices.
Symbol *macro_decider(const MacroChoices *choices);
// Goes on to another combination. False after the last.
bool macro_next_choices(MacroChoices *choices);
void macro_free(Macro *macro);

// expand.c

enum { MOST_MACRO_CHOICES = 256, DEEPEST_SOURCE_NESTING = 200 };

void macros_expand_files(Preprocessor *preprocessor);
// The rest of a directive. It also answers `defined`, or leaves the name if only the driver can.
void macros_expand_line(Preprocessor *preprocessor, const SourceToken *line, size_t count,
                        MacroChoices *choices, SourceTokens *output);

// condition.c

// Of an #if, #ifdef, #elif and so on. If only the driver can tell, it gives the macro to blame.
Symbol *condition_evaluate(Preprocessor *preprocessor, const SourceToken *line, size_t count,
                           bool *holds);
// Whether the driver may have defined a name that the source hasn't.
bool condition_depends_on_driver(const Symbol *symbol);
