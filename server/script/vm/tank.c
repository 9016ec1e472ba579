#include "vm/tank.h"

#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "vm/fuel.h"

enum { DRAIN_AFTER_NS = 4000000 };

typedef struct thread_timer {
    timer_t id;
    bool was_made, works;
    volatile sig_atomic_t is_set;
    wd_tank *volatile running;
} thread_timer;

/* A signal handler has no other way to its state. */
static _Thread_local thread_timer timer;
static pthread_key_t timer_key;

static void put(wd_tank *tank, bool full) {
    tank->is_full = full;
    uint64_t bits = full ? tank->true_bits : tank->false_bits;
    for (int step = 1; step <= WD_FUEL_STEPS; step++) {
        tank->slots[step] = bits;
    }
}

void wd_tank_drain(wd_tank *tank) {
    if (tank->is_full) {
        put(tank, false);
    }
}

static void on_timer(int signal_number) {
    (void)signal_number;
    timer.is_set = false;
    if (timer.running) {
        wd_tank_drain(timer.running);
    }
}

static void delete_timer(void *own) {
    timer_delete(((thread_timer *)own)->id);
}

static void install_handler(void) {
    struct sigaction action = {.sa_handler = on_timer, .sa_flags = SA_RESTART};
    WD_CHECK(sigaction(SIGURG, &action, NULL) == 0 &&
             pthread_key_create(&timer_key, delete_timer) == 0);
}

/* Without one, steps are still counted. */
static void make_timer(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handler);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGURG);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG, ._sigev_un._tid = gettid()};
    timer.was_made = true;
    timer.works = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer.id) == 0;
    if (timer.works) {
        pthread_setspecific(timer_key, &timer);
    }
}

/* It is left set between calls, so most of them make no system call. */
static void set_timer(void) {
    if (!timer.was_made) {
        make_timer();
    }
    if (timer.works && !timer.is_set) {
        timer.is_set = true;
        timer_settime(timer.id, 0, &(struct itimerspec){.it_value.tv_nsec = DRAIN_AFTER_NS}, NULL);
    }
}

void wd_tank_fill(wd_tank *tank) {
    if (!tank->is_full) {
        put(tank, true);
    }
    set_timer();
}

void wd_tank_enter(wd_tank *tank) {
    tank->outer = timer.running;
    timer.running = tank;
    wd_tank_fill(tank);
}

void wd_tank_leave(wd_tank *tank) {
    timer.running = tank->outer;
    if (tank->outer) {
        wd_tank_drain(tank->outer); /* the timer may have gone off for this one */
    }
}

typedef struct finder {
    lua_Alloc allocate;
    void *allocator;
    uint64_t *array;
} finder;

static void *allocate_and_note(void *context, void *block, size_t old_bytes, size_t new_bytes) {
    finder *self = context;
    void *made = self->allocate(self->allocator, block, old_bytes, new_bytes);
    self->array = new_bytes == (WD_FUEL_STEPS + 1) * sizeof(uint64_t) ? made : self->array;
    return made;
}

static uint64_t bits_of(const wd_tank *tank, lua_State *lua, bool value) {
    lua_pushboolean(lua, value);
    lua_rawseti(lua, -2, 1);
    return tank->slots[1];
}

void wd_tank_open(wd_tank *tank, lua_State *lua) {
    finder found = {0};
    found.allocate = lua_getallocf(lua, &found.allocator);
    lua_setallocf(lua, allocate_and_note, &found);
    lua_createtable(lua, WD_FUEL_STEPS, 0);
    lua_setallocf(lua, found.allocate, found.allocator);
    WD_CHECK(found.array);
    tank->slots = found.array;
    tank->true_bits = bits_of(tank, lua, true);
    tank->false_bits = bits_of(tank, lua, false);
    put(tank, true);
    WD_CHECK(tank->true_bits != tank->false_bits && lua_objlen(lua, -1) == WD_FUEL_STEPS);
}
