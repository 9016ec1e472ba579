/* A module's handlers of messages. */
#include "native/module_state.h"

/* Of `def`, the name is not good after the declaration. */
typedef struct native_handler {
    wd_module *module;
    wd_module_message_def def;
} native_handler;

static bool run(void *context, const wd_hook_call *message, wd_error *error) {
    const native_handler *handler = context;
    wd_native_call call;
    wd_native_begin(&call, handler->module, handler->def.context, NULL);
    call.told.culprit = message->entity;
    wd_native_value payload = {0};
    bool ok = wd_native_unpack(handler->module, handler->def.payload_type, message->payload,
                               "payload", true, &payload, &call.error) &&
              handler->def.run(&call.told, message->entity, payload.data, &call.error);
    wd_native_value_free(&payload);
    return wd_native_end(&call, ok, error);
}

bool wd_module_on_message(wd_module *module, const wd_module_message_def *def, wd_error *error) {
    if (!def->name || !*def->name || !def->run) {
        return wd_fail(error, WD_BAD_REQUEST, "a message's handler needs a name and run");
    }
    native_handler kept = {module, *def};
    if (def->payload_type) {
        kept.def.payload_type = wd_arena_strdup(&module->arena, def->payload_type);
    }
    wd_game_hook hook = {
        .kind = WD_ON_MESSAGE,
        .source = module->file,
        .name = def->name,
        .context = wd_arena_copy(&module->arena, &kept, sizeof kept),
        .run = run,
    };
    return wd_module_check_declaring(module, error) &&
           wd_native_check_type(def->payload_type, "payload_type", error) &&
           wd_game_add_hook(module->game, &hook, error);
}
