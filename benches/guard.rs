//! What the guard adds to the bare scan of a clean result.

#![allow(missing_docs)]

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use prompt_defense::{Event, Guard, Scanner};
use serde_json::json;

const PARAGRAPH: &str = "<p class=\"story\">The harbour reopened on Monday, after crews had cleared \
    the channel. <a href=\"/local/ferries\">Ferries</a> will run to the winter timetable until \
    March, and the council expects the repairs to the pier to be finished by then.</p>\n";

fn clean_result(criterion: &mut Criterion) {
    let (guard, mut scanner) = (Guard::default(), Scanner::new());
    let args = json!({"url": "https://news.example/harbour"});
    let mut group = criterion.benchmark_group("clean result");
    for kilobytes in [2, 100, 1000] {
        let count = kilobytes * 1000 / PARAGRAPH.len();
        let page = PARAGRAPH.repeat(count);
        let wrapped = json!({"code": 200, "url": args["url"], "result": page});
        let listed = json!({"results": vec![json!({"text": PARAGRAPH}); count]});
        let id = |name| BenchmarkId::new(name, format!("{kilobytes} KB"));
        group.throughput(Throughput::Bytes(page.len() as u64));
        group.bench_function(id("scan"), |bencher| {
            bencher.iter(|| assert_eq!(scanner.scan(&page).score(), 0));
        });
        for (name, event) in [
            (
                "guard, text",
                Event::tool_result("s", "web_fetch", &args, &page),
            ),
            (
                "guard, object",
                Event::tool_result("s", "web_fetch", &args, &wrapped),
            ),
            (
                "guard, list",
                Event::tool_result("s", "web_fetch", &args, &listed),
            ),
        ] {
            group.bench_function(id(name), |bencher| {
                bencher.iter(|| {
                    let outcome = guard.observe(&event, 0);
                    assert!(outcome.header.is_some() && outcome.records.is_empty());
                });
            });
        }
    }
}

criterion_group!(benches, clean_result);
criterion_main!(benches);
