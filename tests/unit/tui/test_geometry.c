#include "support.h"

#include "base/random.h"
#include "ui/tui/terminal/geometry.h"

enum { MOST_WIDTH = 400, MOST_HEIGHT = 130 };

static bool overlap(Rect a, Rect b)
{
    return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height &&
           b.y < a.y + a.height;
}

// Inside the whole, apart from each other, and with its area, the panes can leave no gap.
static bool tiles(Rect whole, const Rect *panes, size_t count)
{
    int area = 0;
    for (size_t i = 0; i < count; i++) {
        Rect pane = panes[i];
        if (!rect_contains(whole, pane.x, pane.y) ||
            !rect_contains(whole, pane.x + pane.width - 1, pane.y + pane.height - 1))
            return false;
        for (size_t j = 0; j < i; j++)
            if (overlap(pane, panes[j]))
                return false;
        area += pane.width * pane.height;
    }
    return area == whole.width * whole.height;
}

static bool has_room(Rect pane, int width, int height)
{
    return rect_inside(pane).width >= width && rect_inside(pane).height >= height;
}

static bool screen_is_sound(int width, int height)
{
    ScreenPanes panes = geometry_screen(width, height);
    Rect all[] = {panes.header, panes.body, panes.status, panes.key_bar};
    return tiles((Rect){0, 0, width, height}, all, COUNT_OF(all)) && panes.header.y == 0 &&
           panes.key_bar.y == height - 1;
}

static bool layers_are_sound(int width, int height)
{
    Rect body = geometry_screen(width, height).body;
    for (int form = 0; form < 6; form++) {
        bool in_candidates = form % 2;
        int wanted = 80 + form / 2 * 45;
        LayersPanes panes = geometry_layers(body, in_candidates, wanted, 100);
        Rect all[] = {panes.layers, panes.candidates, panes.reasons};
        int lines = in_candidates ? 7 : 4;
        if (!tiles(body, all, COUNT_OF(all)) ||
            !has_room(panes.layers, 70, in_candidates ? 1 : 7) ||
            (panes.layers.width < wanted && panes.layers.width < width) ||
            !has_room(panes.candidates, width - 4, lines) || !has_room(panes.reasons, 56, lines))
            return false;
    }
    return true;
}

static bool tuning_is_sound(int width, int height)
{
    Rect body = geometry_screen(width, height).body;
    TuningPanes panes = geometry_tuning(body);
    Rect all[] = {panes.progress, panes.layers,   panes.chart,
                  panes.leaders,  panes.failures, panes.tunables};
    return tiles(body, all, COUNT_OF(all)) && has_room(panes.layers, 36, 5) &&
           has_room(panes.chart, 30, 5) && has_room(panes.leaders, 66, 4) &&
           has_room(panes.failures, 36, 3) && has_room(panes.tunables, 30, 3);
}

static bool details_are_sound(int width, int height)
{
    Rect body = geometry_screen(width, height).body;
    for (int lines = 0; lines < 2 * height; lines += 5) {
        DetailPanes panes = geometry_details(body, lines);
        Rect all[] = {panes.list, panes.details};
        if (!tiles(body, all, 2) || !has_room(panes.list, 76, 4) || !has_room(panes.details, 76, 1))
            return false;
    }
    return true;
}

static bool (*const soundness[])(int, int) = {screen_is_sound, layers_are_sound, tuning_is_sound,
                                              details_are_sound};

START_TEST(panes_tile_every_size_and_have_room)
{
    for (int width = LEAST_WIDTH; width <= MOST_WIDTH; width++)
        for (int height = LEAST_HEIGHT; height <= MOST_HEIGHT; height++)
            if (!soundness[_i](width, height))
                ck_abort_msg("unsound at %dx%d", width, height);
}

START_TEST(columns_fit_and_keep_what_they_can)
{
    Random random = {6};
    for (int round = 0; round < 5000; round++) {
        Column columns[8];
        int wanted[8], widths[8], room = (int)random_between(&random, 30, 200);
        size_t count = (size_t)random_between(&random, 1, 8);
        int total_wanted = -COLUMN_GAP, total = -COLUMN_GAP;
        for (size_t i = 0; i < count; i++) {
            columns[i] = (Column){"", (int)random_between(&random, 0, 12),
                                  (unsigned)random_between(&random, 0, 15)};
            widths[i] = wanted[i] = (int)random_between(&random, 1, 40);
            total_wanted += wanted[i] + COLUMN_GAP;
        }
        geometry_columns(columns, count, room, widths);
        for (size_t i = 0; i < count; i++) {
            total += widths[i] ? widths[i] + COLUMN_GAP : 0;
            ck_assert(widths[i] > 0 || columns[i].flags & COLUMN_OPTIONAL);
            ck_assert(widths[i] >= wanted[i] || total_wanted > room);
        }
        ck_assert_int_le(total, room);
    }
}

START_TEST(text_is_squeezed_before_numbers_and_optional_columns_go_last)
{
    static const Column columns[] = {{"name", 10}, {"time"}, {"bar", 0, COLUMN_OPTIONAL}};
    int roomy[] = {40, 8, 10}, tight[] = {40, 8, 10};
    geometry_columns(columns, 3, 42, roomy);
    ck_assert(roomy[0] == 20 && roomy[1] == 8 && roomy[2] == 10);
    geometry_columns(columns, 3, 30, tight);
    ck_assert(tight[0] == 20 && tight[1] == 8 && tight[2] == 0);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, panes_tile_every_size_and_have_room, 0, COUNT_OF(soundness));
    tcase_add_test(tests, columns_fit_and_keep_what_they_can);
    tcase_add_test(tests, text_is_squeezed_before_numbers_and_optional_columns_go_last);
}
