import time

from celery import Celery

app = Celery("campus", broker="filesystem://")
app.conf.broker_transport_options = {"data_folder_in": "/tmp/q", "data_folder_out": "/tmp/q", "control_folder": "/tmp/q.control"}


def initials(name):
    return name[0] + name.split()[1][0]


@app.task
def enrol(name):
    return initials(name)


@app.task(name="reports.nightly", time_limit=1)
def nightly():
    time.sleep(30)
