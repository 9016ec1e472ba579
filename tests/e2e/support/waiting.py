import os
import time

# Only a failing test ever waits this long.
PATIENCE_SECONDS = float(os.environ.get("WORLDD_PATIENCE", 60))


def wait_until(condition, what="the condition"):
    """Calls `condition` until it gives something true, and returns that."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    pause_seconds = 0.001
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause_seconds)
        pause_seconds = min(2 * pause_seconds, 0.05)
    return outcome
