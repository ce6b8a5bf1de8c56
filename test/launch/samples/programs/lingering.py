import os
import subprocess
import sys

daemon = subprocess.run("setsid sleep 600 >/dev/null 2>&1 & echo $!", shell=True, capture_output=True, text=True)
pids = [os.getpid(), int(daemon.stdout)]
open(sys.argv[1], "w").close()  # mark: held
