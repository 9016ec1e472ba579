#include "cluster/clerk.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "clock.h"

enum { RETRY_MS = 100 };

struct wd_clerk {
    const wd_lease *lease;
    wd_mailbox *mailbox;
    void (*take)(void *context, wd_round *round);
    void *context;

    pthread_t thread;
    int bell;
    pthread_mutex_t lock;
    wd_round *next;
    bool is_finishing;
};

typedef struct report {
    wd_clerk *clerk;
    wd_round *round;
} report;

static void deliver(void *context) {
    report *made = context;
    made->clerk->take(made->clerk->context, made->round);
    free(made);
}

static uint64_t now_ms(void) {
    return wd_clock_monotonic_ns() / (WD_SECOND_NS / 1000);
}

static wd_round *take_next(wd_clerk *clerk, bool *is_last) {
    eventfd_t rings;
    (void)eventfd_read(clerk->bell, &rings);
    wd_round *round = wd_clerk_open_round(clerk);
    clerk->next = WD_NEW(wd_round);
    clerk->next->is_draining = round->is_draining;
    clerk->next->is_stopping = round->is_stopping;
    *is_last = clerk->is_finishing;
    wd_clerk_close_round(clerk, false);
    return round;
}

static void *work(void *context) {
    wd_clerk *clerk = context;
    (void)pthread_setname_np(pthread_self(), "worldd-clerk");
    wd_roster *roster =
        wd_roster_open(wd_lease_database(clerk->lease), wd_lease_length_ms(clerk->lease), true);
    uint64_t survey_ms = 0;
    for (bool is_last = false; !is_last;) {
        uint64_t began_ms = now_ms();
        bool has_changed =
            wd_roster_wait(roster, clerk->bell, survey_ms - WD_MIN(survey_ms, began_ms));
        wd_round *round = take_next(clerk, &is_last);
        round->is_survey |= has_changed || now_ms() >= survey_ms;
        wd_round_make(round, roster, clerk->lease);
        if (round->error.code != WD_OK) {
            survey_ms = now_ms() + RETRY_MS;
        } else if (round->is_survey) {
            survey_ms = now_ms() + wd_lease_beat_ms(clerk->lease);
        }
        report *made = WD_NEW(report);
        *made = (report){clerk, round};
        wd_mailbox_post(clerk->mailbox, deliver, made);
    }
    wd_roster_close(roster);
    return NULL;
}

wd_clerk *wd_clerk_create(const wd_lease *lease, wd_mailbox *mailbox,
                          void (*take)(void *context, wd_round *round), void *context) {
    wd_clerk *clerk = WD_NEW(wd_clerk);
    *clerk = (wd_clerk){.lease = lease,
                        .mailbox = mailbox,
                        .take = take,
                        .context = context,
                        .bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                        .next = WD_NEW(wd_round)};
    WD_CHECK(clerk->bell >= 0 && pthread_mutex_init(&clerk->lock, NULL) == 0);
    return clerk;
}

void wd_clerk_start(wd_clerk *clerk) {
    WD_CHECK(pthread_create(&clerk->thread, NULL, work, clerk) == 0);
}

void wd_clerk_stop(wd_clerk *clerk) {
    wd_clerk_open_round(clerk);
    clerk->is_finishing = true;
    wd_clerk_close_round(clerk, true);
    WD_CHECK(pthread_join(clerk->thread, NULL) == 0);
}

void wd_clerk_destroy(wd_clerk *clerk) {
    wd_round_free(clerk->next);
    pthread_mutex_destroy(&clerk->lock);
    close(clerk->bell);
    free(clerk);
}

wd_round *wd_clerk_open_round(wd_clerk *clerk) {
    pthread_mutex_lock(&clerk->lock);
    return clerk->next;
}

void wd_clerk_close_round(wd_clerk *clerk, bool is_urgent) {
    pthread_mutex_unlock(&clerk->lock);
    WD_CHECK(!is_urgent || eventfd_write(clerk->bell, 1) == 0);
}
