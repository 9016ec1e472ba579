#include "parameters.h"

#include <stdio.h>

static const wd_parameter parameters[] = {
    {"server", WD_TAKES_TEXT, "HOST:PORT",
     "The daemon, or A,B,C (WORLDD_SERVER, else 127.0.0.1:7460)"},
    {"world", WD_TAKES_TEXT, "NAME", "The world (WORLDD_WORLD, else main)"},
    {"token", WD_TAKES_TEXT, "JWT", "For a daemon with auth (WORLDD_TOKEN)"},
    {"json", WD_TAKES_NOTHING, "", "Print the result as JSON"},
    {"tls", WD_TAKES_NOTHING, "", "Use TLS, trusting the system's authorities"},
    {"ca_file", WD_TAKES_TEXT, "FILE", "Use TLS, trusting this PEM file (WORLDD_CA_FILE)"},
    {"identity", WD_TAKES_TEXT, "NAME", "Act as this player, on a daemon without auth"},
    {"role", WD_TAKES_TEXT, "admin|viewer|service|player", "The role to act in, or to give"},
    {"timeout", WD_TAKES_NUMBER, "SECONDS", "How long the daemon may stay silent (30)"},
    {"help", WD_TAKES_NOTHING, "", "Describe the verb"},
    {"version", WD_TAKES_NOTHING, "", ""},

    {"all", WD_TAKES_LIST, "A,B", "It has each of these components or tags"},
    {"any", WD_TAKES_LIST, "A,B", "It has at least one of these"},
    {"none", WD_TAKES_LIST, "A,B", "It has none of these"},
    {"where", WD_TAKES_CONDITION, "TEST", "Such as 'Health.value<50', with = != < <= > >="},
    {"near", WD_TAKES_PLACE, "PLACE", "Such as 'Position 5 at 10,20' or 'Position 5 of ENTITY'"},
    {"select", WD_TAKES_LIST, "A,B", "Only these components"},
    {"order", WD_TAKES_TEXT, "PATH", "Such as Health.value, -Health.value or @distance"},
    {"limit", WD_TAKES_NUMBER, "N", "At most this many"},
    {"after", WD_TAKES_JSON, "CURSOR", "Go on from where an earlier page ended"},

    {"query", WD_TAKES_JSON, "JSON", "A query as JSON, in place of the options below"},
    {"target", WD_TAKES_TARGET, "TARGET", "An entity, several (1,2,3), or a query as JSON"},
    {"entity", WD_TAKES_NUMBER, "ID", "An entity's id"},
    {"values", WD_TAKES_LIST, "JSON",
     "Such as '{Position: {x: 1}, Goblin: true}', or Position,Goblin"},
    {"components", WD_TAKES_LIST, "A,B", "Such as Position,Health"},
    {"fields", WD_TAKES_JSON, "JSON", "Such as '{x: \"f32\", y: \"f32\"}'"},
    {"type", WD_TAKES_JSON, "TYPE", "Such as f32, Vec2 or '{value: \"i32\"}'; '{}' makes a tag"},
    {"ops", WD_TAKES_JSON, "JSON",
     "Such as '[[\"create\", [{}]], [\"set\", [-1, {Name: \"Ann\"}]]]'"},
    {"on", WD_TAKES_JSON, "true|false", "true or false"},
    {"n", WD_TAKES_NUMBER, "N", "How many (1)"},
    {"name", WD_TAKES_TEXT, "NAME", "Its name"},
    {"child", WD_TAKES_NUMBER, "ID", "The child's id"},
    {"component", WD_TAKES_JSON, "NAME", "Its name or id"},
    {"interactor", WD_TAKES_NUMBER, "ID", "The entity that acts"},
    {"interacted", WD_TAKES_JSON, "ID", "The entity that holds the interactions"},
    {"id", WD_TAKES_NUMBER, "N", "What subscribe gave"},
    {"ids", WD_TAKES_IDS, "1,2|all", "Some of those that 'worldctl failures' lists, or all"},
    {"args", WD_TAKES_JSON, "JSON", "For the game's code"},
    {"payload", WD_TAKES_JSON, "JSON", "What the message carries"},
    {"verb", WD_TAKES_TEXT, "VERB", "One of those that 'worldctl help' lists"},
    {"visitor", WD_TAKES_TEXT, "NAME", "describe, stats, reset, or one of the game's"},
    {"command", WD_TAKES_TEXT, "NAME", "One of those that 'worldctl schema' lists"},
    {"message", WD_TAKES_TEXT, "NAME", "The message's name"},
    {"label", WD_TAKES_TEXT, "TEXT", "The kept point with this label"},
    {"tick", WD_TAKES_NUMBER, "N", "The last kept point at or before this tick"},
    {"reason", WD_TAKES_TEXT, "TEXT", "What they are told"},

    {"default", WD_TAKES_JSON, "JSON", "What a new one holds"},
    {"schema_id", WD_TAKES_NUMBER, "N", "The same one under a new name renames the component"},
    {"unique", WD_TAKES_NOTHING, "", "At most one entity may hold it"},
    {"index", WD_TAKES_LIST, "A,B", "Fields to look up by equality without a scan"},
    {"offset", WD_TAKES_JSON, "COMPONENT", "A child's value is its parent's plus this"},
    {"route", WD_TAKES_TEXT, "ROUTE", "Which of a visitor's callbacks it takes"},
    {"precision", WD_TAKES_NUMBER, "STEP", "What packed deltas may round its floats to"},
    {"read", WD_TAKES_TEXT, "all|owner|group|server", "Which players see it"},
    {"write", WD_TAKES_TEXT, "server|owner", "Who may set it"},
    {"save", WD_TAKES_TEXT, "commit|snapshot|never", "When what systems write is saved"},
    {"was", WD_TAKES_JSON, "JSON", "Fields to rename, as '{new: \"old\"}'"},
    {"drop", WD_TAKES_LIST, "A,B", "Fields to discard"},

    {"prefab", WD_TAKES_TEXT, "NAME", "Start from one of the game's prefabs"},
    {"parent", WD_TAKES_NUMBER, "ID", "The parent's id"},
    {"owner", WD_TAKES_TEXT, "IDENTITY", "The player who owns it"},
    {"count", WD_TAKES_NUMBER, "N", "Make this many"},
    {"key", WD_TAKES_TEXT, "TEXT", "The same key again gives the first result and does nothing"},
    {"key_seconds", WD_TAKES_NUMBER, "N", "How long the key is kept (600)"},
    {"seq", WD_TAKES_NUMBER, "N", "An input number, which deltas echo"},
    {"strict", WD_TAKES_NOTHING, "", "Fail on a component that cannot be visited"},
    {"seconds", WD_TAKES_NUMBER, "N", "Deliver it after this much simulated time"},
    {"at", WD_TAKES_NUMBER, "UNIX_SECONDS", "Deliver it at this time"},
    {"timer", WD_TAKES_TEXT, "NAME", "The timer's name"},
    {"using", WD_TAKES_JSON, "JSON", "Run these instead, as '{Name: config}'"},
    {"ack", WD_TAKES_TEXT, "applied", "Replies do not wait for the disk"},
    {"dry_run", WD_TAKES_NOTHING, "", "Only list what would change"},
    {"world_only", WD_TAKES_NOTHING, "", "Leave the game's other worlds as they are"},
    {"replace", WD_TAKES_NOTHING, "", "Take the label from the point that has it"},
    {"reload", WD_TAKES_NOTHING, "", "Open it with the game's files as they are now"},
    {"paused", WD_TAKES_NOTHING, "", "Start it paused"},
    {"temporary", WD_TAKES_NOTHING, "", "Keep it in memory only"},
    {"game", WD_TAKES_JSON, "NAME", "One of the daemon's games; none if left out"},
    {"tick_rate", WD_TAKES_NUMBER, "HZ", "Ticks a second, in place of the game's"},
    {"rate", WD_TAKES_NUMBER, "N", "At most this many deltas a second"},
    {"margin", WD_TAKES_NUMBER, "N", "How far past the radius of --near an entity stays"},
    {"format", WD_TAKES_TEXT, "plain|packed", "How deltas are sent"},

    {"node", WD_TAKES_TEXT, "HOST:PORT", "One of those that 'worldctl nodes' lists"},
    {"store", WD_TAKES_TEXT, "URL", "The cluster's database (WORLDD_STORE)"},
    {"dir", WD_TAKES_TEXT, "DIR", "A folder on this machine"},
    {"file", WD_TAKES_TEXT, "FILE", "JSON Lines, or one JSON array; - is standard input"},
    {"force", WD_TAKES_NOTHING, "", "Replace a file that is there"},
    {"from", WD_TAKES_TEXT, "SIDE", "WORLD, WORLD@LABEL, WORLD@TICK, @LABEL or @TICK"},
    {"to", WD_TAKES_TEXT, "SIDE", "The same; the present if left out"},
    {"only", WD_TAKES_LIST, "gone|new|changed", "Only these kinds of difference"},
    {"follow", WD_TAKES_NOTHING, "", "Go on to print each new line"},
    {"interval", WD_TAKES_NUMBER, "SECONDS", "Between frames (1)"},
    {"depth", WD_TAKES_NUMBER, "N", "At most this many generations below the root"},
    {"lang", WD_TAKES_TEXT, "c|ts", "The language to write"},
    {"prefix", WD_TAKES_TEXT, "NAME", "What every name in C begins with (game)"},
    {"secret_file", WD_TAKES_TEXT, "FILE", "The daemon's --auth-secret-file"},
    {"audience", WD_TAKES_TEXT, "NAME", "The daemon's --auth-audience, if it has one"},
    {"sub", WD_TAKES_TEXT, "IDENTITY", "Whom it is for"},
    {"worlds", WD_TAKES_LIST, "A,B", "The worlds that it opens (all)"},
    {"expires_in", WD_TAKES_TEXT, "TIME", "Such as 90s, 15m, 12h or 30d (24h)"},

    {"players", WD_TAKES_NUMBER, "N", "How many join, as bench-1 and so on (100)"},
    {"ramp", WD_TAKES_NUMBER, "SECONDS", "Over how long they join (1 for each 200, or 50 guests)"},
    {"duration", WD_TAKES_NUMBER, "SECONDS", "How long to measure, once they all have (10)"},
    {"call_rate", WD_TAKES_NUMBER, "N", "Each player's calls a second (10)"},
    {"avatar", WD_TAKES_LIST, "A,B", "$avatar is the player's own entity that has these"},
    {"no_subscription", WD_TAKES_NOTHING, "", "The players only call"},
    {"guests", WD_TAKES_NOTHING, "", "Join as guests, on a daemon with --guests"},
    {"join_args", WD_TAKES_JSON, "JSON", "For the game's on_connect"},
    {"seed", WD_TAKES_NUMBER, "N", "Of the random values (1)"},

    /* Where one verb means something of its own by a name. Only a switch may differ in its kind. */
    {"bench.command", WD_TAKES_TEXT, "NAME", "What each player calls; nothing if left out"},
    {"bench.args", WD_TAKES_JSON, "JSON",
     "May hold \"$avatar\", \"$player\", \"$int(1..6)\", \"$float(0..1)\", \"$pick(a|b)\""},
    {"bench.query", WD_TAKES_JSON, "JSON",
     "What each subscribes to, in place of the options below"},
    {"bench.secret_file", WD_TAKES_TEXT, "FILE", "Mint their tokens with this --auth-secret-file"},
    {"export.file", WD_TAKES_TEXT, "FILE", "Where to write; standard output if left out"},
    {"export.format", WD_TAKES_TEXT, "jsonl|sqlite|csv",
     "By FILE's ending, else jsonl: the one that import reads"},
    {"import.game", WD_TAKES_JSON, "NAME", "A new world's game, or false for none (the export's)"},
    {"graph.format", WD_TAKES_TEXT, "text|dot", "dot is for Graphviz"},
    {"top.limit", WD_TAKES_NUMBER, "N", "Print this many frames, and stop"},
    {"tree.limit", WD_TAKES_NUMBER, "N", "At most this many entities (1000)"},
    {"tree.select", WD_TAKES_LIST, "A,B", "Show the values of these components"},
    {"logs.limit", WD_TAKES_NUMBER, "N", "At most this many of the recent lines (100)"},
    {"logs.after", WD_TAKES_JSON, "N", "Only lines after the one with this n"},
    {"snapshot.label", WD_TAKES_TEXT, "TEXT",
     "Keep it under this label, for fork, restore and diff"},
    {"snapshot.all", WD_TAKES_NOTHING, "", "Save every stored world, as of one moment"},
    {"restore.all", WD_TAKES_NOTHING, "", "Put every stored world back to a snapshot --all"},
    {"restore.force", WD_TAKES_NOTHING, "", "Even if mail may be lost or doubled"},
    {"import.force", WD_TAKES_NOTHING, "", "Even if the world has used its ids, or exchanged mail"},
    {"join.world", WD_TAKES_TEXT, "NAME", "In the shell, later commands use it too"},
    {"kick.identity", WD_TAKES_TEXT, "NAME", "One of those that 'worldctl clients' lists"},
    {"create.name", WD_TAKES_TEXT, "NAME", "Its name under --parent"},
    {"attach.name", WD_TAKES_TEXT, "NAME", "The child's name under that parent"},
    {"fork.game", WD_TAKES_JSON, "true|false", "Whether it runs this world's game (true)"},
    {"move.node", WD_TAKES_TEXT, "HOST:PORT", "Where to; the least loaded node if left out"},
    {"drain.on", WD_TAKES_JSON, "true|false", "With false, it takes worlds again"},
    {"backup.store", WD_TAKES_TEXT, "URL", "Read this cluster's database, and ask no daemon"},
    {"fork.name", WD_TAKES_TEXT, "NAME", "The new world's name"},
};

static const wd_parameter *find(wd_bytes name) {
    for (size_t i = 0; i < WD_COUNT(parameters); i++) {
        if (wd_bytes_equal(name, wd_bytes_of(parameters[i].name))) {
            return &parameters[i];
        }
    }
    return NULL;
}

const wd_parameter *wd_parameter_named(wd_bytes name) {
    static const wd_parameter plain = {"", WD_TAKES_JSON, "JSON", ""};
    const wd_parameter *found = find(name);
    return found ? found : &plain;
}

const wd_parameter *wd_parameter_of(const char *verb, wd_bytes name) {
    char both[128];
    (void)snprintf(both, sizeof both, "%s.%.*s", verb, WD_SHOW(name));
    const wd_parameter *found = find(wd_bytes_of(both));
    return found ? found : wd_parameter_named(name);
}
