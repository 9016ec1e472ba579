#include "native/module_state.h"
#include "protocol/pack.h"
#include "vm/json_parser.h"

typedef struct native_command {
    wd_module *module;
    void *context;
    bool (*run)(wd_module_call *call, const void *args, wd_error *error);
} native_command;

static bool run(void *context, const wd_type *type, const void *args, wd_buffer *result,
                wd_error *error) {
    (void)type;
    const native_command *command = context;
    wd_native_call call;
    wd_native_begin(&call, command->module, command->context, result);
    return wd_native_end(&call, command->run(&call.told, args, &call.error), error);
}

static bool read_roles(const char *const *roles, unsigned *callers, wd_error *error) {
    for (; *roles; roles++) {
        if (strcmp(*roles, "player") == 0) {
            *callers |= WD_BY_PLAYER;
        } else if (strcmp(*roles, "service") == 0) {
            *callers |= WD_BY_SERVICE;
        } else if (strcmp(*roles, "world") == 0) {
            *callers |= WD_BY_WORLD;
        } else if (strcmp(*roles, "admin") != 0) {
            return wd_fail(error, WD_BAD_REQUEST,
                           "a command's roles are player, service and world, not '%s'", *roles);
        }
    }
    return true;
}

static bool pack_defaults(wd_module *module, const char *json, wd_buffer *out, wd_error *error) {
    msgpack_object defaults;
    if (!wd_json_parse(wd_bytes_of(json), &module->arena, &defaults, error)) {
        return wd_fail(error, WD_BAD_VALUE, "the defaults are bad JSON %s", error->message);
    }
    wd_pack_object(out, &defaults);
    return true;
}

bool wd_module_command(wd_module *module, const wd_module_command_def *def, wd_error *error) {
    return wd_module_command_with(module, def, &(wd_module_command_options){0}, error);
}

bool wd_module_command_with(wd_module *module, const wd_module_command_def *def,
                            const wd_module_command_options *options, wd_error *error) {
    if (!def->run) {
        return wd_fail(error, WD_BAD_REQUEST, "the command %s needs run",
                       def->name ? def->name : "");
    }
    native_command kept = {module, def->context, def->run};
    wd_game_command command = {
        .source = module->file,
        .name = def->name,
        .args_type = def->args,
        .read_only = options->read_only,
        .rate_hz = def->rate_hz,
        .context = wd_arena_copy(&module->arena, &kept, sizeof kept),
        .run = run,
    };
    wd_buffer defaults = {0};
    bool ok = wd_module_check_declaring(module, error) &&
              read_roles(def->roles ? def->roles : WD_NAMES("player"), &command.callers, error) &&
              (!options->defaults || pack_defaults(module, options->defaults, &defaults, error));
    command.defaults = wd_buffer_bytes(&defaults);
    ok = ok && wd_game_add_command(module->game, &command, error);
    wd_buffer_free(&defaults);
    return ok;
}
