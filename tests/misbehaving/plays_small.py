from plain import play, reply_to

play(lambda message: reply_to(message, action=message["legal"][0]), reuse=True)
