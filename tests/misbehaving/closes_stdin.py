import os
import time

from plain import messages, reply_to, write

start = next(messages())
os.close(0)
write(reply_to(start))
time.sleep(20)
