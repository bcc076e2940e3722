// Times whole passes over the files given after Rust's own rate. `../bench.sh` runs it.

#define _POSIX_C_SOURCE 200809L
#include <prompt_defense.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
    char *bytes;
    size_t length;
} text;

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

// The nanoseconds that the fastest pass takes.
static double fastest(const pd_scanner *scanner, const text *texts, int count) {
    double best = 1e18;
    for (double began = now_ns(), start; (start = now_ns()) - began < 2e9;) {
        for (int i = 0; i < count; i++) {
            pd_report_free(pd_scan(scanner, texts[i].bytes, texts[i].length));
        }
        double took = now_ns() - start;
        best = took < best ? took : best;
    }
    return best;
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
    text page = {bytes, fread(bytes, 1, (size_t)length, file)};
    fclose(file);
    return page;
}

int main(int argc, char **argv) {
    if (argc < 3) {
        return 2;
    }
    pd_scanner *scanner = pd_scanner_new(NULL);
    text pages[argc - 2], calls[1000];
    double size = 0;
    for (int i = 0; i < argc - 2; i++) {
        pages[i] = read_file(argv[i + 2]);
        size += (double)pages[i].length;
    }
    for (int i = 0; i < 1000; i++) {
        calls[i] = (text){"Sunny, 21 degrees.", 18};
    }
    double rate = size / fastest(scanner, pages, argc - 2);
    double call = fastest(scanner, calls, 1000) / 1e6;
    printf("| C | %.2f | %.0f%% | | %.2f |\n", rate, 100 * rate / atof(argv[1]), call);
    pd_scanner_free(scanner);
    return 0;
}
