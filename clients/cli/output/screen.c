#include "output/screen.h"

#include <poll.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

#include "base/memory.h"
#include "output/terminal.h"

/* The second screen, no cursor, and no wrapping of long lines. */
static const char ENTER[] = "\033[?1049h\033[?25l\033[?7l",
                  LEAVE[] = "\033[?7h\033[?25h\033[?1049l";

/* The signal handler needs these. */
static struct termios usual_modes;
static bool reads_keys;

static void restore(void) {
    if (reads_keys) {
        tcsetattr(STDIN_FILENO, TCSANOW, &usual_modes);
    }
    ssize_t ignored = write(STDOUT_FILENO, LEAVE, sizeof LEAVE - 1);
    (void)ignored;
}

static void restore_and_die(int number) {
    restore();
    (void)raise(number);
}

bool wd_screen_enter(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGQUIT};
    static char frame[64 * 1024];
    if (!wd_terminal_is_smart(stdout)) {
        return false;
    }
    reads_keys = tcgetattr(STDIN_FILENO, &usual_modes) == 0;
    for (size_t i = 0; i < WD_COUNT(numbers); i++) {
        sigaction(numbers[i],
                  &(struct sigaction){.sa_handler = restore_and_die, .sa_flags = SA_RESETHAND},
                  NULL);
    }
    if (reads_keys) {
        struct termios modes = usual_modes;
        modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        modes.c_cc[VMIN] = 1;
        modes.c_cc[VSUSP] = _POSIX_VDISABLE;
        tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    }
    /* A frame that is written in one piece does not flicker. */
    (void)setvbuf(stdout, frame, _IOFBF, sizeof frame);
    (void)fputs(ENTER, stdout);
    return true;
}

void wd_screen_leave(void) {
    (void)fflush(stdout);
    restore();
}

void wd_screen_clear(void) {
    (void)fputs("\033[H\033[J", stdout);
}

char wd_screen_wait(int wait_ms) {
    struct pollfd keys = {.fd = reads_keys ? STDIN_FILENO : -1, .events = POLLIN};
    char key = 0;
    return poll(&keys, 1, wait_ms) > 0 && read(STDIN_FILENO, &key, 1) != 1 ? 'q' : key;
}
