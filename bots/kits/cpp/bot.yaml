command: ./bot
build: g++ -std=c++17 -O2 -Wall -Wextra -o bot *.cpp
games: [blokus, modern_art]
