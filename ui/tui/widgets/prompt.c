#include "ui/tui/widgets/prompt.h"

#include "base/number.h"
#include "ui/line_editor.h"
#include "ui/tui/terminal/draw.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include <readline/history.h>
#include <readline/readline.h>

enum { MOST_LINES = 4 };

static struct {
    PromptKind kind;
    const char *unread;             // of the key being pressed
    char character[MB_LEN_MAX + 1]; // the bytes so far of one that takes several
    char *finished;
    bool paste_was_cut;
    Strings completions;
} prompt = {.unread = ""};

static int read_byte(FILE *stream)
{
    (void)stream;
    return *prompt.unread ? (unsigned char)*prompt.unread++ : EOF;
}

static int has_byte(void)
{
    return *prompt.unread != '\0';
}

// The main loop draws after every key.
static void skip_redisplay(void)
{
}

// matches[0] is what they have in common. Paths are listed by their last part.
static void keep_completions(char **matches, int count, int longest)
{
    (void)longest;
    const char *slash = rl_filename_completion_desired ? strrchr(matches[0], '/') : NULL;
    for (int i = 1; i <= count; i++)
        strings_add(&prompt.completions, matches[i] + (slash ? slash + 1 - matches[0] : 0));
}

static void finish_line(char *line)
{
    prompt.finished = line;
    prompt.kind = PROMPT_CLOSED;
    rl_callback_handler_remove();
}

void prompt_start(Workspace *workspace)
{
    rl_prep_term_function = NULL;
    rl_deprep_term_function = NULL;
    rl_getc_function = read_byte;
    rl_input_available_hook = has_byte;
    rl_redisplay_function = skip_redisplay;
    rl_completion_display_matches_hook = keep_completions;
    rl_outstream = fopen("/dev/null", "we"); // some of its commands print by themselves
    line_editor_start(workspace);
    rl_initialize();
    rl_variable_bind("enable-bracketed-paste", "off");
    rl_variable_bind("bell-style", "none");
    rl_variable_bind("show-all-if-ambiguous", "on");
}

void prompt_open(PromptKind kind, const char *text)
{
    prompt.kind = kind;
    prompt.paste_was_cut = false;
    rl_inhibit_completion = kind == PROMPT_FILTER;
    rl_callback_handler_install(kind == PROMPT_FILTER ? "/" : ":", finish_line);
    using_history();
    rl_insert_text(text);
}

void prompt_close(void)
{
    strings_free(&prompt.completions);
    if (prompt.kind == PROMPT_CLOSED)
        return;
    rl_free_line_state();
    rl_callback_sigcleanup();
    finish_line(NULL);
}

PromptKind prompt_kind(void)
{
    return prompt.kind;
}

const char *prompt_text(void)
{
    return rl_line_buffer;
}

bool prompt_paste_was_cut(void)
{
    return prompt.paste_was_cut;
}

static bool is_searching(void)
{
    return RL_ISSTATE(RL_STATE_ISEARCH | RL_STATE_NSEARCH);
}

static bool cancels(const Key *key)
{
    if (strcmp(key->name, "Esc") == 0)
        return rl_get_keymap() != vi_insertion_keymap;
    if (strcmp(key->name, "Backspace") == 0)
        return rl_end == 0 && !is_searching();
    return strcmp(key->name, "Ctrl-c") == 0;
}

// In a search, readline takes a character that stops short for the end of the input. So this gives
// "" until the character is whole, and for bytes that are none.
static const char *whole_character(const Key *key)
{
    static char whole[sizeof prompt.character];
    size_t length = strlen(prompt.character);
    if ((unsigned char)key->bytes[0] < 0x80) {
        prompt.character[0] = '\0';
        return key->bytes;
    }
    prompt.character[length++] = key->bytes[0];
    prompt.character[length] = '\0';
    size_t taken = mbrlen(prompt.character, length, &(mbstate_t){0});
    strcpy(whole, taken == length ? prompt.character : "");
    if (taken != (size_t)-2)
        prompt.character[0] = '\0';
    return whole;
}

