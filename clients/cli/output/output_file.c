#include "output/output_file.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/report.h"

static bool fail(const wd_output_file *file, wd_error *error) {
    return wd_fail(error, WD_LOCAL, "cannot write %s: %s", file->name, strerror(errno));
}

static mode_t usual_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static bool open_draft(wd_output_file *file, mode_t mode, wd_error *error) {
    char *resolved = realpath(file->name, NULL);
    file->final_path = resolved ? resolved : wd_strdup(file->name);
    WD_CHECK(asprintf(&file->draft_path, "%s.part-XXXXXX", file->final_path) >= 0);
    int descriptor = mkstemp(file->draft_path);
    if (descriptor < 0) {
        fail(file, error);
        free(file->draft_path);
        free(file->final_path);
        return false;
    }
    /* Some file systems have no modes. */
    (void)fchmod(descriptor, mode);
    file->stream = fdopen(descriptor, "w");
    WD_CHECK(file->stream);
    return true;
}

bool wd_output_open(wd_output_file *file, const char *path, bool replace, wd_error *error) {
    if (!path || strcmp(path, "-") == 0) {
        *file = (wd_output_file){.stream = stdout, .name = "the output"};
        return true;
    }
    *file = (wd_output_file){.name = path};
    struct stat old;
    if (stat(path, &old) != 0) {
        return open_draft(file, usual_mode(), error);
    }
    if (!S_ISREG(old.st_mode)) {
        file->stream = fopen(path, "w");
        return file->stream || fail(file, error);
    }
    return replace ? open_draft(file, old.st_mode & 0777, error)
                   : wd_fail(error, WD_LOCAL, "%s is there already; --force replaces it", path);
}

bool wd_output_check(const wd_output_file *file, wd_error *error) {
    return !ferror(file->stream) || fail(file, error);
}

bool wd_output_close(wd_output_file *file, bool keep, wd_error *error) {
    keep = keep && (fflush(file->stream) == 0 || fail(file, error)) && wd_output_check(file, error);
    if (file->draft_path && keep) {
        keep =
            (fsync(fileno(file->stream)) == 0 && rename(file->draft_path, file->final_path) == 0) ||
            fail(file, error);
    }
    if (file->draft_path && !keep) {
        (void)unlink(file->draft_path);
    }
    if (file->stream == stdout) {
        clearerr(stdout);
    } else {
        (void)fclose(file->stream);
    }
    free(file->draft_path);
    free(file->final_path);
    return keep;
}
