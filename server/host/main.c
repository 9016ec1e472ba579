#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <unistd.h>
#include <uv.h>

#include "daemon.h"
#include "hosting/throwaway.h"
#include "log.h"
#include "persistence/passwords.h"
#include "workers/cores.h"

enum { EXIT_USAGE = 2 };

static void prepare_process(void) {
    /* libuv, refused memory, would abort without a word. */
    WD_CHECK(uv_replace_allocator(wd_alloc, wd_realloc, wd_alloc_zeroed, free) == 0);

    /* A closed pipe or a file size limit is an error to handle, not a reason to die. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);

#ifdef M_MMAP_THRESHOLD
    /* Left alone, glibc raises these to the largest block ever freed, and each thread then keeps
     * tens of megabytes that one large request needed once. */
    enum { LARGE_BYTES = 2 << 20 };
    mallopt(M_MMAP_THRESHOLD, LARGE_BYTES);
    mallopt(M_TRIM_THRESHOLD, LARGE_BYTES);
    /* Nor does each store thread need a heap of its own, which would creep up for hours to the most
     * that it had ever held. */
    mallopt(M_ARENA_MAX, (int)wd_usable_cores() + 1);
#endif

    /* Were a standard stream closed, the next file opened would take its place and get the log. */
    int descriptor;
    do {
        descriptor = open("/dev/null", O_RDWR);
    } while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0) {
        close(descriptor);
    }
}

static bool run(wd_config *config, const wd_games *games, wd_error *error) {
    if (config->test) {
        return wd_throwaway_test(config, games, error);
    }
    if (config->check) {
        return wd_throwaway_check(config, games, error);
    }
    return wd_daemon_run(config, games, error);
}

int main(int count, char **arguments) {
    wd_config config;
    wd_games games = {0};
    wd_error error = {0};
    int status = EXIT_SUCCESS;
    prepare_process();
    bool configured = wd_config_read(&config, arguments + (count > 0), environ, &error);
    if (configured && wd_config_logs_json(&config)) {
        wd_log_use_json();
    }
    if (!configured) {
        wd_hide_passwords(error.message);
        wd_log_fatal(error.message);
        (void)fputs("Try worldd --help.\n", stderr);
        status = EXIT_USAGE;
    } else if (config.help) {
        wd_config_print_help(stdout);
    } else if (config.version) {
        puts("worldd " WORLDD_VERSION);
    } else if (!wd_games_find(&config, &games, &error) || !run(&config, &games, &error)) {
        wd_hide_passwords(error.message);
        wd_log_fatal(error.message);
        status = EXIT_FAILURE;
    }
    wd_games_free(&games);
    wd_config_free(&config);
    return status;
}
