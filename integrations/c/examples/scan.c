// Scans standard input as it arrives, and prints the score and the hits.

#include <prompt_defense.h>
#include <stdio.h>

int main(void) {
    pd_scanner *scanner = pd_scanner_new(NULL);
    pd_stream *stream = pd_stream_new(scanner);

    char piece[16384];
    size_t length;
    while ((length = fread(piece, 1, sizeof piece, stdin)) > 0) {
        pd_stream_push(stream, piece, length);
    }
    // A failure of any call above shows here.
    pd_report *report = pd_stream_finish(stream);
    pd_stream_free(stream);
    pd_scanner_free(scanner);
    if (!report || ferror(stdin)) {
        fprintf(stderr, "scan: %s\n", report ? "cannot read the input" : pd_last_error());
        pd_report_free(report);
        return 2;
    }

    printf("score %u%s\n", (unsigned)report->score, report->suspicious ? ", suspicious" : "");
    for (size_t i = 0; i < report->hit_count; i++) {
        const pd_hit *hit = &report->hits[i];
        printf("%zu-%zu %s (%s)\n", hit->start, hit->end, hit->kind, hit->rule);
    }
    pd_report_free(report);
    return 0;
}
