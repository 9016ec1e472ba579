"""Writes some runs' figures into the docs, between their `<!-- NAME -->` marks."""

import json
import re
import textwrap

import plot
import report
import table

PEERS = ("EnTT", "Colyseus", "Redis")
PLOTTED = {"ecs": "The ECS library", "replication": "Replication", "storage": "Storage"}
FEWEST_RUNS = 5


class Refused(Exception):
    pass


def merge(paths):
    """The machine, and the result of each workload from the last file that has one."""
    machines, results = [], {}
    for path in paths:
        try:
            run = json.loads(path.read_text())
            is_quick, workloads = run["quick"], run["workloads"].items()
            machines.append(run["machine"])
        except (OSError, ValueError, LookupError, TypeError) as cause:
            raise Refused(f"{path} is not the output of --json: {cause!r}") from cause
        if is_quick:
            raise Refused(f"{path} is of a quick run, whose figures mean little")
        if machines[-1] != machines[0]:
            raise Refused(f"{path} is from another machine than {paths[0]}")
        results |= {name: found for name, found in workloads if not found["failure"]}
    if not results:
        raise Refused("no workload has a result")
    return machines[0], results


def titled(rows):
    """Adds to each row a `title` that needs no row above it."""
    subject = title = ""
    for row in rows:
        rest = row["work"].removeprefix("… ")
        if rest == row["work"]:
            subject, title = rest.split(":")[0], rest
        elif rest.startswith("with "):
            title = f"{title.split(',')[0]}, {rest}"
        else:
            title = f"{subject}: {rest}"
        yield row | {"title": title}


def markdown(rows):
    return "\n".join([table.heading(), *(table.line(table.cells(r)) for r in rows)])


def group_table(rows, missing):
    names = ", ".join(f"`{name}`" for name in missing)
    return markdown(rows) + (f"\n\nNot measured: {names}." if missing else "")


def peer_wins(rows):
    lost = [
        row | {"work": row["title"]}
        for row in rows
        if row.get("ratio")
        and row["peer"].startswith(PEERS)
        and plot.advantage(row, row["ratio"]) < 1
    ]
    return markdown(lost) if lost else "There is no such row."


def machine_line(machine, results, rows):
    runs = sorted({found["runs"] for found in results.values()})
    if runs[0] < FEWEST_RUNS:
        report.say(f"Some medians are of fewer than {FEWEST_RUNS} runs")
    verdicts = [row["met"] for row in rows if row["met"] is not None]
    return textwrap.fill(
        f"Measured on: {table.machine(machine)}. Each figure is the median of "
        f"{' or '.join(map(str, runs))} runs, with the least and the most in brackets. "
        f"{sum(verdicts)} of {len(verdicts)} targets are met.",
        100,
    )


def headline(rows):
    """A line for each row with a `key` here that was measured."""
    wordings = {
        "interest_cpu": "200 players watching 10,000 moving entities: {ours} ms of CPU "
        "a tick, to Colyseus's {theirs}",
        "clients_held": "Such players held at 20 ticks a second: {ours}, to Colyseus's "
        "{theirs}",
        "million_movers": "A million moving entities with 1,000 players: 20 ticks a "
        "second held in {held} of {runs} runs",
        "durable_set": "A durable write: {ours} µs of CPU, to Redis's {theirs}",
        "memory": "A million entities of four floats: {ours} MB, to Redis's {theirs}",
        "load": "From a start to their sum: {ours} ms, to Redis's {theirs} for loading",
    }
    by_key, lines = {row.get("key"): row for row in rows}, []
    for key, wording in wordings.items():
        row = by_key.get(key, {})
        if row.get("theirs"):
            sides = {s: table.number(row[s]["median"]) for s in ("ours", "theirs")}
            lines.append(wording.format(**sides))
        elif "held" in row:
            lines.append(wording.format(**row))
    return "\n".join(f"- {line}." for line in lines)


def filled(path, blocks):
    text = path.read_text()
    for name, block in blocks.items():
        marks = f"<!-- {name} -->", f"<!-- /{name} -->"
        new = "\n\n".join([marks[0], block, marks[1]])
        text, found = re.subn(".*?".join(marks), lambda _: new, text, flags=re.DOTALL)
        if found != 1:
            raise Refused(f"{path} must have one {marks[0]} and one {marks[1]}")
    return text


def publish(paths, groups, project):
    """`groups` maps each group to its workloads' names."""
    machine, results = merge(paths)
    rows_of, blocks = {}, {}
    for group, names in groups.items():
        found = [row for n in names if n in results for row in results[n]["rows"]]
        missing = [name for name in names if name not in results]
        if missing:
            report.say(f"Not measured: {' '.join(missing)}")
        rows_of[group] = list(titled(found))
        blocks[group] = group_table(found, missing)
    rows = [row for each in rows_of.values() for row in each]
    blocks["machine"] = machine_line(machine, results, rows)
    blocks["peer wins"] = peer_wins(rows)

    page, readme = project / "docs" / "performance.md", project / "README.md"
    picture = plot.draw({title: rows_of[group] for group, title in PLOTTED.items()})
    texts = {
        page: filled(page, blocks),
        page.with_suffix(".svg"): picture,
        readme: filled(readme, {"headline": headline(rows)}),
    }
    for path, text in texts.items():
        path.write_text(text)
        report.say(f"Wrote {path}")
