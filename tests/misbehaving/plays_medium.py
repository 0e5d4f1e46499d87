from plain import play, reply_to

play(lambda m: reply_to(m, action=m["legal"][-len(m["legal"]) // 4]), reuse=True)
