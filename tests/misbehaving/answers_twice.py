from plain import play, reply_to

play(lambda message: reply_to(message) * 2)
