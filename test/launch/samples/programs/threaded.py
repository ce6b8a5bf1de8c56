import threading


def work(job):
    raise KeyError(job)


threading.Thread(target=work, args=["nightly"]).start()
