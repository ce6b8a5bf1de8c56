# gunicorn 25 would create this socket in the home or working directory. Older releases ignore the setting.
control_socket_disable = True
