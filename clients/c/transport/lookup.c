#include "transport/lookup.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/buffer.h"

struct wd_lookup {
    wd_server_address address;
    atomic_int owners;
    atomic_bool done; /* and then the two below belong to the caller's thread */
    int status;
    struct addrinfo *found;
    int wake;
};

static void look_up(wd_lookup *lookup, int flags) {
    struct addrinfo hints = {.ai_flags = flags | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    lookup->status =
        getaddrinfo(lookup->address.host, lookup->address.port, &hints, &lookup->found);
}

static void *look_up_name(void *argument) {
    wd_lookup *lookup = argument;
    look_up(lookup, 0);
    lookup->done = true;
    eventfd_write(lookup->wake, 1);
    wd_lookup_release(lookup);
    return NULL;
}

/* Returns an errno. The thread must take none of the program's signals. */
static int start_thread(wd_lookup *lookup) {
    lookup->wake = eventfd(0, EFD_CLOEXEC);
    if (lookup->wake < 0) {
        return errno;
    }
    sigset_t all, callers;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);
    pthread_t thread;
    lookup->owners++;
    int failure = pthread_create(&thread, NULL, look_up_name, lookup);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    if (failure) {
        lookup->owners--;
    } else {
        pthread_detach(thread);
    }
    return failure;
}

wd_lookup *wd_lookup_start(const wd_server_address *address, wd_error *error) {
    wd_lookup *lookup = WD_NEW(wd_lookup);
    lookup->address = *address;
    lookup->owners = 1;
    lookup->wake = -1;
    look_up(lookup, AI_NUMERICHOST);
    lookup->done = lookup->status == 0;
    int failure = lookup->done ? 0 : start_thread(lookup);
    if (failure) {
        wd_fail(error, WD_UNREACHABLE, "cannot look its name up: %s", strerror(failure));
        wd_lookup_release(lookup);
        return NULL;
    }
    return lookup;
}

int wd_lookup_descriptor(const wd_lookup *lookup) {
    return lookup->wake;
}

bool wd_lookup_done(const wd_lookup *lookup) {
    return lookup->done;
}

const struct addrinfo *wd_lookup_result(const wd_lookup *lookup, wd_error *error) {
    if (lookup->status != 0) {
        wd_fail(error, WD_UNREACHABLE, "cannot look its name up: %s", gai_strerror(lookup->status));
        return NULL;
    }
    return lookup->found;
}

void wd_lookup_release(wd_lookup *lookup) {
    if (!lookup || --lookup->owners > 0) {
        return;
    }
    if (lookup->found) {
        freeaddrinfo(lookup->found);
    }
    if (lookup->wake >= 0) {
        close(lookup->wake);
    }
    free(lookup);
}
