command: bot.py
author: Ada
