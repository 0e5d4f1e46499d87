# The harness gives Java's heap three quarters of the memory limit, unless you add -Xmx.
command: java -XX:+UseSerialGC -XX:-UsePerfData -cp build Bot
build: javac -encoding UTF-8 -Xlint:all -d build *.java
games: [blokus, modern_art]
params:  # The bot is sent these, and `harness tune` finds better values.
  share: {value: 0.5, min: 0.1, max: 1.2, game: modern_art}
