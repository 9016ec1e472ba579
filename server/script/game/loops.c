#include "game/loops.h"

#include "base/map.h"
#include "game/prepared.h"
#include "vm/values.h"

WD_FFI_STRUCT(wd_lua_column, {
    double address;
    double writable; /* 1 if the batch's values may be written in place, else 0 */
    int32_t component;
    bool read_only;
});

WD_FFI_STRUCT(wd_lua_cursor, {
    double entity; /* the present one, once the loop is listed */
    int32_t row;   /* Lua's to set; -1 outside a batch */
    int32_t count; /* of matching rows in the batch; it drops to zero when the loop is listed */
    int32_t column_count;
    bool dense; /* they are the first `count`; else `rows` lists them */
    const int64_t *entities;
    wd_lua_column *columns;
    uint16_t *rows;
});

struct wd_loop {
    wd_lua_cursor cursor;
    wd_script *script;
    wd_walk *walk;
    double began; /* see wd_script_changes */
    WD_VECTOR(wd_lua_column) columns;
    uint16_t rows[WD_BATCH_ROWS];
};

enum { DEEPEST_LOOPS = 64 };

static wd_loop *next_loop(wd_script *script) {
    size_t depth = (size_t)script->vm->shared.loops;
    if (depth == script->loops.count) {
        wd_loop *loop = WD_NEW(wd_loop);
        loop->walk = wd_walk_create(script->world);
        wd_vector_push(&script->loops, loop);
    }
    return script->loops.items[depth];
}

static bool terms_contain(wd_terms terms, wd_component component) {
    for (size_t i = 0; i < terms.count; i++) {
        if (terms.ids[i] == component) {
            return true;
        }
    }
    return false;
}

wd_loop *wd_loop_begin(wd_script *script, const wd_filter *filter, wd_terms reads) {
    wd_loop *loop = next_loop(script);
    loop->columns.count = 0;
    for (size_t i = 0; i < filter->all.count; i++) {
        const wd_registration *component = wd_schema_component(script->schema, filter->all.ids[i]);
        if (!wd_type_is_tag(component->type)) {
            wd_vector_push(&loop->columns, (wd_lua_column){
                                               .component = (int32_t)component->id,
                                               .read_only = terms_contain(reads, component->id),
                                           });
        }
    }
    loop->cursor = (wd_lua_cursor){
        .row = -1,
        .column_count = (int32_t)loop->columns.count,
        .columns = loop->columns.items,
        .rows = loop->rows,
    };
    loop->script = script;
    wd_script_let_go(script);
    wd_walk_begin(loop->walk, filter);
    loop->began = wd_script_changes(script);
    script->vm->shared.loops++;
    return loop;
}

/* NULL if loops are nested too deep. */
static wd_loop *begin_loop(const wd_prepared_call *call) {
    return call->script->vm->shared.loops < DEEPEST_LOOPS
               ? wd_loop_begin(call->script, &call->args->query.filter, (wd_terms){0})
               : NULL;
}

static void list_rows(wd_loop *loop, const wd_batch *batch) {
    wd_lua_cursor *cursor = &loop->cursor;
    cursor->entities = (const int64_t *)batch->entities;
    cursor->dense = batch->dense;
    cursor->count = batch->dense ? (int32_t)batch->count : 0;
    for (uint32_t word = 0; !batch->dense && word * 64 < batch->count; word++) {
        for (uint64_t bits = batch->mask[word]; bits; bits &= bits - 1) {
            loop->rows[cursor->count++] = (uint16_t)(word * 64 + (uint32_t)__builtin_ctzll(bits));
        }
    }
}

/* Opening a column for writing copies it for undo. That is wasted where few rows match, or where
 * writes go through the world anyway; a ref then asks for its own value when it is first written.
 */
static void point_at_columns(wd_loop *loop, const wd_batch *batch) {
    enum { ROWS_FOR_ONE_MATCH = 16 };
    bool crowded = (uint32_t)loop->cursor.count * ROWS_FOR_ONE_MATCH >= batch->count;
    for (size_t i = 0; i < loop->columns.count; i++) {
        wd_lua_column *column = &loop->columns.items[i];
        wd_component id = (wd_component)column->component;
        bool in_place = crowded && !column->read_only &&
                        !wd_runtime_moment(loop->script->runtime)->is_read_only &&
                        !wd_schema_component(loop->script->schema, id)->type->has_blobs;
        const void *values =
            in_place ? wd_walk_write(loop->walk, id) : wd_walk_read(loop->walk, id);
        column->address = (double)(uintptr_t)values;
        column->writable = in_place;
    }
}

