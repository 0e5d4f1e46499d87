from plain import play, write

play(lambda message: [write(b"x" * 1_000_000) for _ in range(200)])
