"""Draws a styled tmux capture as a picture. It needs python3-pil and fonts-dejavu-core."""

import re
import unicodedata

from PIL import Image, ImageDraw, ImageFont

FONT_SIZE, CELL_WIDTH, CELL_HEIGHT, MARGIN = 15, 9, 18, 10
THEMES = {"dark": ((216, 219, 224), (24, 26, 31)), "light": ((30, 32, 36), (255, 255, 255))}
BASIC = ["black", "#c33", "#2a2", "#aa2", "#46d", "#b4b", "#2aa", "#ccc"]


def colour(number):
    if number < 16:
        return BASIC[number % 8]
    if number >= 232:
        return (8 + 10 * (number - 232),) * 3
    steps = [(number - 16) // divisor % 6 for divisor in (36, 6, 1)]
    return tuple(55 + 40 * step if step else 0 for step in steps)


def apply_codes(style, codes):
    while codes:
        code = codes.pop(0)
        if code == 0:
            style.clear()
        elif code in (1, 2, 7):
            style[{1: "bold", 2: "dim", 7: "reverse"}[code]] = True
        elif code // 10 in (3, 4):
            layer, which = "ink" if code < 40 else "paper", code % 10
            style[layer] = None if which == 9 else colour(codes[1] if which == 8 else which)
            codes = codes[2:] if which == 8 else codes


def cells(capture):
    """Each character with its column, row, width and style."""
    style = {}
    for row, line in enumerate(capture.splitlines()):
        column = 0
        for codes, character in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
            if not character:
                apply_codes(style, [int(code or 0) for code in codes.split(";")])
                continue
            width = 2 if unicodedata.east_asian_width(character) in "WF" else 1
            yield column, row, width, character, style
            column += width


def save_picture(capture, columns, path, theme="dark"):
    fonts = [ImageFont.truetype(f"DejaVuSansMono{end}.ttf", FONT_SIZE) for end in ("", "-Bold")]
    size = columns * CELL_WIDTH + 2 * MARGIN, capture.count("\n") * CELL_HEIGHT + 2 * MARGIN
    image = Image.new("RGB", size, THEMES[theme][1])
    draw = ImageDraw.Draw(image)
    for column, row, width, character, style in cells(capture):
        ink = "gray" if style.get("dim") else style.get("ink") or THEMES[theme][0]
        paper = style.get("paper") or THEMES[theme][1]
        if style.get("reverse"):
            ink, paper = paper, ink
        x, y = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT
        draw.rectangle((x, y, x + width * CELL_WIDTH - 1, y + CELL_HEIGHT - 1), paper)
        draw.text((x, y), character, ink, fonts[style.get("bold", False)])
    image.save(path, optimize=True)
