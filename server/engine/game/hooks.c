#include "game/declarations.h"

bool wd_hook_run(wd_engine *engine, const wd_hook *hook, const wd_hook_call *call,
                 wd_error *error) {
    static const char *const kinds[WD_HOOK_KINDS] = {
        [WD_ON_CREATE] = "on_create",     [WD_ON_MIGRATION] = "migration",
        [WD_ON_MESSAGE] = "on_message",   [WD_ON_PARENT] = "on_parent",
        [WD_ON_INTERACT] = "interaction", [WD_ON_CONNECT] = "on_connect",
        [WD_ON_JOIN] = "on_join",         [WD_ON_LEAVE] = "on_leave",
        [WD_ON_RETURNED] = "on_returned",
    };
    wd_engine_begin(engine);
    if (wd_engine_end(engine, hook->def.run(hook->def.context, call, error))) {
        return true;
    }
    bool is_named = *hook->def.name;
    wd_engine_report(engine, is_named ? kinds[hook->def.kind] : "the hook",
                     is_named ? hook->def.name : kinds[hook->def.kind], error);
    return false;
}

bool wd_hooks_run(wd_engine *engine, wd_hook_kind kind, const wd_hook_call *call, wd_error *error) {
    for (size_t i = 0; i < engine->game->hooks[kind].count; i++) {
        if (!wd_hook_run(engine, engine->game->hooks[kind].items[i], call, error)) {
            return false;
        }
    }
    return true;
}
