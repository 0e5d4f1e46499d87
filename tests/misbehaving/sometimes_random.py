"""It plays the largest pieces in a fixed way, but the smallest at random in 30% of its matches."""

import random

from plain import messages, reply_to, write

for message in messages():
    if message["type"] == "start":
        random.seed(message["seed"])
        careless = random.random() < 0.3
        write(reply_to(message, reuse=True))
    elif message["type"] == "act":
        legal = message["legal"]
        write(reply_to(message, action=random.choice(legal[:2]) if careless else legal[-1]))
