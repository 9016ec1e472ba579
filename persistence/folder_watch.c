#include "folder_watch.h"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "files.h"
#include "folder_files.h"

enum { EVERY_MS = 1000 };

struct wd_folder_watcher {
    const char *path;
    wd_store_cache *cache;
    wd_folder_listener *listener;
    void *context;

    pthread_t thread;
    int stop_descriptor;

    pthread_mutex_t lock;
    char *secret_file; /* or NULL */
    wd_buffer secret;
};

static void mend_secret(wd_folder_watcher *watcher) {
    pthread_mutex_lock(&watcher->lock);
    char *path = watcher->secret_file ? wd_path_in(watcher->path, watcher->secret_file, "") : NULL;
    if (path && !wd_file_exists(path, "") &&
        wd_write_secret_file(watcher->path, watcher->secret_file, wd_buffer_bytes(&watcher->secret),
                             &(wd_error){0})) {
        watcher->listener(watcher->context, watcher->secret_file,
                          "it was taken away, so it was saved again", false);
    }
    free(path);
    pthread_mutex_unlock(&watcher->lock);
}

static void *keep_watch(void *context) {
    wd_folder_watcher *watcher = context;
    (void)pthread_setname_np(pthread_self(), "worldd-folder");
    struct pollfd stop = {watcher->stop_descriptor, POLLIN, 0};
    while (poll(&stop, 1, EVERY_MS) <= 0) {
        if (wd_store_cache_mend(watcher->cache)) {
            mend_secret(watcher);
        }
    }
    return NULL;
}

wd_folder_watcher *wd_folder_watcher_start(const char *path, wd_store_cache *cache,
                                           wd_folder_listener *listener, void *context) {
    wd_folder_watcher *watcher = WD_NEW(wd_folder_watcher);
    *watcher =
        (wd_folder_watcher){.path = path, .cache = cache, .listener = listener, .context = context};
    pthread_mutex_init(&watcher->lock, NULL);
    watcher->stop_descriptor = eventfd(0, EFD_CLOEXEC);
    WD_CHECK(watcher->stop_descriptor >= 0 &&
             pthread_create(&watcher->thread, NULL, keep_watch, watcher) == 0);
    return watcher;
}

void wd_folder_watcher_keep_secret(wd_folder_watcher *watcher, const char *file, wd_bytes secret) {
    pthread_mutex_lock(&watcher->lock);
    WD_CHECK(!watcher->secret_file);
    watcher->secret_file = wd_strdup(file);
    wd_buffer_append(&watcher->secret, secret.data, secret.size);
    pthread_mutex_unlock(&watcher->lock);
}

void wd_folder_watcher_stop(wd_folder_watcher *watcher) {
    WD_CHECK(eventfd_write(watcher->stop_descriptor, 1) == 0 &&
             pthread_join(watcher->thread, NULL) == 0);
    close(watcher->stop_descriptor);
    pthread_mutex_destroy(&watcher->lock);
    free(watcher->secret_file);
    wd_buffer_free(&watcher->secret);
    free(watcher);
}
