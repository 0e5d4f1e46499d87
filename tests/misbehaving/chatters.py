from plain import play

play(lambda message: print("thinking...", flush=True))
