#include "vm/budget.h"

#include <time.h>

#include "vm/call.h"

enum {
    STACK_BYTES = 1024 * 1024,
    LARGE_BLOCK_BYTES = 64 * 1024,
    INNOCENT_GROWTH_BYTES = 64 * 1024,
};

static uint64_t read_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void wd_budget_overrun(wd_vm *vm, const wd_error *error) {
    vm->overran |= !vm->shared.stopped;
    wd_vm_stop(vm, error);
}

static void overrun_heap(wd_vm *vm) {
    wd_error error;
    wd_fail(&error, WD_SCRIPT_ERROR, "Lua's memory is over %" PRIu64 " (limit lua_heap_bytes)",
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
        wd_fail(&error, WD_SCRIPT_ERROR, "the call's CPU time is over %" PRIu64 " ms (limit %s)",
                limit_ms, name);
        wd_budget_overrun(vm, &error);
    }
}

/* LuaJIT bounds each Lua stack, but not coroutines within coroutines. */
static void check_stack(wd_vm *vm) {
    if (vm->budget.stack_base > (uintptr_t)__builtin_frame_address(0) + STACK_BYTES) {
        wd_error error;
        wd_fail(&error, WD_SCRIPT_ERROR, "stack overflow: the recursion does not end");
        wd_budget_overrun(vm, &error);
    }
}

/* The count includes garbage, which may be half of it, and the collector cannot run from here. So
 * this refuses only what no collection could excuse, and leaves the limit itself to the review.
 * Making large strings is also how few steps of a loop can take very long. */
static bool may_grow(wd_vm *vm, size_t new_bytes, size_t extra_bytes) {
    uint64_t limit_bytes = vm->def.limits->lua_heap_bytes;
    if (new_bytes > limit_bytes || vm->budget.heap_bytes + extra_bytes > 2 * limit_bytes) {
        overrun_heap(vm);
        return false;
    }
    if (extra_bytes < LARGE_BLOCK_BYTES || vm->shared.stopped) {
        return true;
    }
    check_cpu(vm);
    return !vm->shared.stopped;
}

static void *allocate(void *context, void *block, size_t old_bytes, size_t new_bytes) {
    wd_vm *vm = context;
    wd_budget *budget = &vm->budget;
    if (new_bytes > old_bytes && budget->stack_base &&
        !may_grow(vm, new_bytes, new_bytes - old_bytes)) {
        return NULL;
    }
    void *moved = budget->allocate(budget->allocator, block, old_bytes, new_bytes);
    if (moved || !new_bytes) {
        budget->heap_bytes += new_bytes - old_bytes;
    }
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

bool wd_budget_needs_review(wd_vm *vm) {
    check_cpu(vm);
    check_stack(vm);
    return vm->shared.stopped || vm->budget.heap_bytes > vm->budget.heap_review_bytes;
}

bool wd_budget_review(wd_vm *vm, lua_State *lua) {
    if (!vm->shared.stopped && review_heap(vm, lua)) {
        overrun_heap(vm);
    }
    return !vm->shared.stopped;
}

void wd_budget_start(wd_vm *vm, wd_budget_kind kind) {
    vm->overran = false;
    vm->budget.kind = kind;
    vm->budget.checked_ns = read_ns(CLOCK_MONOTONIC_COARSE);
    vm->budget.cpu_start_ns = 0;
    vm->budget.stack_base = (uintptr_t)__builtin_frame_address(0);
}

void wd_budget_finish(wd_vm *vm) {
    wd_budget *budget = &vm->budget;
    budget->stack_base = 0;
    bool hoarded = vm->overran && budget->heap_bytes > vm->def.limits->lua_heap_bytes / 2;
    if ((hoarded || budget->heap_bytes > budget->heap_review_bytes) && review_heap(vm, vm->lua)) {
        overrun_heap(vm);
    }
}
