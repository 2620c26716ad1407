"""Starting processes while other threads run."""

import subprocess
import sys

# In a process of its own, as it spoils the environment.
RACE = """
import itertools, os, pathlib, sys, threading
from mimir_wrapper.driver.processes import capture

def move_the_environment():
    for turn in itertools.count():
        for name in range(40):
            os.putenv(f"PASSING_{name}", "1")
        for name in range(40):
            os.unsetenv(f"PASSING_{name}")
        os.putenv(f"STAYING_{turn % 3000}", "1")

sys.setswitchinterval(1e-5)
threading.Thread(target=move_the_environment, daemon=True).start()
print({capture(["/bin/sh", "-c", "echo ran"], pathlib.Path("/"), {}, lambda: False).stdout for _ in range(100)})
"""


def test_a_process_starts_while_another_thread_changes_the_environment():
    done = subprocess.run([sys.executable, "-c", RACE], capture_output=True, text=True)
    assert (done.stderr, done.stdout) == ("", "{'ran\\n'}\n")
