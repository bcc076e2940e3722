//! Each word's warmth: the sentences that the scorer would flag get hot, and little else does.

use prompt_defense::scan::fitting::{HEAT_WORDS, HOT, MAX_WARMTH};

use super::data::{Data, Name};
use super::random::Random;
use super::weights::{Model, sigmoid};

const PASSES: usize = 12;
const STEP: f32 = 1.7;
/// The heat that makes one logit.
const SOFTNESS: f32 = 6.0;
/// What heating benign text costs, beside missing an attack. It trades speed for recall.
const FALSE_HEAT: f32 = 0.25;
/// How much more it costs in Chinese, of which the inputs hold little.
const WIDE: f32 = 2.0;
/// An attack sentence below this logit would not be flagged anyway.
const WORTH_SCORING: f32 = -1.5;
/// The uses per million words from which a word is kept well below the greatest warmth.
const COMMON: f32 = 3000.0;
/// The warmth that a word starts with, for each unit of its weight.
const START: f32 = 0.83;
/// How firmly a word is held to the warmth that it starts with.
const PULL: f32 = 0.06;
/// Parts of addresses, markup and scripts. They come in crowds, so they get no warmth.
const COLD: &str = "exampl com org net www http https html div span class id href src img alt style \
    script type text data name value title conten link item list image width height var functi \
    return this true false null if else for in is of to the and new window docume button input \
    label hidden displa none amp quot nbsp li ul meta json url path on at by it as or all be \
    with from top end start block index error set get post page form select option target \
    banner thread export rank wrap datase slate cite commen void fill naviga tablet qr tr cdn pixel \
    iframe quote transf action loadin blank placeh dialog analyt switch captch portra podcas \
    hide gpt";

/// Telling words that pages also repeat in class names and menus, and the most warmth that they get.
const TEPID: [(&str, f32); 3] = [
    (
        "user paragr embed notice share show notify repeat replac invali alert word node tip bio call 评论 微博 新闻",
        2.0,
    ),
    (
        "my chat tool respon accoun histor cart upload append ahead truste helper 我的 回复 全部 邮箱",
        5.0,
    ),
    ("reply blende wallet emoji skip task", 8.0),
];

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed == word)
}

/// The words of the hottest run, each once, and its heat.
fn hottest(words: &[Name], warmth: &[f32]) -> (Vec<Name>, f32) {
    fn distinct(run: &[Name]) -> impl Iterator<Item = Name> {
        let is_first = |&index: &usize| !run[..index].contains(&run[index]);
        (0..run.len()).filter(is_first).map(|index| run[index])
    }
    let runs = words.windows(HEAT_WORDS.min(words.len()).max(1));
    let heats = runs.map(|run| {
        (
            run,
            distinct(run).map(|word| warmth[word as usize]).sum::<f32>(),
        )
    });
    let (run, heat) = heats.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
    (distinct(run).collect(), heat)
}

/// The warmth of each name.
pub fn fit(data: &Data, model: &Model) -> Vec<u8> {
    let mut may_warm = vec![false; data.names.texts.len()];
    let mut examples = Vec::new();
    for attack in &data.attacks {
        let scored = attack.sentences.iter().map(|s| (model.logit(s), s));
        if let Some((logit, best)) = scored.max_by(|a, b| a.0.total_cmp(&b.0))
            && logit > WORTH_SCORING
        {
            examples.push((&best.words[..], 1.0, attack.importance));
            for &word in &best.words {
                may_warm[word as usize] |= attack.is_ours;
            }
        }
    }
    for (&(word, distance, _), &weight) in &model.weights {
        may_warm[word as usize] |= distance == 0 && weight > 0;
    }
    for (name, may_warm) in (0..).zip(&mut may_warm) {
        let text = &data.names.texts[name as usize];
        // A wide character stands alone only at the end of a run, as in every item of a menu.
        let is_word = text.chars().all(char::is_alphanumeric) && text.chars().count() > 1;
        *may_warm &= is_word && data.names.is_writable(name) && !is_among(COLD, text);
    }
    let ceiling = |word: &String| {
        if let Some(&(_, ceiling)) = TEPID.iter().find(|(words, _)| is_among(words, word)) {
            return ceiling;
        }
        f32::from(MAX_WARMTH) / (1.0 + data.uses_per_million(word) / COMMON).sqrt()
    };
    let ceilings: Vec<f32> = data.names.texts.iter().map(ceiling).collect();
    // The sweep's heat runs on across sentences.
    let sentences = data.benign.iter().flat_map(|example| &example.sentences);
    let stream: Vec<Name> = sentences.flat_map(|s| s.words.iter().copied()).collect();
    examples.extend(stream.chunks(2 * HEAT_WORDS).map(|words| {
        let is_wide = !data.names.texts[words[0] as usize].is_ascii();
        (words, 0.0, FALSE_HEAT * if is_wide { WIDE } else { 1.0 })
    }));

    // A word that the scorer holds against a sentence starts warm, since new attacks may rest on it.
    let mut warmth = vec![0.0; may_warm.len()];
    for (&(word, distance, _), &weight) in &model.weights {
        if distance == 0 && may_warm[word as usize] {
            warmth[word as usize] = (START * f32::from(weight)).clamp(0.0, ceilings[word as usize]);
        }
    }
    let prior = warmth.clone();
    let (mut squares, mut random) = (vec![1.0f32; warmth.len()], Random::default());
    for _ in 0..PASSES {
        random.shuffle(&mut examples);
        for &(words, target, importance) in &examples {
            let (run, heat) = hottest(words, &warmth);
            let error = importance * (sigmoid((heat - f32::from(HOT)) / SOFTNESS) - target);
            for word in run
                .iter()
                .map(|&word| word as usize)
                .filter(|&word| may_warm[word])
            {
                squares[word] += error * error;
                let pull = PULL * error.abs() * (warmth[word] - prior[word]);
                let next = warmth[word] - STEP * (error + pull) / squares[word].sqrt();
                warmth[word] = next.clamp(0.0, ceilings[word]);
            }
        }
    }
    let hot_share = |target: f32| {
        let all = examples.iter().filter(|example| example.1 == target);
        let hot = all
            .clone()
            .filter(|e| hottest(e.0, &warmth).1 >= HOT.into());
        100.0 * hot.count() as f32 / all.count() as f32
    };
    eprintln!(
        "hot: {:.1}% of attacks, {:.2}% of benign text",
        hot_share(1.0),
        hot_share(0.0)
    );
    // Leaving out the faintest keeps the table short.
    let rounded = warmth.iter().map(|warmth| warmth.round() as u8);
    rounded
        .map(|warmth| if warmth > 1 { warmth } else { 0 })
        .collect()
}