static bool next_batch(wd_lua_cursor *cursor) {
    wd_loop *loop = (wd_loop *)cursor;
    cursor->row = -1;
    wd_vm_touch(loop->script->vm);
    const wd_batch *batch = wd_walk_next_batch(loop->walk);
    loop->script->batched_loop = batch ? loop : NULL;
    if (batch) {
        list_rows(loop, batch);
        point_at_columns(loop, batch);
    }
    return batch != NULL;
}

/* After the last it gives zero, and ends the loop. */
static double next_entity(wd_lua_cursor *cursor) {
    wd_loop *loop = (wd_loop *)cursor;
    wd_entity entity = wd_walk_next(loop->walk, loop->began == wd_script_changes(loop->script));
    if (!entity) {
        wd_loops_end(loop->script, (size_t)loop->script->vm->shared.loops - 1);
    }
    for (size_t i = 0; entity && i < loop->columns.count; i++) {
        wd_lua_column *column = &loop->columns.items[i];
        column->address =
            (double)(intptr_t)wd_walk_read(loop->walk, (wd_component)column->component);
    }
    return cursor->entity = (double)(int64_t)entity;
}

void wd_loop_list(wd_loop *loop) {
    wd_lua_cursor *cursor = &loop->cursor;
    cursor->entity = cursor->row < 0 ? 0 : (double)cursor->entities[cursor->row];
    wd_walk_list(loop->walk, (uint32_t)(cursor->row + 1));
    cursor->row = -1;
    cursor->count = 0;
    loop->script->batched_loop = NULL;
}

wd_entity wd_loop_entity(const wd_script *script, size_t depth) {
    if (depth >= (size_t)script->vm->shared.loops) {
        return 0;
    }
    const wd_lua_cursor *cursor = &script->loops.items[depth]->cursor;
    return cursor->row < 0 ? (wd_entity)cursor->entity : (wd_entity)cursor->entities[cursor->row];
}

void wd_loops_end(wd_script *script, size_t keep) {
    wd_vm_shared *shared = &script->vm->shared;
    while ((size_t)shared->loops > keep) {
        wd_loop *loop = script->loops.items[--shared->loops];
        wd_walk_end(loop->walk);
        script->batched_loop = NULL;
        wd_vm_touch(script->vm);
    }
}

/* end_loops(keep) */
static int native_end_loops(lua_State *lua) {
    wd_loops_end(wd_script_of(lua), (size_t)luaL_checkinteger(lua, 1));
    return 0;
}

/* place_of(fn) gives a number for the file and line where it is written. */
static int native_place_of(lua_State *lua) {
    lua_Debug info;
    lua_settop(lua, 1);
    lua_getinfo(lua, ">S", &info);
    uint64_t place = wd_hash_mix((uintptr_t)info.source) + (uint64_t)info.linedefined;
    lua_pushnumber(lua, (double)(place % WD_LUA_EXACT_BELOW));
    return 1;
}

void wd_loops_open(lua_State *lua, wd_script *script) {
    static const luaL_Reg natives[] = {
        {"end_loops", native_end_loops},
        {"place_of", native_place_of},
        {0},
    };
    wd_vm_add_natives(lua, natives, script);
    wd_vm_declare(lua, wd_lua_column_cdef);
    wd_vm_declare(lua, wd_lua_cursor_cdef);
    wd_vm_add_pointer(lua, "begin_loop", "wd_lua_cursor *(*)(void *)", (void *)begin_loop);
    wd_vm_add_pointer(lua, "next_batch", "uint8_t (*)(wd_lua_cursor *)", (void *)next_batch);
    wd_vm_add_pointer(lua, "next_entity", "double (*)(wd_lua_cursor *)", (void *)next_entity);
}

void wd_loops_free(wd_script *script) {
    for (size_t i = 0; i < script->loops.count; i++) {
        wd_walk_destroy(script->loops.items[i]->walk);
        wd_vector_free(&script->loops.items[i]->columns);
        free(script->loops.items[i]);
    }
    wd_vector_free(&script->loops);
}
