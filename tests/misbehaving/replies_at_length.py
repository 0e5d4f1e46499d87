import sys

from plain import play, reply_to

size = 2**20 + int(sys.argv[1])
play(lambda message: reply_to(message)[:-2].ljust(size - 1) + b"}\r\n")
