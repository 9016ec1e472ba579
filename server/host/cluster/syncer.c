#include "cluster/syncer.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "clock.h"
#include "log.h"

enum { RETRY_MS = 100 };

struct wd_syncer {
    const wd_lease *lease;
    wd_mailbox *mailbox;
    void (*take)(void *context, wd_sync_batch *batch);
    void *context;
    bool is_failing; /* as of the last batch that the main thread took */

    pthread_t thread;
    int bell;
    pthread_mutex_t lock;
    wd_sync_batch *next;
    bool is_finishing;
};

typedef struct report {
    wd_syncer *syncer;
    wd_sync_batch *batch;
} report;

static void deliver(void *context) {
    report *made = context;
    const wd_error *error = &made->batch->error;
    if (error->code != WD_OK && !made->syncer->is_failing) {
        wd_log(WD_LOG_WARN, NULL, "cannot follow the cluster: %s", error->message);
    }
    made->syncer->is_failing = error->code != WD_OK;
    made->syncer->take(made->syncer->context, made->batch);
    free(made);
}

static uint64_t now_ms(void) {
    return wd_clock_monotonic_ns() / (WD_SECOND_NS / 1000);
}

static wd_sync_batch *take_next(wd_syncer *syncer, bool *is_last) {
    eventfd_t rings;
    (void)eventfd_read(syncer->bell, &rings);
    wd_sync_batch *batch = wd_syncer_lock_batch(syncer);
    syncer->next = WD_NEW(wd_sync_batch);
    syncer->next->is_draining = batch->is_draining;
    syncer->next->is_stopping = batch->is_stopping;
    *is_last = syncer->is_finishing;
    wd_syncer_unlock_batch(syncer, false);
    return batch;
}

static void *work(void *context) {
    wd_syncer *syncer = context;
    (void)pthread_setname_np(pthread_self(), "worldd-syncer");
    wd_registry *registry =
        wd_registry_open(wd_lease_database(syncer->lease), wd_lease_length_ms(syncer->lease), true);
    uint64_t survey_ms = 0;
    for (bool is_last = false; !is_last;) {
        uint64_t began_ms = now_ms();
        bool has_changed =
            wd_registry_wait(registry, syncer->bell, survey_ms - WD_MIN(survey_ms, began_ms));
        wd_sync_batch *batch = take_next(syncer, &is_last);
        batch->is_survey |= has_changed || now_ms() >= survey_ms;
        wd_sync_batch_run(batch, registry, syncer->lease);
        if (batch->error.code != WD_OK) {
            survey_ms = now_ms() + RETRY_MS;
        } else if (batch->is_survey) {
            survey_ms = now_ms() + wd_lease_beat_ms(syncer->lease);
        }
        report *made = WD_NEW(report);
        *made = (report){syncer, batch};
        wd_mailbox_post(syncer->mailbox, deliver, made);
    }
    wd_registry_close(registry);
    return NULL;
}

wd_syncer *wd_syncer_create(const wd_lease *lease, wd_mailbox *mailbox,
                            void (*take)(void *context, wd_sync_batch *batch), void *context) {
    wd_syncer *syncer = WD_NEW(wd_syncer);
    *syncer = (wd_syncer){.lease = lease,
                          .mailbox = mailbox,
                          .take = take,
                          .context = context,
                          .bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                          .next = WD_NEW(wd_sync_batch)};
    WD_CHECK(syncer->bell >= 0 && pthread_mutex_init(&syncer->lock, NULL) == 0);
    return syncer;
}

void wd_syncer_start(wd_syncer *syncer) {
    WD_CHECK(pthread_create(&syncer->thread, NULL, work, syncer) == 0);
}

void wd_syncer_stop(wd_syncer *syncer) {
    wd_syncer_lock_batch(syncer);
    syncer->is_finishing = true;
    wd_syncer_unlock_batch(syncer, true);
    WD_CHECK(pthread_join(syncer->thread, NULL) == 0);
}

bool wd_syncer_is_failing(const wd_syncer *syncer) {
    return syncer->is_failing;
}

void wd_syncer_destroy(wd_syncer *syncer) {
    wd_sync_batch_free(syncer->next);
    pthread_mutex_destroy(&syncer->lock);
    close(syncer->bell);
    free(syncer);
}

wd_sync_batch *wd_syncer_lock_batch(wd_syncer *syncer) {
    pthread_mutex_lock(&syncer->lock);
    return syncer->next;
}

void wd_syncer_unlock_batch(wd_syncer *syncer, bool is_urgent) {
    pthread_mutex_unlock(&syncer->lock);
    WD_CHECK(!is_urgent || eventfd_write(syncer->bell, 1) == 0);
}
