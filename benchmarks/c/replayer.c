/* Plays a fixed two-player Blokus game at once: `replayer json|gtp MOVE...`.
   Each MOVE begins with the digit of the seat that makes it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char line[1 << 16];

static void speak_json(char **moves) {
    char seat = 0, **next = moves;
    while (fgets(line, sizeof line, stdin)) {
        if (line[9] == 's') {
            seat = strstr(line, "\"seat\":")[7];
            next = moves;
            printf("{\"id\":%d,\"reuse\":true,\"omit\":[\"view\",\"legal\"]}\n", atoi(line + 21));
        } else if (line[9] == 'a') {
            while (**next != seat) next++;
            printf("{\"id\":%d,\"action\":\"%s\"}\n", atoi(line + 19), *next++ + 1);
        }
        fflush(stdout);
    }
}

static void speak_gtp(char **moves) {
    char **next = moves;
    while (fgets(line, sizeof line, stdin)) {
        const char *answer = "";
        if (!strncmp(line, "genmove", 7)) answer = *next++ + 1;
        else if (!strncmp(line, "play", 4)) next++;
        else if (!strncmp(line, "clear_board", 11)) next = moves;
        else if (!strncmp(line, "cputime", 7)) answer = "0";
        printf("= %s\n\n", answer);
        fflush(stdout);
        if (!strncmp(line, "quit", 4)) return;
    }
}

int main(int argc, char **argv) {
    if (argc < 3) return 2;
    (strcmp(argv[1], "gtp") ? speak_json : speak_gtp)(argv + 2);
    return 0;
}
