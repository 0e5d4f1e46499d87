import os

from plain import play, write

play(lambda message: write(b'{"id":2,"act') or os._exit(0))
