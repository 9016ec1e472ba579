"""An SVG of each ratio that has a target, on a logarithmic scale."""

import math
from html import escape

import table

WIDTH, LEFT, RIGHT, TOP, ROW = 960, 540, 888, 72, 22

# It has its own background, so it reads well whichever the page around it has.
STYLE = """
svg { --paper: #fff; --ink: #1f2328; --faint: #59636e; --grid: #d8dee4;
      --met: #0969da; --missed: #c2410c; font: 13px sans-serif }
@media (prefers-color-scheme: dark) {
  svg { --paper: #0d1117; --ink: #e6edf3; --faint: #9198a1; --grid: #30363d;
        --met: #4493f8; --missed: #f0883e }
}
text { fill: var(--ink); dominant-baseline: central }
.paper { fill: var(--paper) } .faint { fill: var(--faint) } .group { font-weight: bold }
.met { fill: var(--met) } .missed { fill: var(--missed) }
.grid { stroke: var(--grid) } .even { stroke: var(--faint) }
.spread { stroke: var(--ink) } .target { stroke: var(--ink); stroke-width: 3 }
"""


def advantage(row, ratio):
    """Above 1 where worldd does better than what is beside it."""
    return ratio if row["more_is_better"] else 1 / ratio


def bound(row):
    return advantage(row, row["target"].get("at_most") or row["target"]["at_least"])


def advantages(row):
    """Of the medians, and then of each run."""
    pairs = zip(row["ours"]["samples"], row["theirs"]["samples"])
    ratios = [row["ratio"], *(a / b for a, b in pairs if a > 0 and b > 0)]
    return [advantage(row, ratio) for ratio in ratios]


def is_drawn(row):
    return (row.get("ratio") or 0) > 0 and (row["target"] or {}).get("of") == "ratio"


def text(x, y, words, style="", anchor="start"):
    place = f'x="{x:.1f}" y="{y}" text-anchor="{anchor}"'
    return f'<text {place} class="{style}">{escape(words)}</text>'


def line(x1, y1, x2, y2, style):
    return f'<path d="M{x1:.1f} {y1}L{x2:.1f} {y2}" class="{style}"/>'


def bar(x1, x2, y, style):
    shape = f'x="{min(x1, x2):.1f}" y="{y - 6}" width="{abs(x2 - x1):.1f}" height="12"'
    return f'<rect {shape} class="{style}"/>'


def legend():
    yield text(
        12, 18, "How many times better worldd does than what is beside it", "group"
    )
    for x, style in ((12, "met"), (82, "missed")):
        yield bar(x, x + 18, 42, style) + text(x + 24, 42, style, "faint")
    yield line(180, 33, 180, 51, "target") + text(190, 42, "target", "faint")
    yield line(252, 42, 276, 42, "spread") + text(282, 42, "range of runs", "faint")


def marks(row, y, x_of):
    median, *runs = advantages(row)
    style = "met" if row["met"] else "missed"
    yield text(24, y, row["title"])
    yield text(LEFT - 10, y, row["peer"], "faint", "end")
    yield bar(x_of(1), x_of(median), y, style)
    yield line(x_of(min(runs, default=1)), y, x_of(max(runs, default=1)), y, "spread")
    yield line(x_of(bound(row)), y - 9, x_of(bound(row)), y + 9, "target")
    yield text(WIDTH - 12, y, table.times(median), style, "end")


def draw(groups):
    """`groups` maps a heading to its rows."""
    drawn = {name: list(filter(is_drawn, rows)) for name, rows in groups.items()}
    rows = [row for each in drawn.values() for row in each]
    powers = [math.log2(v) for row in rows for v in (*advantages(row), bound(row))]
    low, high = math.floor(min([-1, *powers])), math.ceil(max([1, *powers]))

    def x_of(value):
        return LEFT + (math.log2(value) - low) / (high - low) * (RIGHT - LEFT)

    body, y = [], TOP - ROW
    for name, each in drawn.items():
        if each:
            body.append(text(12, y := y + ROW + 6, name, "group"))
        for row in each:
            body += marks(row, y := y + ROW, x_of)
    height, grid = y + ROW, []
    for power in range(low, high + 1):
        x, style = x_of(2**power), "grid" if power else "even"
        grid.append(line(x, TOP - 4, x, height - 8, style))
        if high - low < 10 or power % 2 == 0:
            label = f"{2**power}×" if power >= 0 else f"1/{2**-power}"
            grid.append(text(x, TOP - 14, label, "faint", "middle"))
    size = f'width="{WIDTH}" height="{height}"'
    space = 'xmlns="http://www.w3.org/2000/svg"'
    head = f'<svg {space} viewBox="0 0 {WIDTH} {height}" {size}>'
    paper = f'<style>{STYLE}</style><rect {size} class="paper"/>'
    return "\n".join([head, paper, *legend(), *grid, *body, "</svg>\n"])
