from plain import play, reply_to

play(lambda message: reply_to(message, action="j10\x1b[2J"))
