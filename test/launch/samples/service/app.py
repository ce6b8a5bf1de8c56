import os

import settings


def connect(address):
    host, port = address.split(":")  # mark: crash
    return host, port


database = connect(os.environ["DATABASE"] + settings.SUFFIX)
