/* Interactions: components that hold their configuration, and run when an entity is used. */
#include "game/commands.h"
#include "game/invoke.h"
#include "game/messages.h"
#include "methods/values.h"

static wd_bytes text_field(const wd_hook_call *call, const char *name) {
    const wd_field *field = wd_type_find_field(call->component->type, wd_bytes_of(name));
    return wd_blob_bytes(wd_value_blob((const uint8_t *)call->config + field->offset));
}

static bool add_child(void *context, const wd_hook_call *hook, wd_error *error) {
    wd_ops *ops = context;
    wd_world *world = ops->state->world;
    wd_bytes prefab = text_field(hook, "prefab");
    wd_creation child = {.parent = hook->other, .name = text_field(hook, "name")};
    if (!wd_entity_exists(world, child.parent) || prefab.size == 0 ||
        wd_family_child_named(world, child.parent, child.name)) {
        return true;
    }
    child.prefab = wd_prefab_find(ops, prefab, error);
    return child.prefab && wd_op_create_from_prefab(ops, &child, error);
}

void wd_interactions_declare(wd_game *game) {
    static const wd_field_def fields[] = {{.name = "prefab", .type = "string"},
                                          {.name = "name", .type = "string"}};
    const char *name = "AddChild";
    if (!wd_string_map_find(&game->component_names, wd_bytes_of(name))) {
        wd_game_native_type(
            game, NULL,
            &(wd_type_def){.name = name, .fields = fields, .field_count = WD_COUNT(fields)}, NULL);
        wd_game_native_component(game, NULL, &(wd_component_def){.name = name, .type = name}, 0,
                                 NULL);
        wd_game_add_hook(game,
                         &(wd_game_hook){.kind = WD_ON_INTERACT,
                                         .name = name,
                                         .context = game->runtime->ops,
                                         .run = add_child},
                         NULL);
    }
}

static const wd_hook *hook_of(const wd_runtime *runtime, const wd_registration *registration) {
    return wd_game_hooks(runtime->game, WD_ON_INTERACT, wd_bytes_of(registration->name));
}

/* Copies of the configurations, since one interaction may change or destroy the next. */
static void copy_held(wd_runtime *runtime, wd_call *call, wd_entity interacted, wd_values *values) {
    wd_component_list list = {0};
    wd_terms held = wd_entity_list(call->world, interacted, &list);
    for (size_t i = 0; i < held.count; i++) {
        const wd_registration *registration = wd_schema_component(call->state->schema, held.ids[i]);
        if (hook_of(runtime, registration)) {
            size_t at = wd_values_place(values, registration);
            void *config = (void *)values->items[at].data;
            wd_value_release(registration->type, config, 1);
            wd_value_move(config, wd_entity_get(call->world, interacted, held.ids[i]),
                          registration->type->size);
            wd_value_retain(registration->type, config, 1);
        }
    }
    wd_vector_free(&list);
}

static bool run_each(wd_runtime *runtime, wd_call *call, const wd_values *values,
                     wd_entity interactor, wd_entity interacted) {
    for (size_t i = 0; i < values->count; i++) {
        const wd_registration *registration =
            wd_schema_component(call->state->schema, values->items[i].component);
        const wd_hook *hook = hook_of(runtime, registration);
        if (!hook) {
            return wd_fail(call->error, WD_NOT_FOUND, "%s is a component, but no interaction",
                           registration->name);
        }
        wd_hook_call use = {.entity = interactor,
                            .other = interacted,
                            .component = registration,
                            .config = values->items[i].data};
        for (; hook; hook = hook->next) {
            if (!hook->def.run(hook->def.context, &use, call->error)) {
                wd_call_report(runtime, call, "the interaction", registration->name);
                return false;
            }
        }
    }
    return true;
}

static bool announce(wd_call *call, wd_entity interactor, wd_entity interacted) {
    wd_buffer payload = {0};
    wd_pack_map(&payload, 1);
    wd_pack_uint(wd_pack_key(&payload, "interactor"), interactor);
    wd_sending sending = {.entity = interacted,
                          .name = wd_bytes_of("Interact"),
                          .payload = wd_buffer_bytes(&payload)};
    bool ok =
        !wd_entity_exists(call->world, interacted) || wd_op_send(call->ops, &sending, call->error);
    wd_buffer_free(&payload);
    return ok;
}

bool wd_method_interact(wd_runtime *runtime, wd_call *call) {
    const msgpack_object *using = wd_call_option(call, "using"), *other = wd_call_arg(call, 1);
    wd_entity interactor, interacted = 0;
    if (!wd_call_entity(call, wd_call_arg(call, 0), "the interactor", &interactor) ||
        ((other || !using) && !wd_call_entity(call, other, "the interacted", &interacted))) {
        return false;
    }
    wd_values values = {.arena = &call->state->scratch};
    if (!using) {
        copy_held(runtime, call, interacted, &values);
    }
    bool ok = (!using || wd_values_read(call, using, &values)) &&
              run_each(runtime, call, &values, interactor, interacted) &&
              announce(call, interactor, interacted);
    wd_pack_uint(call->out, values.count);
    wd_values_release(&values);
    return ok;
}
