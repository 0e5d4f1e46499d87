from plain import play

play(lambda message: 1 / 0)
