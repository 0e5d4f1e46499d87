# Export OPENAI_BASE_URL, and OPENAI_API_KEY if the server needs a key. Never write the key here:
# this file is stored with the results.
command: bot.py
games: [blokus, modern_art]
env:
  MODEL: ""  # The model's name. It may stay empty if the server has only one.
params:
  attempts: 3  # How many times it asks for one decision, the first included.
  max_tokens: 4000  # The longest answer, its reasoning included.
  temperature: 1.0