// A line break separates commands or words, but never finishes the line.
static void paste(const char *bytes)
{
    if (*bytes == '\n' && prompt.kind == PROMPT_FILTER)
        bytes = " ";
    if (rl_end >= LONGEST_PASTE_KIB * 1024)
        prompt.paste_was_cut = true;
    else if (!is_searching())
        rl_insert_text(bytes);
}

char *prompt_press(const Key *key)
{
    const char *bytes = whole_character(key);
    strings_free(&prompt.completions);
    if (cancels(key)) {
        prompt_close();
    } else if (key->pasted && (!is_searching() || *bytes == '\n')) {
        paste(bytes);
    } else if (prompt.paste_was_cut && strcmp(key->name, "Enter") == 0) {
        return NULL;
    } else if (strcmp(key->name, "Delete") != 0 || rl_end > 0) {
        prompt.paste_was_cut = false;
        for (prompt.unread = bytes; has_byte() && prompt.kind != PROMPT_CLOSED;)
            rl_callback_read_char();
        prompt.unread = "";
    }
    char *line = prompt.finished;
    prompt.finished = NULL;
    return line;
}

static void draw_completions(Rect area)
{
    const Strings *words = &prompt.completions;
    int width = 0;
    vector_each (word, words)
        width = (int)max_i64(width, draw_width(*word) + COLUMN_GAP);
    int64_t across = max_i64(1, (rect_inside(area).width + COLUMN_GAP) / width);
    int64_t rows = min_i64(ceil_div((int64_t)words->count, across), area.height - 3);
    char note[64] = "";
    if (rows * across < (int64_t)words->count)
        snprintf(note, sizeof note, "%zu in all; type more", words->count);
    Rect inside = draw_frame(rect_cut_bottom(&area, (int)rows + 2), "Completions", note, true);
    for (int64_t row = 0; row < rows; row++) {
        Pen pen = pen_next_line(&inside);
        for (int64_t i = row; i < min_i64(rows * across, (int64_t)words->count); i += rows)
            pen_cell(&pen, STYLE_PLAIN, width, 0, words->items[i]);
    }
}

// Breaks the line at the screen's edge, and finds the row and column of the byte at `cursor`.
static void break_line(const char *line, size_t cursor, int width, Strings *rows, int *x, int *y)
{
    const char *start = line;
    do {
        // Skipping may take one column more than it is asked to.
        const char *end = display_skip(start, width - 1);
        strings_printf(rows, "%.*s", (int)(end - start), start);
        if (line + cursor >= start) {
            SCOPED char *before = xstrndup(start, (size_t)(line + cursor - start));
            *x = (int)min_i64(draw_width(before), width - 1);
            *y = (int)rows->count - 1;
        }
        start = end;
    } while (*start);
}

void prompt_draw(Rect area, int *x, int *y)
{
    SCOPED Text line = {0};
    SCOPED char *typed = xstrdup(rl_line_buffer);
    for (char *at = typed; (at = strchr(at, '\n'));)
        *at = ';';
    SCOPED char *before = xstrndup(typed, (size_t)rl_point);
    display_escape(rl_display_prompt, false, &line);
    display_escape(before, false, &line);
    size_t cursor = line.length;
    display_escape(typed + strlen(before), false, &line);

    SCOPED_STRINGS Strings rows = {0};
    break_line(text_view(&line), cursor, area.width, &rows, x, y);
    Rect strip = rect_cut_bottom(&area, (int)min_i64((int64_t)rows.count, MOST_LINES));
    int first = (int)max_i64(0, *y + 1 - strip.height);
    *y += strip.y - first;
    for (int row = first; strip.height; row++) {
        Pen pen = pen_next_line(&strip);
        pen_cell(&pen, STYLE_PLAIN, strip.width, 0, rows.items[row]);
    }
    if (prompt.completions.count)
        draw_completions(area);
}
