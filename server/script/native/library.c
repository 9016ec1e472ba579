#include "native/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct copy_path {
    char text[48];
} copy_path;

/* By the process's number and not by "self", so that a debugger finds it too. */
static copy_path path_of(int copy) {
    char process[16] = {0};
    bool known = readlink("/proc/self", process, sizeof process - 1) > 0;
    copy_path path;
    (void)snprintf(path.text, sizeof path.text, "/proc/%s/fd/%d", known ? process : "self", copy);
    return path;
}

static bool fill_copy(int copy, wd_bytes content, wd_error *error) {
    return (copy >= 0 && write(copy, content.data, content.size) == (ssize_t)content.size) ||
           wd_fail(error, WD_STORAGE_ERROR, "cannot copy it: %s", strerror(errno));
}

/* dlopen dies of SIGBUS on a file that is cut short, as one is while it is being written. */
static bool check_is_whole(int copy, wd_error *error) {
    ElfW(Ehdr) head;
    if (pread(copy, &head, sizeof head, 0) != sizeof head ||
        memcmp(head.e_ident, ELFMAG, SELFMAG) != 0) {
        return wd_fail(error, WD_BAD_VALUE,
                       "it is no shared object; build it with cc -shared -fPIC");
    }
    size_t size_bytes = (size_t)lseek(copy, 0, SEEK_END);
    bool whole = head.e_shoff + (size_t)head.e_shnum * head.e_shentsize <= size_bytes;
    for (size_t i = 0; whole && i < head.e_phnum; i++) {
        ElfW(Phdr) segment;
        off_t at = (off_t)(head.e_phoff + i * sizeof segment);
        whole = pread(copy, &segment, sizeof segment, at) == sizeof segment &&
                segment.p_offset + segment.p_filesz <= size_bytes;
    }
    return whole || wd_fail(error, WD_BAD_VALUE, "it is cut short, or built for another machine");
}

static bool load_copy(wd_library *library, wd_error *error) {
    copy_path path = path_of(library->copy);
    library->handle = dlopen(path.text, RTLD_NOW | RTLD_LOCAL);
    if (library->handle) {
        return true;
    }
    const char *cause = dlerror();
    size_t length = strlen(path.text);
    bool names_copy = strncmp(cause, path.text, length) == 0 && cause[length] == ':';
    return wd_fail(error, WD_BAD_VALUE, "%s", names_copy ? cause + length + 2 : cause);
}

bool wd_library_open(wd_library *library, wd_bytes content, wd_error *error) {
    library->copy = memfd_create("worldd-module", MFD_CLOEXEC);
    bool ok = fill_copy(library->copy, content, error) && check_is_whole(library->copy, error) &&
              load_copy(library, error);
    if (!ok && library->copy >= 0) {
        close(library->copy);
    }
    return ok;
}

void wd_library_close(wd_library *library) {
    dlclose(library->handle);

    /* Some cannot be unloaded, such as C++ with unique symbols. Their paths stay taken. */
    if (!dlopen(path_of(library->copy).text, RTLD_NOW | RTLD_NOLOAD)) {
        close(library->copy);
    }
}
