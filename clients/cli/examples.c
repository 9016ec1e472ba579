#include "examples.h"

#include "base/buffer.h"

/* In this order they all work on the arena, if need be in a cluster, and the tests run them so. */
static const char *const examples[][2] = {
    {"define_type", " Range '{low: \"f32\", high: \"f32\"}'\n"},
    {"register", " Sight Range --default '{high: 10}'\n Cursed '{}'\n"},
    {"unregister", " Sight\n"},
    {"schema", "\n"},
    {"create", " '{Position: {x: 1, y: 2}, Goblin: true}'\n Position,Health --count 100\n"},
    {"add", " --all Goblin Cursed\n"},
    {"set", " 1 '{Health: {value: 50}}'\n --where 'Health.value<20' '{Health: {value: 20}}'\n"},
    {"remove", " 1,2,3 Cursed\n"},
    {"destroy", " --all Goblin --near 'Position 1 at 1,2'\n"},
    {"get", " 1 Position,Health\n"},
    {"has", " 1 Position,Goblin\n"},
    {"query", " --all Position,Health --where 'Health.value<50'\n"
              " --all Gold --order -Gold.value --limit 10\n"},
    {"count", " --all Bot --none Defeated\n"},
    {"batch", " '[[\"create\", [{}]], [\"set\", [-1, {Gold: {value: 5}}]]]'\n"},
    {"expect", " 1 '{Goblin: true}'\n"},
    {"attach", " 2 1 pet\n"},
    {"detach", " 2\n"},
    {"family", " 1\n"},
    {"visit", " stats Health --all Goblin\n"},
    {"call", " say '{text: \"Hello\"}' --identity ann\n"},
    {"send", " 1 Wake '{loud: true}' --seconds 60 --timer alarm\n"},
    {"cancel", " 1 alarm\n"},
    {"interact", " 1 2\n"},
    {"join", " main --identity ann\n"},
    {"ping", "\n"},
    {"pause", "\n"},
    {"step", " 30\n"},
    {"resume", "\n"},
    {"systems", "\n"},
    {"enable_system", " move false\n"},
    {"reload", " --dry-run\n"},
    {"stats", "\n"},
    {"hash", "\n"},
    {"snapshot", " launch\n"
                 " before-upgrade --all --replace\n"},
    {"subscribe", " --all Goblin\n"},
    {"unsubscribe", " 1\n"},
    {"clients", "\n"},
    {"kick", " ann 'Back in five minutes'\n"},
    {"logs", " --limit 20\n --follow\n"},
    {"failures", "\n"},
    {"retry_failures", " all\n"},
    {"drop_failures", " all\n"},
    {"history", "\n"},
    {"fork", " trial\n past --label launch\n"},
    {"restore", " --label launch\n"
                " --label before-upgrade --all --force\n"},
    {"export", " world.jsonl\n world.sqlite --label launch\n --format csv --select Player,Score\n"},
    {"import", " world.jsonl --world copy\n"},
    {"diff", " @launch --only gone\n main@launch trial --select Health,Gold\n"},
    {"backup", " saved\n"},
    {"verify", " saved\n"},
    {"salvage", " saved rescued\n"},
    {"worlds", "\n"},
    {"create_world", " match-1 --game arena --temporary\n"},
    {"drop_label", " launch\n"},
    {"drop_world", " trial\n"},
    {"nodes", "\n"},
    {"move", " main\n main 127.0.0.1:7461\n"},
    {"drain", " 127.0.0.1:7461\n 127.0.0.1:7461 false\n"},
    {"upload", " worldd-data --store postgres://db.example/game\n"},
    {"shell", " --world main\n"},
    {"watch", " --all Goblin --select Health --limit 5\n"},
    {"top", "\n --limit 1\n"},
    {"graph", "\n --format dot > systems.dot\n"},
    {"tree", "\n 1 --select Position\n"},
    {"bench", " attack --players 5 --duration 1\n"
              " move '{dx: \"$int(-1..1)\", dy: 1}' --near 'Position 30 of $avatar' --players 20 "
              "--duration 1\n"},
    {"token", " --secret-file secret --sub ann --role admin --expires-in 15m\n"},
    {"codegen", " --lang ts > game.d.ts\n"},
    {"new", " mygame\n"},
    {"help", " query\n"},
};

const char *wd_examples_of(const char *verb) {
    for (size_t i = 0; i < WD_COUNT(examples); i++) {
        if (strcmp(examples[i][0], verb) == 0) {
            return examples[i][1];
        }
    }
    return "";
}
