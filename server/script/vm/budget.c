#include "vm/budget.h"

#include <time.h>

#include "vm/stack.h"

enum {
    STACK_BYTES = 1024 * 1024,
    LARGE_BLOCK_BYTES = 64 * 1024,
    INNOCENT_GROWTH_BYTES = 64 * 1024,

    /* Of lua_heap_bytes. A call is stopped at the limit, but what it has stored by then stays. */
    HOPELESS_MULTIPLE = 3,
    REFUSED_MULTIPLE = 8,
    REFUSED_MARGIN_BYTES = 64 * 1024 * 1024,

    /* Two such would pass LuaJIT's own bound on a string, at which it does not ask us. */
    REFUSED_BLOCK_BYTES = 1000 * 1024 * 1024,
};

static uint64_t read_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void wd_vm_stop(wd_vm *vm, const wd_error *error) {
    if (!vm->shared.stopped) {
        vm->shared.stopped = true;
        vm->stop = *error;
    }
}

void wd_budget_overrun(wd_vm *vm, const wd_error *error) {
    vm->overran |= !vm->shared.stopped;
    wd_vm_stop(vm, error);
}

void wd_budget_overrun_heap(wd_vm *vm) {
    wd_error error;
    wd_fail_limit(&error, WD_SCRIPT_ERROR, "lua_heap_bytes", "Lua's memory is over %" PRIu64,
                  vm->def.limits->lua_heap_bytes);
    wd_budget_overrun(vm, &error);
}

static uint64_t cpu_limit_ms(const wd_vm *vm, const char **name) {
    switch (vm->budget.kind) {
    case WD_BUDGET_COMMAND: *name = "command_cpu_ms"; return vm->def.limits->command_cpu_ms;
    case WD_BUDGET_SYSTEM: *name = "system_cpu_ms"; return vm->def.limits->system_cpu_ms;
    default: *name = "load_cpu_ms"; return vm->def.limits->load_cpu_ms;
    }
}

/* The thread's clock costs a system call, so it is read only when the coarse wall clock has moved,
 * and most calls are over before that. */
static void check_cpu(wd_vm *vm) {
    wd_budget *budget = &vm->budget;
    uint64_t wall_ns = read_ns(CLOCK_MONOTONIC_COARSE);
    if (wall_ns == budget->checked_ns) {
        return;
    }
    budget->checked_ns = wall_ns;
    uint64_t cpu_ns = read_ns(CLOCK_THREAD_CPUTIME_ID);
    if (!budget->cpu_start_ns) {
        budget->cpu_start_ns = cpu_ns;
    }
    const char *name;
    uint64_t limit_ms = cpu_limit_ms(vm, &name);
    if (cpu_ns - budget->cpu_start_ns > limit_ms * 1000000) {
        wd_error error;
        wd_fail_limit(&error, WD_SCRIPT_ERROR, name, "the call's CPU time is over %" PRIu64 " ms",
                      limit_ms);
        wd_budget_overrun(vm, &error);
    }
}

static void overrun_stack(wd_vm *vm) {
    wd_error error;
    wd_fail(&error, WD_SCRIPT_ERROR, "stack overflow: the recursion does not end");
    wd_budget_overrun(vm, &error);
    vm->budget.stack_ran_out = true;
}

/* Only a Lua stack is ever resized to nearly LUAI_MAXSTACK slots: all else grows by powers of two.
 * It then has thousands of them left, in which to stop. */
static bool is_last_stack_growth(size_t old_bytes, size_t new_bytes) {
    enum { SLOT_BYTES = 8 };
    return old_bytes && new_bytes > (LUAI_MAXSTACK - 5000) * SLOT_BYTES &&
           new_bytes < (LUAI_MAXSTACK + 32) * SLOT_BYTES;
}

/* LuaJIT's own errors for memory and stack can corrupt its state when raised from compiled code. So
 * this lets the allocation happen and sets the preemption flags, and the game's next step ends the
 * call. It refuses only a request that could take the machine down. */
static bool may_grow(wd_vm *vm, size_t old_bytes, size_t new_bytes) {
    wd_budget *budget = &vm->budget;
    size_t heap_bytes = budget->heap_bytes + new_bytes - old_bytes;
    if (new_bytes >= LARGE_BLOCK_BYTES) {
        check_cpu(vm); /* a few steps that make large strings can take very long */
        if (is_last_stack_growth(old_bytes, new_bytes)) {
            overrun_stack(vm);
        }
    }
    if (vm->shared.stopped || heap_bytes > budget->heap_review_bytes) {
        wd_preempt_request(&budget->flags);
    }
    if (heap_bytes > REFUSED_MULTIPLE * vm->def.limits->lua_heap_bytes + REFUSED_MARGIN_BYTES ||
        new_bytes >= REFUSED_BLOCK_BYTES) {
        wd_budget_overrun_heap(vm);
        wd_preempt_request(&budget->flags);
        wd_stack_repair(budget->running_thread);
        return false;
    }
    return true;
}

