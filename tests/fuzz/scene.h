/* A real engine, paused, with small limits, a clock that moves only when a reply waits for it, and
 * a disk in memory. Its game is game/world.lua. */
#ifndef FUZZ_SCENE_H
#define FUZZ_SCENE_H

#include "engine/engine.h"
#include "engine/runtime.h"
#include "fuzz.h"
#include "packed.h"

/* In values that the player alice may not read. */
#define SCENE_SECRET "hush-9f3a"

/* Start with all zero, or with `has_game`. */
typedef struct scene {
    bool has_game;
    wd_engine *engine;
    wd_session *admin;
    wd_now now;
    fuzz_inputs disk;     /* the last snapshot's parts, and those of the commits since */
    fuzz_inputs imported; /* the parts of the world that an import last made */
    msgpack_zone *zone;   /* holds every reply */
    wd_buffer heard;      /* all that the last `scene_ask` took */
} scene;

/* A snapshot and a journal of the game's world, after it has been played a little. */
const fuzz_inputs *scene_usual(void);

/* Close it even after a failure. */
bool scene_try_open(scene *self, const fuzz_inputs *parts, wd_error *error);
void scene_open(scene *self, const fuzz_inputs *parts);
void scene_close(scene *self);

wd_session *scene_join_player(scene *self);

/* Does all that is due, and then if `awaited` is given, lets time pass until it has output. */
void scene_settle(scene *self, wd_session *awaited);

/* The result, or NULL for an error. `args` is a packed list, and is freed. */
const msgpack_object *scene_ask(scene *self, wd_session *session, const char *method,
                                wd_buffer *args);

/* As the admin, with the list of arguments as JSON. */
const msgpack_object *scene_ask_json(scene *self, const char *method, const char *args);

const msgpack_object *scene_hash(scene *self);

/* Each aborts unless the world is valid, and comes back the same: from its disk; from an export. */
void scene_check_reopening(scene *self);
void scene_check_export(scene *self);

/* The list of an export's records. */
const msgpack_object *scene_export(scene *self);

/* True if it was taken, and so `imported` is set. The scene's own world stays. */
bool scene_import(scene *self, const msgpack_object *records);

/* Runs some ticks, and reads and changes the world in the ways that lean most on its state. */
void scene_exercise(scene *self);

#endif
