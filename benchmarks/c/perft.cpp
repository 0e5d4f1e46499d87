// `perft VARIANT DEPTH` prints the C++ kit's count, and its seconds of CPU.
#include <ctime>
#include <iostream>

#include "blokus.hpp"

// The last moves are listed, but not played.
long perft(const blokus::BlokusState& state, int depth) {
    if (depth == 1) return state.legal().size();
    long total = 0;
    for (const blokus::Move& move : state.legal()) {
        blokus::BlokusState next = state;
        next.apply(move);
        total += perft(next, depth - 1);
    }
    return total;
}

int main(int, char** arguments) {
    const Json options = Json::Object{{"variant", arguments[1]}, {"scoring", "basic"}};
    const std::clock_t started = std::clock();
    const long count = perft(blokus::BlokusState(2, options), std::stoi(arguments[2]));
    std::cout << count << " " << double(std::clock() - started) / CLOCKS_PER_SEC << "\n";
}
