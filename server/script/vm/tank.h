/* The tank of fuel.h, and the timer that drains it.
 *
 * One step may be a built-in call that takes milliseconds, so counting steps does not bound a call.
 * A timer on the thread's CPU clock therefore drains the tank every few milliseconds, from the
 * handler of SIGURG. That is why the tank is written as plain memory, and never through Lua. */
#ifndef VM_TANK_H
#define VM_TANK_H

#include <lua.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct wd_tank {
    volatile uint64_t *slots; /* the list's own, from 1 on */
    uint64_t true_bits, false_bits;
    volatile sig_atomic_t is_full;
    struct wd_tank *outer; /* whose call this one's runs within, as a test's game does */
} wd_tank;

/* Pushes the list, which is full. It must be kept, and never written in Lua. */
void wd_tank_open(wd_tank *tank, lua_State *lua);

/* Both are safe in the allocator and in compiled code. Filling sets the timer going. */
void wd_tank_fill(wd_tank *tank);
void wd_tank_drain(wd_tank *tank);

/* Around an outermost call, on its thread. */
void wd_tank_enter(wd_tank *tank);
void wd_tank_leave(wd_tank *tank);

#endif
