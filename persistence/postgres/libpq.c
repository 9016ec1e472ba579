#include "libpq.h"

#include <dlfcn.h>

bool wd_libpq_load(wd_libpq *pq, wd_error *error) {
    void *library = dlopen("libpq.so.5", RTLD_NOW);
    bool found = library != NULL;
#define FIND(name) found = found && (pq->name = (__typeof__(pq->name))dlsym(library, "PQ" #name));
    WD_LIBPQ_FUNCTIONS(FIND)
#undef FIND
    return found || wd_fail(error, WD_STORAGE_ERROR,
                            "a cluster needs libpq (Debian's package libpq5): %s", dlerror());
}
