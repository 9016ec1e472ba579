/* Generated from protocol/api.json by `./dev generate`. Do not edit. */
/* clang-format off */
#ifndef PROTOCOL_METHOD_NAMES_H
#define PROTOCOL_METHOD_NAMES_H

/* Those on the wire. */
#define WD_METHODS(X) \
    X(define_type) \
    X(register) \
    X(unregister) \
    X(schema) \
    X(create) \
    X(add) \
    X(set) \
    X(remove) \
    X(destroy) \
    X(get) \
    X(has) \
    X(query) \
    X(count) \
    X(batch) \
    X(expect) \
    X(attach) \
    X(detach) \
    X(family) \
    X(visit) \
    X(call) \
    X(send) \
    X(cancel) \
    X(interact) \
    X(join) \
    X(ping) \
    X(pause) \
    X(step) \
    X(resume) \
    X(systems) \
    X(profile) \
    X(enable_system) \
    X(reload) \
    X(stats) \
    X(hash) \
    X(snapshot) \
    X(drop_label) \
    X(subscribe) \
    X(unsubscribe) \
    X(clients) \
    X(kick) \
    X(logs) \
    X(failures) \
    X(retry_failures) \
    X(drop_failures) \
    X(history) \
    X(fork) \
    X(restore) \
    X(export) \
    X(import) \
    X(backup) \
    X(worlds) \
    X(create_world) \
    X(drop_world) \
    X(nodes) \
    X(move) \
    X(drain)

/* Those that only a game's code has. */
#define WD_GAME_METHODS(X) \
    X(emit) \
    X(set_sight) \
    X(set_groups) \
    X(post) \
    X(close) \
    X(forget_player)

enum { WD_METHOD_COUNT = 56, WD_GAME_METHOD_COUNT = 6 };

#endif
