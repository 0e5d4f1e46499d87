import time

from plain import play, reply_to, write


def in_pieces(message):
    line = b"\r\n \n\xef\xbb\xbf" + reply_to(message, id=float(message["id"]))[:-1] + b"\r\n\n"
    write(line[:5])
    time.sleep(0.005)
    return line[5:]


play(in_pieces)
