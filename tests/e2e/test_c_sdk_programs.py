"""Programs built on the installed library: the manual's, and one on generated types."""

import re

import pytest

from support import PROJECT, everything
from support.c_sdk import shell

MANUAL = (PROJECT / "docs/c-sdk.md").read_text()

AWKWARD_GAME = """
    local wd = require "worldd"
    wd.define_type("Vec", { x = "f32", y = "f64" })
    wd.define_type("Vec_list", { int = "i8", int_ = "i16", class = "u16" })
    wd.register("Odd", "Vec_list")
    wd.register("Stamina", "f32")
    wd.register("Slots", "u8[3]")
    wd.register("Elf", {})
    wd.register("parent", "bool")
    local everything = {
      on = "bool", low = "i64", high = "u64", name = "string", raw = "bytes",
      who = "entity", extra = "any", at = "Vec", ends = "Vec[2]", path = "Vec[]",
    }
    wd.register("Everything", everything)
    wd.command("make", {
      args = everything,
      run = function(world, args) return world:create({ Everything = args }) end,
    })
    wd.command("rest", { run = function() end })
"""

ON_GENERATED_TYPES = r"""
#include "game.h"
#include <stdio.h>

int main(int argc, char **argv) {
    wd_client_def def = {.server = argv[argc - 1]};
    wd_client *client = wd_client_connect(&def, NULL);
    wd_copy *copy = wd_client_subscribe(client, NULL, NULL, "{}");
    while (!wd_copy_status_of(copy).complete) wd_client_poll(client, 100);
    const wd_data *values = wd_copy_get(copy, wd_copy_entity(copy, 0));

    g_Everything all; g_Vec last; g_Vec_list odd; g_u8_3 slots;
    float stamina; bool flag;
    if (!g_get_Everything(values, &all) || !g_get_Odd(values, &odd) ||
        !g_get_Slots(values, &slots) || !g_get_Stamina(values, &stamina) ||
        !g_has_Elf(values) || g_get_parent(values, &flag)) return 1;
    LIST_AT(all.path, all.path.count - 1, &last);
    printf("%d %" PRId64 " %" PRIu64 " %s %zu %" PRIu64 " %s %g %g %g %d %d %g\n",
           all.on, all.low, all.high, all.name.data, all.raw.size_bytes, all.who,
           wd_data_text(wd_data_get(all.extra, "k")), all.at.x, all.ends[1].y, last.x,
           odd.class_, slots[2], stamina);

    g_make_args args;
    g_make_args_read(wd_data_get(values, "Everything"), &args);
    args.name = (g_string){"Zed"};
    g_call_make(client, &args, NULL, NULL, NULL, NULL);
    g_call_rest(client, NULL, NULL, NULL, NULL);
    wd_data_free(wd_client_call(client, NULL, "ping()"));
    wd_client_close(client);
}
"""


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", MANUAL, re.M | re.S)


def build_and_run(source, daemon, folder):
    (folder / "main.c").write_text(source)
    shell(blocks("sh")[0], folder)
    return shell(f"./main {daemon.server}", folder)


@pytest.mark.parametrize("number", range(len(blocks("c"))))
def test_the_manuals_programs_print_what_it_says(start, tmp_path, number):
    daemon = start("--paused", game=blocks("lua")[0])
    (tmp_path / "game.h").write_text(daemon.ctl("codegen", "--lang", "c").stdout)
    printed = build_and_run(blocks("c")[number], daemon, tmp_path)
    assert sorted(printed.splitlines()) == sorted(blocks("text")[number].splitlines())


def test_generated_c_reads_a_copy_and_writes_a_command(start, tmp_path):
    daemon = start("--paused", game=AWKWARD_GAME)
    admin = daemon.connect()
    entity = admin.create({"Odd": {"class": 9}, "Slots": [1, 2, 3], "Stamina": 0.5})
    value = {
        "on": True,
        "low": -(2**53),
        "high": 2**53,
        "name": "Zoë",
        "raw": b"\0\1",
    }
    value.update(who=entity, extra={"k": "v"}, at={"x": 1.5}, ends=[{}, {"y": 2.5}])
    admin.set(entity, {"Elf": True, "Everything": {**value, "path": [{}, {"x": 3.5}]}})

    header = daemon.ctl("codegen", "--lang", "c", "--prefix", "g").stdout
    (tmp_path / "game.h").write_text(header)
    list_at = re.search(r"g_Vec_list_*_at", header)[0]
    source = ON_GENERATED_TYPES.replace("LIST_AT", list_at)
    printed = build_and_run(source, daemon, tmp_path)
    assert printed == f"1 {-2**53} {2**53} Zoë 2 {entity} v 1.5 2.5 3.5 9 3 0.5\n"
    original, made = [values["Everything"] for values in everything(admin).values()]
    assert made == {**original, "name": "Zed"}

    strictly = "-fsyntax-only -Wall -Wextra -Wshadow -Werror -I sdk/include"
    (tmp_path / "alone.c").write_text('#include "game.h"\n')
    shell(f"cc -std=c11 {strictly} alone.c", tmp_path)


def test_the_library_goes_whole_into_a_shared_one(tmp_path):
    (tmp_path / "main.c").write_text("int main(void) {}")
    whole = "-Wl,--whole-archive sdk/lib/libworldd-client.a -Wl,--no-whole-archive"
    link = f"cc -shared -Wl,-z,defs {whole} $(pkg-config --libs worldd-client) -o x.so"
    symbols = shell(f"{blocks('sh')[0]}{link}\nnm -D x.so", tmp_path)
    assert " T wd_client_poll\n" in symbols
