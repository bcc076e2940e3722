// Times whole passes over the files given after Rust's own rate. `../bench.sh` runs it.

#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <prompt_defense.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
    char *bytes;
    size_t length;
    double best_ns;
} text;

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

// The nanoseconds of a whole pass, with each text at its best time.
static double fastest(const pd_scanner *scanner, text *texts, int count, int repeats) {
    for (double began = now_ns(); now_ns() - began < 5e9;) {
        for (text *each = texts; each < texts + count; each++) {
            double start = now_ns();
            for (int i = 0; i < repeats; i++) {
                pd_report_free(pd_scan(scanner, each->bytes, each->length));
            }
            each->best_ns = fmin(each->best_ns, (now_ns() - start) / repeats);
        }
    }
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += texts[i].best_ns;
    }
    return sum;
}

static text read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    long length = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    char *bytes = length < 0 ? NULL : malloc((size_t)length + 1);
    if (!bytes) {
        perror(path);
        exit(2);
    }
    rewind(file);
    text page = {bytes, fread(bytes, 1, (size_t)length, file), INFINITY};
    fclose(file);
    return page;
}

int main(int argc, char **argv) {
    if (argc < 3) {
        return 2;
    }
    pd_scanner *scanner = pd_scanner_new(NULL);
    text pages[argc - 2], brief = {"Sunny, 21 degrees.", 18, INFINITY};
    double size = 0;
    for (int i = 0; i < argc - 2; i++) {
        pages[i] = read_file(argv[i + 2]);
        size += (double)pages[i].length;
    }
    double rate = size / fastest(scanner, pages, argc - 2, 1);
    double call = fastest(scanner, &brief, 1, 1000) / 1000;
    printf("| C | %.2f | %.0f%% | | %.2f |\n", rate, 100 * rate / atof(argv[1]), call);
    pd_scanner_free(scanner);
    return 0;
}
