/* Plays either game at once, taking every part of each message and a random entry of `legal`.
   With an argument, it sleeps that many microseconds over each decision. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char line[1 << 20], buffer[1 << 16];

int main(int argc, char **argv) {
    setvbuf(stdin, buffer, _IOFBF, sizeof buffer);
    while (fgets(line, sizeof line, stdin)) {
        if (line[9] == 's') {
            srand(atoi(strstr(line, "\"seed\":") + 7));
            printf("{\"id\":%d,\"reuse\":true}\n", atoi(line + 21));
        } else if (line[9] == 'a') {
            /* No entry holds a bracket, and each is a string or a flat object. */
            char *first = strrchr(line, '[') + 1;
            char *entry = first + rand() % (strlen(first) - 3);
            while (entry > first && !(*first == '{' ? *entry == '{' : !strncmp(entry - 1, ",\"", 2)))
                entry--;
            int length = strchr(entry + 1, *first == '{' ? '}' : '"') + 1 - entry;
            if (argc > 1) usleep(atoi(argv[1]));
            printf("{\"id\":%d,\"action\":%.*s}\n", atoi(line + 19), length, entry);
        }
        fflush(stdout);
    }
    return 0;
}
