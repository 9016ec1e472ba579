/* The preemption flags that the code of fuel.h reads, and the timer that sets them.
 *
 * The flags are a Lua list, whose items are all true while the code may go on. One step may be a
 * built-in call that takes milliseconds, so counting steps does not bound a call. A timer on the
 * thread's CPU clock therefore makes them false every few milliseconds, from the handler of SIGURG.
 * That is why the list is written as plain memory, and never through Lua. */
#ifndef VM_PREEMPT_H
#define VM_PREEMPT_H

#include <lua.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct wd_preempt_flags {
    volatile uint64_t *slots; /* the list's own, from 1 on */
    uint64_t true_bits, false_bits;
    volatile sig_atomic_t are_clear;
    struct wd_preempt_flags
        *outer; /* of the VM whose call is running this one, as a test runs a game */
} wd_preempt_flags;

/* Pushes the list, of flags that are clear. It must be kept, and never written in Lua. */
void wd_preempt_open(wd_preempt_flags *flags, lua_State *lua);

/* Both are safe in the allocator and in compiled code. Clearing starts the timer. */
void wd_preempt_clear(wd_preempt_flags *flags);
void wd_preempt_request(wd_preempt_flags *flags);

/* Around an outermost call, on its thread. */
void wd_preempt_enter(wd_preempt_flags *flags);
void wd_preempt_leave(wd_preempt_flags *flags);

#endif
