#include "vm/preempt.h"

#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "vm/fuel.h"

enum { PREEMPT_AFTER_NS = 4000000 };

typedef struct thread_timer {
    timer_t id;
    bool was_made, works;
    volatile sig_atomic_t is_set;
    wd_preempt_flags *volatile running;
} thread_timer;

/* A signal handler has no other way to its state. */
static _Thread_local thread_timer timer;
static pthread_key_t timer_key;

static void put(wd_preempt_flags *flags, bool clear) {
    flags->are_clear = clear;
    uint64_t bits = clear ? flags->true_bits : flags->false_bits;
    for (int step = 1; step <= WD_FUEL_STEPS; step++) {
        flags->slots[step] = bits;
    }
}

void wd_preempt_request(wd_preempt_flags *flags) {
    if (flags->are_clear) {
        put(flags, false);
    }
}

static void on_timer(int signal_number) {
    (void)signal_number;
    timer.is_set = false;
    if (timer.running) {
        wd_preempt_request(timer.running);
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
        timer_settime(timer.id, 0, &(struct itimerspec){.it_value.tv_nsec = PREEMPT_AFTER_NS},
                      NULL);
    }
}

void wd_preempt_clear(wd_preempt_flags *flags) {
    if (!flags->are_clear) {
        put(flags, true);
    }
    set_timer();
}

void wd_preempt_enter(wd_preempt_flags *flags) {
    flags->outer = timer.running;
    timer.running = flags;
    wd_preempt_clear(flags);
}

void wd_preempt_leave(wd_preempt_flags *flags) {
    timer.running = flags->outer;
    if (flags->outer) {
        wd_preempt_request(flags->outer); /* the timer may have gone off for this one */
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

static uint64_t bits_of(const wd_preempt_flags *flags, lua_State *lua, bool value) {
    lua_pushboolean(lua, value);
    lua_rawseti(lua, -2, 1);
    return flags->slots[1];
}

void wd_preempt_open(wd_preempt_flags *flags, lua_State *lua) {
    finder found = {0};
    found.allocate = lua_getallocf(lua, &found.allocator);
    lua_setallocf(lua, allocate_and_note, &found);
    lua_createtable(lua, WD_FUEL_STEPS, 0);
    lua_setallocf(lua, found.allocate, found.allocator);
    WD_CHECK(found.array);
    flags->slots = found.array;
    flags->true_bits = bits_of(flags, lua, true);
    flags->false_bits = bits_of(flags, lua, false);
    put(flags, true);
    WD_CHECK(flags->true_bits != flags->false_bits && lua_objlen(lua, -1) == WD_FUEL_STEPS);
}
