"""Draws how far Penstock leads the best peer in each row, on a logarithmic scale."""

import html
import math

LEFT, TOP, WIDTH, STEP = 290, 56, 800, 26
TICKS = [0.5, 1, 2, 5, 10, 20, 50]
AHEAD, BEHIND, INK = "#1f6f8b", "#c8681b", "#222"


def x_of(ratio):
    ratio = min(max(ratio, TICKS[0]), TICKS[-1])
    share = math.log(ratio / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return round(LEFT + share * (WIDTH - LEFT - 70))


def text(x, y, words, anchor="start"):
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{html.escape(words)}</text>'


def line(x, top, bottom, colour):
    return f'<path d="M{x} {top}V{bottom}" stroke="{colour}"/>'


def svg(leads):
    bottom = TOP + STEP * len(leads)
    title = "How many times better Penstock is than the best other broker. Orange is a loss."
    parts = ['<rect width="100%" height="100%" fill="#fff"/>', text(12, 22, title)]
    for tick in TICKS:
        parts.append(line(x_of(tick), TOP - 4, bottom, INK if tick == 1 else "#ddd"))
        parts.append(text(x_of(tick), TOP - 10, f"{tick:g}×", "middle"))
    for index, (row, ratio) in enumerate(leads):
        y = TOP + STEP * index
        start, end = sorted([x_of(1), x_of(ratio)])
        colour = AHEAD if ratio >= 1 else BEHIND
        parts += [
            text(LEFT - 8, y + 17, row.title, "end"),
            f'<rect x="{start}" y="{y + 5}" width="{end - start}" height="16" fill="{colour}"/>',
            text(WIDTH - 12, y + 17, f"{ratio:.1f}×", "end"),
        ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 10}" role="img"'
        f' font-family="sans-serif" font-size="13" fill="{INK}">\n'
        + "\n".join([f"<title>{title}</title>", *parts, "</svg>\n"])
    )
