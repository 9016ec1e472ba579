"""The rows of a run as Markdown."""

COLUMNS = ("Work", "worldd", "Beside", "Ratio", "Target", "")
TERMINAL_WIDTHS = (52, 22, 32, 7, 9, 6)


def number(value, digits=3):
    if abs(value) >= 10 ** (digits - 1):
        return f"{value:,.0f}"
    return f"{float(f'{value:.{digits}g}'):f}".rstrip("0").rstrip(".")


def times(ratio):
    return f"{number(ratio, 2)}×"


def figure(described):
    """The median, and in brackets the least and the most of its runs."""
    samples = described["samples"]
    spread = f" ({number(min(samples))}–{number(max(samples))})"
    return number(described["median"]) + (spread if len(samples) > 1 else "")


def machine(run):
    return (
        f"{run['processor']}, {run['cores']} cores, {run['system']}, "
        f"{run['kernels']} path"
    )


def cells(row):
    verdict = {True: "met", False: "missed", None: ""}[row["met"]]
    if "held" in row:
        held = f"holds in {row['held']} of {row['runs']} runs"
        return row["work"], held, "", "", "holds", verdict
    theirs = figure(row["theirs"]) if row["theirs"] else "not run"
    return (
        row["work"],
        figure(row["ours"]),
        row["peer"] and f"{row['peer']} {theirs}",
        "" if row["ratio"] is None else times(row["ratio"]),
        _target(row["target"]) if row["target"] else "",
        verdict,
    )


def line(texts, widths=(0,) * len(COLUMNS)):
    return f"| {' | '.join(t.ljust(width) for t, width in zip(texts, widths))} |"


def heading(widths=(0,) * len(COLUMNS)):
    rule = ["-" * max(width, 3) for width in widths]
    return f"{line(COLUMNS, widths)}\n{line(rule, widths)}"


def _target(target):
    sign, bound = "≤", target.get("at_most")
    if bound is None:
        sign, bound = "≥", target["at_least"]
    return f"{sign} {times(bound) if target['of'] == 'ratio' else number(bound)}"
