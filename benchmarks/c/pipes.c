/* The limit: `pipes COUNT` makes that many bare round trips, in turn to two children. */
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int to[2][2], from[2][2];
    char line[64] = {0};
    if (argc < 2) return 2;
    for (int child = 0; child < 2; child++) {
        if (pipe(to[child]) || pipe(from[child])) return 1;
        if (!fork()) {
            close(to[child][1]);
            while (read(to[child][0], line, sizeof line) > 0)
                if (write(from[child][1], line, sizeof line) < 0) break;
            return 0;
        }
    }
    for (long trip = atol(argv[1]); trip--;)
        if (write(to[trip % 2][1], line, sizeof line) < 0 ||
            read(from[trip % 2][0], line, sizeof line) <= 0)
            return 1;
    return 0;
}