static void *allocate(void *context, void *block, size_t old_bytes, size_t new_bytes) {
    wd_vm *vm = context;
    wd_budget *budget = &vm->budget;
    if (new_bytes > old_bytes && budget->stack_base && !may_grow(vm, old_bytes, new_bytes)) {
        return NULL;
    }
    void *moved = budget->allocate(budget->allocator, block, old_bytes, new_bytes);
    if (!moved && new_bytes) {
        wd_abort(__FILE__, __LINE__, "out of memory");
    }
    budget->heap_bytes += new_bytes - old_bytes;
    return moved;
}

void wd_budget_attach(wd_vm *vm) {
    wd_budget *budget = &vm->budget;
    budget->heap_bytes =
        (size_t)lua_gc(vm->lua, LUA_GCCOUNT, 0) * 1024 + (size_t)lua_gc(vm->lua, LUA_GCCOUNTB, 0);
    budget->heap_review_bytes = vm->def.limits->lua_heap_bytes;
    budget->allocate = lua_getallocf(vm->lua, &budget->allocator);
    lua_setallocf(vm->lua, allocate, vm);
}

void wd_budget_detach(wd_vm *vm) {
    lua_setallocf(vm->lua, vm->budget.allocate, vm->budget.allocator);
}

/* Collects, which is not charged to the call. Returns whether the call made the heap too large:
 * after a leak, those that add nothing to it go on. */
static bool review_heap(wd_vm *vm, lua_State *lua) {
    wd_budget *budget = &vm->budget;
    uint64_t limit_bytes = vm->def.limits->lua_heap_bytes;
    uint64_t start_ns = read_ns(CLOCK_THREAD_CPUTIME_ID);
    uintptr_t stack_base = budget->stack_base;
    budget->stack_base = 0;
    size_t before_bytes;
    do { /* each cycle only halves LuaJIT's own buffers */
        before_bytes = budget->heap_bytes;
        lua_gc(lua, LUA_GCCOLLECT, 0);
    } while (budget->heap_bytes > limit_bytes && budget->heap_bytes < before_bytes / 8 * 7);
    budget->stack_base = stack_base;
    if (budget->cpu_start_ns) {
        budget->cpu_start_ns += read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    }
    bool guilty = budget->heap_bytes > limit_bytes &&
                  budget->heap_bytes > budget->heap_kept_bytes + INNOCENT_GROWTH_BYTES;
    budget->heap_kept_bytes = budget->heap_bytes;
    budget->heap_review_bytes = WD_MAX(limit_bytes, budget->heap_bytes + limit_bytes / 8);
    return guilty;
}

static bool is_heap_due(const wd_budget *budget) {
    return budget->heap_bytes > budget->heap_review_bytes;
}

bool wd_budget_needs_review(wd_vm *vm) {
    check_cpu(vm);
    if (vm->budget.stack_base > (uintptr_t)__builtin_frame_address(0) + STACK_BYTES) {
        overrun_stack(vm); /* LuaJIT does not bound calls that pass through C */
    }
    if (vm->shared.stopped || is_heap_due(&vm->budget)) {
        return true;
    }
    wd_preempt_clear(&vm->budget.flags);
    return false;
}

bool wd_budget_review(wd_vm *vm, lua_State *lua) {
    if (!vm->shared.stopped && is_heap_due(&vm->budget) && review_heap(vm, lua)) {
        wd_budget_overrun_heap(vm);
    }
    (vm->shared.stopped ? wd_preempt_request : wd_preempt_clear)(&vm->budget.flags);
    return !vm->shared.stopped;
}

/* A stack that has reached its full size would give no sign the next time. */
static void replace_thread(wd_vm *vm) {
    vm->thread = lua_newthread(vm->lua);
    lua_setfield(vm->lua, LUA_REGISTRYINDEX, "worldd thread");
}

void wd_budget_start(wd_vm *vm, wd_budget_kind kind) {
    wd_budget *budget = &vm->budget;
    vm->overran = false;
    budget->kind = kind;
    budget->checked_ns = read_ns(CLOCK_MONOTONIC_COARSE);
    budget->cpu_start_ns = 0;
    budget->stack_base = (uintptr_t)__builtin_frame_address(0);
    wd_preempt_enter(&budget->flags);
    if (budget->heap_kept_bytes > HOPELESS_MULTIPLE * vm->def.limits->lua_heap_bytes) {
        wd_error error;
        wd_fail(&error, WD_SCRIPT_ERROR,
                "Lua's variables hold several times the limit lua_heap_bytes; reload the game");
        wd_vm_stop(vm, &error);
    }
}

void wd_budget_finish(wd_vm *vm) {
    wd_budget *budget = &vm->budget;
    budget->stack_base = 0;
    wd_preempt_leave(&budget->flags);
    if (budget->stack_ran_out) {
        budget->stack_ran_out = false;
        replace_thread(vm);
    }
    bool hoarded = vm->overran && budget->heap_bytes > vm->def.limits->lua_heap_bytes / 2;
    if ((hoarded || is_heap_due(budget)) && review_heap(vm, vm->lua)) {
        wd_budget_overrun_heap(vm);
    }
}

void wd_budget_open(lua_State *lua) {
    wd_vm *vm = wd_vm_of(lua);
    replace_thread(vm);
    vm->budget.running_thread = wd_stack_find_running(lua);
    wd_preempt_open(&vm->budget.flags, lua);
    wd_vm_set_native(lua, "flags");
}
