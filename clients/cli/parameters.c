#include "parameters.h"

static const wd_parameter parameters[] = {
    {"server", WD_TAKES_TEXT, "HOST:PORT", "The daemon (WORLDD_SERVER, else 127.0.0.1:7460)"},
    {"world", WD_TAKES_TEXT, "NAME", "The world (WORLDD_WORLD, else main)"},
    {"token", WD_TAKES_TEXT, "JWT", "For a daemon with auth (WORLDD_TOKEN)"},
    {"json", WD_TAKES_NOTHING, "", "Print the result as JSON"},
    {"tls", WD_TAKES_NOTHING, "", "Use TLS, trusting the system's authorities"},
    {"ca_file", WD_TAKES_TEXT, "FILE", "Use TLS, trusting this PEM file (WORLDD_CA_FILE)"},
    {"identity", WD_TAKES_TEXT, "NAME", "Act as this player, on a daemon without auth"},
    {"role", WD_TAKES_TEXT, "ROLE", "admin, viewer, service or player"},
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
    {"on", WD_TAKES_JSON, "BOOL", "true or false"},
    {"n", WD_TAKES_NUMBER, "N", "How many (1)"},
    {"name", WD_TAKES_TEXT, "NAME", ""},
    {"visitor", WD_TAKES_TEXT, "NAME", "describe, stats, reset, or one of the game's"},
    {"command", WD_TAKES_TEXT, "NAME", "One of those that 'worldctl schema' lists"},
    {"message", WD_TAKES_TEXT, "NAME", ""},
    {"label", WD_TAKES_TEXT, "TEXT", ""},
    {"reason", WD_TAKES_TEXT, "TEXT", ""},

    {"default", WD_TAKES_JSON, "JSON", "What a new one holds"},
    {"schema_id", WD_TAKES_NUMBER, "N", "The same one under a new name renames the component"},
    {"unique", WD_TAKES_NOTHING, "", "At most one entity may hold it"},
    {"index", WD_TAKES_LIST, "A,B", "Fields to look up by equality without a scan"},
    {"offset", WD_TAKES_JSON, "COMPONENT", "A child's value is its parent's plus this"},
    {"route", WD_TAKES_TEXT, "ROUTE", "Which of a visitor's callbacks it takes"},
    {"precision", WD_TAKES_NUMBER, "STEP", "What packed deltas may round its floats to"},
    {"read", WD_TAKES_TEXT, "WHO", "all, owner, group or server"},
    {"write", WD_TAKES_TEXT, "WHO", "server or owner"},
    {"save", WD_TAKES_TEXT, "WHEN", "commit, snapshot or never"},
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
    {"paused", WD_TAKES_NOTHING, "", ""},
    {"temporary", WD_TAKES_NOTHING, "", ""},
    {"rate", WD_TAKES_NUMBER, "N", "At most this many deltas a second"},
    {"margin", WD_TAKES_NUMBER, "N", "How far past the radius of --near an entity stays"},
    {"format", WD_TAKES_TEXT, "FORMAT", "plain or packed"},

    {"dir", WD_TAKES_TEXT, "DIR", "The game's folder, which need not exist"},
    {"lang", WD_TAKES_TEXT, "c|ts", "The language to write"},
    {"prefix", WD_TAKES_TEXT, "NAME", "What every name in C begins with (game)"},
    {"secret_file", WD_TAKES_TEXT, "FILE", "The daemon's --auth-secret-file"},
    {"sub", WD_TAKES_TEXT, "IDENTITY", "Whom it is for"},
    {"worlds", WD_TAKES_LIST, "A,B", "The worlds that it opens (all)"},
    {"expires_in", WD_TAKES_TEXT, "TIME", "Such as 90s, 15m, 12h or 30d (24h)"},
};

const wd_parameter *wd_parameter_named(wd_bytes name) {
    static const wd_parameter plain = {"", WD_TAKES_JSON, "JSON", ""};
    for (size_t i = 0; i < WD_COUNT(parameters); i++) {
        if (wd_bytes_equal(name, wd_bytes_of(parameters[i].name))) {
            return &parameters[i];
        }
    }
    return &plain;
}
