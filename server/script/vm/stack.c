#include "vm/stack.h"

#include <stdint.h>

/* How a lua_State begins, in a 64-bit build. */
typedef struct thread_head {
    uint64_t collector[2];
    lua_State *const *shared;
    uint64_t gray_link;
    uint64_t *base, *top, *limit, *stack;
} thread_head;

enum { SHARED_WORDS_SEARCHED = 80 };

static int search_shared_state(lua_State *lua) {
    const thread_head *head = (const thread_head *)lua;
    lua_State *const *found = NULL;
    for (int i = 0; i < SHARED_WORDS_SEARCHED; i++) {
        found = head->shared[i] == lua ? &head->shared[i] : found;
    }
    lua_pushlightuserdata(lua, (void *)found);
    return 1;
}

lua_State *const *wd_stack_find_running(lua_State *lua) {
    lua_State *probe = lua_newthread(lua);
    lua_pushcfunction(probe, search_shared_state);
    const thread_head *head = (const thread_head *)probe;
    int is_as_expected = head->top == head->base + 1 && head->stack < head->base &&
                         head->top < head->limit &&
                         head->shared == ((const thread_head *)lua)->shared;
    void *found = is_as_expected && lua_resume(probe, 0) == 0 ? lua_touserdata(probe, -1) : NULL;
    lua_pop(lua, 1);
    return found;
}

void wd_stack_repair(lua_State *const *running) {
    if (!running || !*running) {
        return;
    }
    thread_head *head = (thread_head *)running[0];
    uint64_t *compiled_base = (uint64_t *)running[1]; /* NULL in the interpreter */
    if (compiled_base > head->stack && compiled_base < head->limit) {
        head->base = compiled_base;
        head->top = head->limit; /* clear of every frame; there are spare slots past it */
    }
}

uint64_t wd_stack_return_address(lua_State *thread, const lua_Debug *level) {
    enum { OFFSET_MASK = 0xffff, KIND_MASK = 7, VARARG_FRAME = 3 };
    const uint64_t *link = ((const thread_head *)thread)->stack + (level->i_ci & OFFSET_MASK);
    /* A function with `...` has two frames, and the upper one says how far down the other is. */
    return (*link & KIND_MASK) == VARARG_FRAME ? *(link - *link / sizeof *link) : *link;
}
