#include "game/profile.h"

#include <stdio.h>
#include <time.h>

#include "base/random.h"
#include "base/string_map.h"
#include "protocol/pack.h"

enum { MEAN_PERIOD_NS = 200000, KEY_BYTES = 256 };

typedef struct row {
    const char *place, *method; /* the method is "" for the game's own code */
    const char *callback;       /* where the system or the like was declared */
    uint64_t ns;
} row;

struct wd_profile {
    bool is_running;
    bool is_installed; /* Lua has its side in place */
    uint64_t began_ns, until_ns, first_tick, last_tick;
    uint64_t entered_ns; /* zero between calls */
    uint64_t unsampled_ns, period_ns, jitter;
    wd_arena arena;
    wd_string_map by_key;
    WD_VECTOR(row *) rows;
};

static uint64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static bool is_due(wd_script *script) {
    const wd_profile *profile = script->profile;
    return profile->entered_ns &&
           profile->unsampled_ns + now_ns() - profile->entered_ns >= profile->period_ns;
}

/* The period varies, so that samples do not fall into step with a loop. */
static void add_sample(wd_profile *profile, const char *place, const char *method,
                       const char *callback) {
    char key[KEY_BYTES];
    snprintf(key, sizeof key, "%s %s %s", place, method, callback);
    row *found = wd_string_map_find(&profile->by_key, wd_bytes_of(key));
    if (!found) {
        wd_arena *arena = &profile->arena;
        found = WD_ARENA_NEW(arena, row, 1);
        *found = (row){wd_arena_strdup(arena, place), wd_arena_strdup(arena, method), callback, 0};
        wd_string_map_put(&profile->by_key, wd_bytes_of(wd_arena_strdup(arena, key)), found);
        wd_vector_push(&profile->rows, found);
    }
    found->ns += profile->unsampled_ns + now_ns() - profile->entered_ns;
    profile->unsampled_ns = 0;
    profile->period_ns = (uint64_t)(2 * MEAN_PERIOD_NS * wd_random_next(&profile->jitter));
    profile->entered_ns = now_ns();
}

/* sample(place, method) */
static int native_sample(lua_State *lua) {
    wd_script *script = wd_script_of(lua);
    add_sample(script->profile, luaL_checkstring(lua, 1), luaL_checkstring(lua, 2),
               script->vm->frames[0].source);
    return 0;
}

static void update(wd_script *script) {
    wd_profile *profile = script->profile;
    if (profile->is_running) {
        profile->last_tick = wd_runtime_moment(script->runtime)->tick;
        profile->is_running = now_ns() < profile->until_ns;
    }
}

void wd_profile_enter(lua_State *lua, wd_script *script) {
    wd_profile *profile = script->profile;
    update(script);
    if (profile->is_installed != profile->is_running) {
        wd_vm_import(lua, "profile");
        lua_pushboolean(lua, profile->is_running);
        lua_call(lua, 1, 0);
        profile->is_installed = profile->is_running;
    }
    profile->entered_ns = profile->is_running ? now_ns() : 0;
}

void wd_profile_leave(wd_script *script, const char *source) {
    wd_profile *profile = script->profile;
    if (is_due(script)) {
        add_sample(profile, source, "", source);
    } else if (profile->entered_ns) {
        profile->unsampled_ns += now_ns() - profile->entered_ns;
    }
    profile->entered_ns = 0;
}

static void start(wd_script *script, double seconds) {
    bool is_installed = script->profile && script->profile->is_installed;
    wd_profile_free(script);
    wd_profile *profile = script->profile = WD_NEW(wd_profile);
    profile->is_running = true;
    profile->is_installed = is_installed;
    profile->began_ns = now_ns();
    profile->until_ns = profile->began_ns + (uint64_t)(seconds * 1e9);
    profile->first_tick = wd_runtime_moment(script->runtime)->tick;
}

static int compare_rows(const void *a, const void *b) {
    uint64_t x = (*(row *const *)a)->ns, y = (*(row *const *)b)->ns;
    return (x < y) - (x > y);
}

void wd_profile_report(void *context, double start_seconds, wd_buffer *out) {
    wd_script *script = context;
    if (start_seconds > 0) {
        start(script, start_seconds);
    }
    wd_profile *profile = script->profile;
    if (!profile) {
        wd_pack_nil(out);
        return;
    }
    update(script);
    wd_pack_map(out, 4);
    wd_pack_bool(wd_pack_key(out, "running"), profile->is_running);
    wd_pack_f64(wd_pack_key(out, "seconds"),
                (double)(WD_MIN(now_ns(), profile->until_ns) - profile->began_ns) / 1e9);
    wd_pack_uint(wd_pack_key(out, "ticks"), profile->last_tick - profile->first_tick);
    wd_sort(profile->rows.items, profile->rows.count, sizeof(row *), compare_rows);
    wd_pack_array(wd_pack_key(out, "rows"), profile->rows.count);
    for (size_t i = 0; i < profile->rows.count; i++) {
        const row *one = profile->rows.items[i];
        wd_pack_map(out, 4);
        wd_pack_text(wd_pack_key(out, "line"), one->place);
        wd_pack_text(wd_pack_key(out, "call"), *one->method ? one->method : NULL);
        wd_pack_text(wd_pack_key(out, "within"), one->callback);
        wd_pack_f64(wd_pack_key(out, "us"), (double)one->ns / 1e3);
    }
}

void wd_profile_open(lua_State *lua, wd_script *script) {
    static const luaL_Reg natives[] = {{"sample", native_sample}, {0}};
    wd_vm_add_natives(lua, natives, script);
    wd_vm_add_pointer(lua, "sample_is_due", "uint8_t (*)(void *)", (void *)is_due);
}

void wd_profile_free(wd_script *script) {
    wd_profile *profile = script->profile;
    if (profile) {
        wd_string_map_free(&profile->by_key);
        wd_vector_free(&profile->rows);
        wd_arena_free(&profile->arena);
        free(profile);
    }
}
