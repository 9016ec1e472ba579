#include "core/interrupt.h"

#include <signal.h>

#include "core/verb.h"

static volatile sig_atomic_t caught;

static void note(int number) {
    caught = number;
}

void wd_interrupt_defer(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    (void)signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < WD_COUNT(numbers); i++) {
        bool repeats = numbers[i] == SIGHUP || numbers[i] == SIGPIPE;
        struct sigaction action = {.sa_handler = note, .sa_flags = repeats ? 0 : SA_RESETHAND}, old;
        /* What nohup ignores stays ignored. */
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN) {
            sigaction(numbers[i], &action, NULL);
        }
    }
}

bool wd_interrupt_check(wd_error *error) {
    return !caught || wd_fail(error, WD_LOCAL, "interrupted");
}

void wd_interrupt_obey(void) {
    if (caught) {
        (void)signal(caught, SIG_DFL);
        (void)raise(caught);
    }
}
