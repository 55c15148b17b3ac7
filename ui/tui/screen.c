// The whole screen: the tabs, the views, the status line, the key bar and any question.
#include "ui/tui/explorer.h"

#include "ui/tui/widgets/prompt.h"

enum { QUESTION_WIDTH = 72 };

static void draw_question(Explorer *explorer, Rect area)
{
    const Question *question = vector_last(&explorer->questions);
    SCOPED_STRINGS Strings lines = {0};
    Rect pane = rect_centered(area, QUESTION_WIDTH, 0);
    display_wrap(question->text, rect_inside(pane).width, &lines);
    pane = rect_centered(area, QUESTION_WIDTH, (int)lines.count + 4);
    Rect inside = draw_frame(pane, question->title, NULL, true);
    Rect last_line = rect_cut_bottom(&inside, 1);
    draw_paragraph(&inside, STYLE_PLAIN, question->text);
    explorer->buttons.count = 0;
    Pen pen = pen_next_line(&last_line);
    for (const Answer *answer = question->answers; answer->key; answer++)
        bars_draw_button(explorer, &pen, answer->key, answer->label);
    bars_draw_button(explorer, &pen, "Esc", "not now");
}

static void draw_too_small(Explorer *explorer, Rect whole)
{
    SCOPED char *advice = xasprintf("It is %dx%d, and must be %dx%d; q quits.", whole.width,
                                    whole.height, LEAST_WIDTH, LEAST_HEIGHT);
    draw_notice(whole, "This terminal is too small", advice);
    if (explorer->questions.count && whole.width > 12)
        draw_question(explorer, whole);
}

static void draw_everything(Explorer *explorer, int *cursor_x, int *cursor_y)
{
    Rect whole = draw_begin();
    explorer->buttons.count = 0;
    explorer->too_small = whole.width < LEAST_WIDTH || whole.height < LEAST_HEIGHT;
    if (explorer->too_small) {
        draw_too_small(explorer, whole);
        return;
    }
    ScreenPanes panes = geometry_screen(whole.width, whole.height);
    Rect above_key_bar = {panes.body.x, panes.body.y, panes.body.width, panes.body.height + 1};
    View *view = explorer->views[explorer->current];
    view->type->draw(view, panes.body);
    vector_each (overlay, &explorer->overlays)
        (*overlay)->type->draw(*overlay, panes.body);
    bars_draw_header(explorer, panes.header);
    if (prompt_kind() != PROMPT_CLOSED) {
        prompt_draw(above_key_bar, cursor_x, cursor_y);
        bars_draw_prompt_hint(explorer, panes.key_bar);
        return;
    }
    bars_draw_status(explorer, above_key_bar);
    if (explorer->questions.count)
        draw_question(explorer, panes.body);
    else
        bars_draw_keys(explorer, panes.key_bar);
}

void screen_compose(Explorer *explorer)
{
    int x, y;
    draw_everything(explorer, &x, &y);
}

void screen_show(Explorer *explorer)
{
    int x = -1, y = -1;
    draw_everything(explorer, &x, &y);
    draw_finish(x, y);
}
