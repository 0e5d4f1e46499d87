from plain import play, write

play(on_end=lambda: write(b"good game\n"), reuse=True)
