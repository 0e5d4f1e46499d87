from plain import play

play(lambda message: bytes(range(255, -1, -1)))
