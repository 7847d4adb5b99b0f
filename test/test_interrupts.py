import subprocess
import sys

import pytest

PROGRAM = """
import signal, time
from actpose.interrupts import interrupt_on

def ctrl_c():
    signal.raise_signal(signal.SIGINT)
    time.sleep(0.01)

class Finalised:
    def __del__(self):
        ctrl_c()

def inside_the_compiler():
    exec("ctrl_c(); print('finished')", {"__name__": "llvmlite.binding", "ctrl_c": ctrl_c})

interrupt_on(signal.SIGINT)
try:
    %s()
    time.sleep(10)
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.parametrize(
    ("place", "said"),
    [("ctrl_c", ["interrupted"]), ("Finalised", ["interrupted"]), ("inside_the_compiler", ["finished", "interrupted"])],
)
def test_ctrl_c_arrives_quietly_wherever_it_strikes(place, said):
    run = subprocess.run([sys.executable, "-c", PROGRAM % place], capture_output=True, text=True)
    assert (run.stdout.split(), run.stderr) == (said, "")
