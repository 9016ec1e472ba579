/* Looking at a folder's files between commits, which a quiet world may not make for hours. */
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "files.h"
#include "folder_state.h"

enum { EVERY_MS = 1000 };

struct wd_folder_watcher {
    pthread_t thread;
    int stop_descriptor;

    pthread_mutex_t lock;
    char *secret_file; /* or NULL */
    wd_buffer secret;
};

static void mend_secret(const wd_folder *folder) {
    wd_folder_watcher *watcher = folder->watcher;
    pthread_mutex_lock(&watcher->lock);
    char *path = watcher->secret_file ? wd_folder_path_of(folder, watcher->secret_file, "") : NULL;
    if (path && !wd_file_exists(path, "") &&
        wd_folder_write_secret(folder, watcher->secret_file, wd_buffer_bytes(&watcher->secret),
                               &(wd_error){0})) {
        folder->shelf.listener(folder->shelf.listener_context, watcher->secret_file,
                               "it was taken away, so it was saved again", false);
    }
    free(path);
    pthread_mutex_unlock(&watcher->lock);
}

static void *keep_watch(void *context) {
    wd_folder *folder = context;
    (void)pthread_setname_np(pthread_self(), "worldd-folder");
    struct pollfd stop = {folder->watcher->stop_descriptor, POLLIN, 0};
    while (poll(&stop, 1, EVERY_MS) <= 0) {
        if (wd_shelf_mend(&folder->shelf)) {
            mend_secret(folder);
        }
    }
    return NULL;
}

void wd_folder_watch(wd_folder *folder, wd_folder_listener *listener, void *context) {
    wd_folder_watcher *watcher = folder->watcher = WD_NEW(wd_folder_watcher);
    folder->shelf.listener = listener;
    folder->shelf.listener_context = context;
    pthread_mutex_init(&watcher->lock, NULL);
    watcher->stop_descriptor = eventfd(0, EFD_CLOEXEC);
    WD_CHECK(watcher->stop_descriptor >= 0 &&
             pthread_create(&watcher->thread, NULL, keep_watch, folder) == 0);
}

void wd_folder_watch_secret(wd_folder *folder, const char *file, wd_bytes secret) {
    wd_folder_watcher *watcher = folder->watcher;
    if (watcher) {
        pthread_mutex_lock(&watcher->lock);
        WD_CHECK(!watcher->secret_file);
        watcher->secret_file = wd_strdup(file);
        wd_buffer_append(&watcher->secret, secret.data, secret.size);
        pthread_mutex_unlock(&watcher->lock);
    }
}

void wd_folder_stop_watching(wd_folder *folder) {
    wd_folder_watcher *watcher = folder->watcher;
    WD_CHECK(eventfd_write(watcher->stop_descriptor, 1) == 0 &&
             pthread_join(watcher->thread, NULL) == 0);
    close(watcher->stop_descriptor);
    pthread_mutex_destroy(&watcher->lock);
    free(watcher->secret_file);
    wd_buffer_free(&watcher->secret);
    free(watcher);
    folder->watcher = NULL;
}
