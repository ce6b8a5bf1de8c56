import multiprocessing
import os
import subprocess
import sys


def work(way):
    print("worked by", way)  # mark: work


def main(way):
    if way == "subprocess":
        subprocess.run([sys.executable, __file__, "child"], env={"UNRELATED": "1"}, check=True)
    elif way == "shell":
        subprocess.run(f"{sys.executable} {__file__} child; true", shell=True, check=True)
    elif way == "exec":
        os.execv(sys.executable, [sys.executable, __file__, "child"])
    else:
        process = multiprocessing.get_context(way).Process(target=work, args=[way])
        process.start()
        process.join()


if __name__ == "__main__":
    for way in sys.argv[1:]:
        work(way) if way == "child" else main(way)
