#include "protocol/methods.h"

#include "base/error_fields.h"
#include "base/text.h"

#define METHOD(name, fewest, most, ...)                                                            \
    [WD_METHOD_##name] = {WD_METHOD_##name, #name, sizeof #name - 1, fewest, most, __VA_ARGS__}

enum {
    ANYWHERE = WD_IN_BATCH | WD_IN_LUA,
    READERS = WD_FOR_VIEWERS | WD_FOR_SERVICES,
    EVERYONE = READERS | WD_FOR_PLAYERS,
};

const wd_method wd_methods[WD_METHOD_COUNT] = {
    METHOD(define_type, 2, 3, WD_WRITE, 0, "name fields opts?", "was drop",
           "Define a type, or migrate one"),
    METHOD(register, 2, 3, WD_WRITE, 0, "name type opts?",
           "default schema_id unique index offset route precision read write save was drop",
           "Register a component or tag, or migrate one"),
    METHOD(unregister, 1, 1, WD_WRITE, 0, "component", NULL,
           "Remove a component that no entity holds"),
    METHOD(schema, 0, 0, WD_READ, EVERYONE, "", NULL, "List the types, components and commands"),

    METHOD(create, 1, 2, WD_WRITE, ANYWHERE, "values opts?", "prefab parent name owner count",
           "Create an entity, or many"),
    METHOD(add, 2, 2, WD_WRITE, ANYWHERE, "target values", NULL,
           "Add components that are missing, never overwriting"),
    METHOD(set, 2, 2, WD_WRITE, ANYWHERE | WD_FOR_PLAYERS, "target values", NULL,
           "Add or overwrite components"),
    METHOD(remove, 2, 2, WD_WRITE, ANYWHERE, "target components", NULL, "Remove components"),
    METHOD(destroy, 1, 1, WD_WRITE, ANYWHERE, "target", NULL,
           "Destroy entities and their descendants"),
    METHOD(get, 1, 2, WD_READ, ANYWHERE | EVERYONE, "entity components?", NULL,
           "Read an entity's components"),
    METHOD(has, 2, 2, WD_READ, ANYWHERE | EVERYONE, "entity components", NULL,
           "Ask whether an entity is alive and has all of these"),
    METHOD(query, 1, 2, WD_READ, ANYWHERE | EVERYONE, "query opts?", "select order limit after",
           "List the entities that match"),
    METHOD(count, 1, 1, WD_READ, ANYWHERE | EVERYONE, "query", NULL,
           "Count the entities that match"),
    METHOD(batch, 1, 2, WD_WRITE, 0, "ops opts?", "key key_seconds",
           "Run several methods, all or nothing"),
    METHOD(expect, 2, 2, WD_READ, WD_IN_BATCH | READERS, "entity values", NULL,
           "Fail unless an entity has these values"),

    METHOD(attach, 2, 3, WD_WRITE, ANYWHERE, "child parent name?", NULL,
           "Make an entity the child of another"),
    METHOD(detach, 1, 1, WD_WRITE, ANYWHERE, "child", NULL, "Take an entity from its parent"),
    METHOD(family, 1, 1, WD_READ, ANYWHERE | EVERYONE, "entity", NULL,
           "Show an entity's parent and children"),

    METHOD(visit, 2, 3, WD_WRITE, ANYWHERE, "visitor components opts?", "target args strict",
           "Hand components to a visitor"),
    METHOD(call, 1, 3, WD_WRITE, WD_IN_BATCH | WD_FOR_SERVICES | WD_FOR_PLAYERS,
           "command args? opts?", "seq key key_seconds", "Run one of the game's commands"),
    METHOD(send, 2, 4, WD_WRITE, ANYWHERE, "entity message payload? opts?", "seconds at timer",
           "Send an entity a message, now or later"),
    METHOD(cancel, 2, 2, WD_WRITE, ANYWHERE, "entity timer", NULL, "Cancel a named timer"),
    METHOD(interact, 2, 3, WD_WRITE, ANYWHERE, "interactor interacted opts?", "using",
           "Run the interactions that an entity holds"),

    METHOD(join, 1, 2, WD_READ, EVERYONE, "world opts?", "token args ack identity role",
           "Choose this connection's world"),
    METHOD(ping, 0, 0, WD_READ, EVERYONE, "", NULL, "Show the tick, the time and what is on disk"),
    METHOD(pause, 0, 0, WD_WRITE, 0, "", NULL, "Stop running systems"),
    METHOD(resume, 0, 0, WD_WRITE, 0, "", NULL, "Run systems again"),
    METHOD(step, 0, 1, WD_BETWEEN, 0, "n?", NULL, "Run ticks of a paused world"),
    METHOD(systems, 0, 0, WD_READ, READERS, "", NULL,
           "List the systems in tick order, with timings"),
    METHOD(enable_system, 2, 2, WD_WRITE, 0, "name on", NULL, "Switch a system on or off"),
    METHOD(reload, 0, 1, WD_BETWEEN, 0, "opts?", "dry_run world_only",
           "Read the game again, in all its worlds or in none"),
    METHOD(stats, 0, 0, WD_READ, READERS, "", NULL, "Show counts, timings and limits"),
    METHOD(hash, 0, 0, WD_READ, READERS, "", NULL, "Show a digest of every entity and value"),
    METHOD(snapshot, 0, 2, WD_BETWEEN, WD_TAKES_SNAPSHOT, "label? opts?", "all replace",
           "Save the whole world now"),
    METHOD(drop_label, 1, 1, WD_BETWEEN, WD_TAKES_SNAPSHOT, "label", NULL,
           "Stop keeping a point by its label"),

    METHOD(subscribe, 1, 2, WD_READ, EVERYONE, "query opts?", "select rate margin format",
           "Be sent what matches, and then each change to it"),
    METHOD(unsubscribe, 1, 1, WD_READ, EVERYONE, "id", NULL, "End a subscription"),
    METHOD(clients, 0, 0, WD_READ, READERS, "", NULL, "List who is connected"),
    METHOD(kick, 1, 2, WD_WRITE, WD_IN_LUA, "identity reason?", NULL,
           "Close someone's connections"),
    METHOD(logs, 0, 1, WD_READ, READERS, "opts?", "limit after",
           "Show the world's recent log lines"),
    METHOD(failures, 0, 1, WD_READ, READERS, "opts?", "limit after",
           "List what the game's code could not handle"),
    METHOD(retry_failures, 1, 1, WD_WRITE, 0, "ids", NULL, "Hand failures to the game again"),
    METHOD(drop_failures, 1, 1, WD_WRITE, 0, "ids", NULL, "Discard failures"),

    METHOD(history, 0, 0, WD_READ, WD_BY_HOST | READERS, "", NULL, "List the kept points"),
    METHOD(fork, 1, 2, WD_BETWEEN, WD_BY_HOST, "name opts?", "label tick game temporary",
           "Make a new, paused world from this one"),
    METHOD(restore, 0, 1, WD_BETWEEN, WD_BY_HOST, "opts?", "label tick all force reload",
           "Put this world back to a kept point"),
    METHOD(export, 0, 1, WD_READ, WD_NOT_IN_TICK | READERS, "opts?", "after",
           "Read the whole world as it is at one tick"),
    METHOD(import, 1, 2, WD_BETWEEN, 0, "records opts?", "after more force create game",
           "Replace this world with an export, or create another from it"),
    METHOD(backup, 0, 1, WD_READ, WD_BY_HOST, "opts?", "after", "Copy every stored world"),
    METHOD(worlds, 0, 0, WD_READ, WD_BY_HOST | READERS, "", NULL, "List the worlds"),
    METHOD(create_world, 1, 2, WD_BETWEEN, WD_BY_HOST | WD_IN_LUA, "name opts?",
           "game args tick_rate paused temporary", "Start another world"),
    METHOD(drop_world, 1, 1, WD_BETWEEN, WD_BY_HOST, "name", NULL,
           "Delete a world, and its history"),

    METHOD(nodes, 0, 0, WD_READ, WD_BY_HOST | READERS, "", NULL, "List a cluster's nodes"),
    METHOD(move, 1, 2, WD_BETWEEN, WD_BY_HOST, "name node?", NULL,
           "Hand a world over to another node"),
    METHOD(drain, 1, 2, WD_BETWEEN, WD_BY_HOST, "node on?", NULL,
           "Move a node's worlds away, and give it no more"),
};

const wd_method *wd_method_find(wd_bytes name, wd_error *error) {
    for (const wd_method *method = wd_methods; method < wd_methods + WD_METHOD_COUNT; method++) {
        if (method->name_bytes == name.size && method->name[0] == *(const char *)name.data &&
            memcmp(method->name, name.data, name.size) == 0) {
            return method;
        }
    }
    if (error) {
        wd_hint hint = {.wrong = name};
        for (size_t i = 0; i < WD_METHOD_COUNT; i++) {
            wd_hint_offer(&hint, wd_methods[i].name);
        }
        wd_fail_named(error, WD_UNKNOWN_METHOD, "method", name, "there is no method '%.*s'%s",
                      WD_SHOW(name), wd_hint_words(&hint));
    }
    return NULL;
}

bool wd_method_check_args(const wd_method *method, const msgpack_object *args, wd_error *error) {
    size_t count = args->via.array.size;
    if (count < method->fewest_args || count > method->most_args) {
        return wd_fail(error, WD_BAD_REQUEST, "%s takes (%s), but was given %zu argument%s",
                       method->name, method->args, count, count == 1 ? "" : "s");
    }
    return !method->options || count < method->most_args ||
           wd_object_check_keys(&args->via.array.ptr[count - 1], method->options, "the options",
                                error);
}

static const char *const role_names[] = {"admin", "viewer", "service", "player"};

const char *wd_role_name(wd_role role) {
    return role_names[role];
}

bool wd_role_find(wd_bytes name, wd_role *role) {
    for (size_t i = 0; i < WD_COUNT(role_names); i++) {
        if (wd_bytes_equal(name, wd_bytes_of(role_names[i]))) {
            *role = (wd_role)i;
            return true;
        }
    }
    return false;
}

bool wd_is_world_name(wd_bytes name) {
    const char *letters = name.data;
    for (size_t i = 0; i < name.size; i++) {
        char letter = letters[i];
        if (!(letter >= 'a' && letter <= 'z') && !(letter >= '0' && letter <= '9') &&
            !(i > 0 && (letter == '_' || letter == '-'))) {
            return false;
        }
    }
    return name.size > 0 && name.size <= WD_WORLD_NAME_BYTES;
}
