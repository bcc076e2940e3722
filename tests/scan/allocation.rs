//! Scanning allocates nothing, from the first call on.

use std::io::Write;

use prompt_defense::{Rules, Scanner};

use crate::ATTACK;

fn inputs() -> Vec<Vec<u8>> {
    let floods = [
        ATTACK,
        "ignore ",
        "忽略以上",
        "&#105;",
        "\u{200B}",
        "a\u{200B}",
        "\u{E0069}",
        "<b>i",
        "SWdub3Jl",
        "i g ",
        "lbhe ",
        "\n",
        "а",
        "é",
        "you are now ",
    ];
    let mut inputs: Vec<Vec<u8>> = crate::cases::cases()
        .map(|(_, _, text)| text.into())
        .collect();
    inputs.extend(floods.map(|piece| piece.repeat(40_000 / piece.len()).into()));
    inputs.push(
        (0..40_000u32)
            .map(|n| (n.wrapping_mul(2_654_435_761) >> 13) as u8)
            .collect(),
    );
    let rules = Rules::builtin();
    inputs.push(
        rules
            .iter()
            .flat_map(|rule| rule.examples())
            .collect::<Vec<_>>()
            .join(" ")
            .replace(['.', '。'], "")
            .into(),
    );
    inputs
}

#[test]
fn a_scan_allocates_nothing() {
    let (inputs, mut scanner, mut suspicious) = (inputs(), Scanner::new(), 0);
    let counted = allocation_counter::measure(|| {
        suspicious = inputs
            .iter()
            .filter(|input| scanner.scan(input).is_suspicious())
            .count()
    });
    assert_eq!(counted.count_total, 0);
    assert!(suspicious > 50);
}

#[test]
fn a_stream_allocates_nothing() {
    let (inputs, mut scanner, mut suspicious) = (inputs(), Scanner::new(), 0);
    let counted = allocation_counter::measure(|| {
        for (input, chunk) in inputs.iter().zip([13, 4096, 10_000].into_iter().cycle()) {
            let mut stream = scanner.stream();
            input
                .chunks(chunk)
                .for_each(|piece| stream.write_all(piece).unwrap());
            suspicious += usize::from(stream.finish().is_suspicious());
        }
    });
    assert_eq!(counted.count_total, 0);
    assert!(suspicious > 50);
}
