#include "panel.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

fault_panel *panel;

__attribute__((constructor)) static void map_panel(void) {
    const char *path = getenv("FAULT_PANEL");
    int descriptor = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    void *mapped =
        REAL(mmap)(NULL, sizeof *panel, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (mapped == MAP_FAILED) {
        abort();
    }
    close(descriptor);
    panel = mapped;
}

bool panel_fails(fault_kind kind) {
    return panel && panel->kind == kind && ++panel->counted == panel->fail_at;
}
