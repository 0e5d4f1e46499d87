# The harness gives Java's heap three quarters of the memory limit, unless you add -Xmx.
command: java -XX:+UseSerialGC -XX:-UsePerfData -cp build Bot
build: javac -encoding UTF-8 -Xlint:all -d build *.java
games: [blokus]
params:  # The bot is sent these, and `harness tune` finds better values for those with a range.
  nodes: 10000  # How many positions it values for a move, if the clock allows.
  width: {value: 10, min: 2, max: 40}
  corner: {value: 0.1, min: -0.5, max: 1.0}
  room: {value: 0.1, min: 0.0, max: 0.5}
