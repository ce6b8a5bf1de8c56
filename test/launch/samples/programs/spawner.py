"""A service that starts two children for each SIGUSR1."""

import os
import signal
import subprocess
import sys

import family

signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
while signal.sigwait([signal.SIGUSR1]):
    family.main("fork")
    subprocess.run([sys.executable, os.path.abspath("family.py"), "child"], check=True)
    print("finished")
