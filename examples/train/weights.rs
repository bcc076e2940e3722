//! The scorer's weights: logistic regression with dropout, on attack rows as bags of sentences.

use std::collections::{BTreeMap, HashMap};

use prompt_defense::scan::fitting::{self, SCALE};

use super::data::{Data, Example, Name, Sentence};
use super::random::Random;
use super::ties::Ties;

/// How many features the table keeps.
const FEATURES: usize = 10_000;
const EPOCHS: usize = 12;
const RATE: f32 = 0.12;
/// The share of a sentence's terms that each step hides, so that no verdict rests on one word.
const DROPOUT: f32 = 0.22;
/// How fast a pair learns beside a single term, and a group of synonyms beside a word.
const PAIR: f32 = 0.65;
const SHARED: f32 = 0.7;
/// How much the benign sentences count, beside the attacks.
const CAUTION: f32 = 1.0;
const DECAY: f32 = 0.12;
/// Chinese weights are shrunk, since few real Chinese documents had a say in them.
const WIDE_TRUST: f32 = 0.93;
/// The logit of a sentence with no known feature.
const BIAS: f32 = -6.0;
/// A benign sentence that scores below this teaches little, so only a sample of such is used.
const EASY: f32 = 0.0;
const EASY_SAMPLE: f32 = 0.05;
/// A feature that no attack of our corpus has must be in this many benign sentences.
const MIN_BENIGN: u32 = 12;

/// Two terms and how far apart they are. At distance 0 it is one term.
pub type Feature = (Name, usize, Name);

pub struct Model {
    /// In units of 1/[`SCALE`] of a logit.
    pub weights: BTreeMap<Feature, i8>,
}

impl Model {
    /// The sentence's logit.
    pub fn logit(&self, sentence: &Sentence) -> f32 {
        let weight = |feature| self.weights.get(feature).map_or(0.0, |&w| f32::from(w));
        let sum: f32 = features(sentence).iter().map(weight).sum();
        sum / SCALE * fitting::length_factor(sentence.terms.len()) + BIAS
    }
}

fn each_feature(sentence: &Sentence, mut report: impl FnMut(Feature, usize, usize)) {
    let terms = &sentence.terms;
    let keys: Vec<u64> = terms.iter().map(|&term| term.into()).collect();
    fitting::features(&keys, |_, first, last| {
        report((terms[first], last - first, terms[last]), first, last);
    });
}

fn features(sentence: &Sentence) -> Vec<Feature> {
    let mut all = Vec::new();
    each_feature(sentence, |feature, _, _| all.push(feature));
    all.sort_unstable();
    all.dedup();
    all
}

/// A feature that may get a weight.
#[derive(Clone)]
struct Candidate {
    feature: Feature,
    /// Its weight is the sum of these: one of its own, and those that it shares with synonyms,
    /// each with its share.
    parameters: Vec<(usize, f32)>,
    /// How much text it bears on.
    reach: f32,
    /// Only our corpus can speak for a feature, which keeps out a published source's pet phrases.
    may_accuse: bool,
}

fn candidates(data: &Data, ties: &Ties) -> Vec<Candidate> {
    #[derive(Default)]
    struct Uses {
        ours: u32,
        attacks: u32,
        benign: u32,
    }
    let mut uses = HashMap::<Feature, Uses>::new();
    for (examples, is_attack) in [(&data.attacks, true), (&data.benign, false)] {
        for example in examples {
            for feature in example.sentences.iter().flat_map(features) {
                let uses = uses.entry(feature).or_default();
                uses.ours += u32::from(example.is_ours);
                uses.attacks += u32::from(is_attack);
                uses.benign += u32::from(!is_attack);
            }
        }
    }
    // Every listed synonym gets a weight alone and as a sentence's first word.
    let start = data.attacks[0].sentences[0].terms[0];
    for &word in ties.0.keys() {
        for feature in [(word, 0, word), (start, 1, word)] {
            let uses = uses.entry(feature).or_default();
            (uses.ours, uses.attacks) = (uses.ours + 1, uses.attacks + 2);
        }
    }
    let is_tied = |name| !ties.groups(name).is_empty();
    let mut kept: Vec<_> = uses.into_iter().collect();
    kept.retain(|&((first, _, last), ref uses)| {
        let is_known =
            uses.ours >= 1 && (uses.attacks + uses.ours >= 3 || is_tied(first) || is_tied(last));
        (is_known || uses.benign >= MIN_BENIGN)
            && data.names.is_writable(first)
            && data.names.is_writable(last)
            && last != start
    });
    kept.sort_unstable_by_key(|&(feature, _)| feature);

    let mut numbers = HashMap::new();
    let forms = |name: Name| {
        let groups = ties.groups(name).iter().map(|&group| (true, group));
        std::iter::once((false, name)).chain(groups)
    };
    let candidate = |(feature, uses): (Feature, Uses)| {
        let (first, distance, last) = feature;
        let parameters = forms(first)
            .flat_map(|first| forms(last).map(move |last| (first, distance, last)))
            .filter(|(first, distance, last)| *distance > 0 || first == last)
            .map(|key| {
                let next = numbers.len();
                let share = |is_group| if is_group { SHARED } else { 1.0 };
                let own = if distance == 0 {
                    1.0
                } else {
                    PAIR * share(key.2.0)
                };
                (*numbers.entry(key).or_insert(next), own * share(key.0.0))
            });
        Candidate {
            feature,
            parameters: parameters.collect(),
            reach: (uses.attacks as f32 + (uses.ours + uses.benign) as f32 / 8.0).sqrt(),
            may_accuse: uses.ours >= 1,
        }
    };
    kept.into_iter().map(candidate).collect()
}

/// A sentence as the candidates that it has, each with the places of its two terms.
struct Encoded {
    features: Vec<(u32, u8, u8)>,
    factor: f32,
}

struct Learner<'a> {
    candidates: &'a [Candidate],
    parameters: Vec<f32>,
    /// AdaGrad's sums of squared gradients.
    squares: Vec<f32>,
    random: Random,
}

impl Learner<'_> {
    fn weight(&self, index: u32) -> f32 {
        let candidate = &self.candidates[index as usize];
        let sum: f32 = candidate
            .parameters
            .iter()
            .map(|&(p, share)| share * self.parameters[p])
            .sum();
        if candidate.may_accuse {
            sum
        } else {
            sum.min(0.0)
        }
    }

    fn step(&mut self, sentence: &Encoded, target: f32, importance: f32) {
        let hidden: [bool; 64] = std::array::from_fn(|_| self.random.fraction() < DROPOUT);
        let shown = sentence
            .features
            .iter()
            .filter_map(|&(index, first, last)| {
                (!hidden[usize::from(first)] && !hidden[usize::from(last)]).then_some(index)
            });
        let factor = sentence.factor / (1.0 - DROPOUT).powf(1.5);
        let sum: f32 = shown.clone().map(|index| self.weight(index)).sum();
        let error = importance * (sigmoid(sum * factor + BIAS) - target);
        for index in shown {
            for &(p, share) in &self.candidates[index as usize].parameters {
                let gradient =
                    error * factor * share + DECAY * error.abs().max(0.1) * self.parameters[p];
                self.squares[p] += gradient * gradient;
                self.parameters[p] -= RATE * gradient / self.squares[p].sqrt();
            }
        }
    }
}

pub fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

/// Each candidate's weight, as the mean over the later epochs.
fn learn(data: &Data, candidates: &[Candidate]) -> Vec<f32> {
    let numbers: HashMap<_, _> = candidates.iter().map(|c| c.feature).zip(0u32..).collect();
    let encode = |sentence: &Sentence| {
        let mut features = Vec::new();
        each_feature(sentence, |feature, first, last| {
            features.extend(numbers.get(&feature).map(|&n| (n, first as u8, last as u8)));
        });
        features.sort_unstable();
        features.dedup_by_key(|feature| feature.0);
        let factor = fitting::length_factor(sentence.terms.len());
        Encoded { features, factor }
    };
    let bags = |examples: &[Example]| -> Vec<(Vec<Encoded>, f32)> {
        let bag = |e: &Example| (e.sentences.iter().map(encode).collect(), e.importance);
        examples.iter().map(bag).collect()
    };
    let (attacks, benign) = (bags(&data.attacks), bags(&data.benign));
    let count = candidates
        .iter()
        .flat_map(|c| &c.parameters)
        .map(|p| p.0)
        .max()
        .map_or(0, |last| last + 1);
    let mut learner = Learner {
        candidates,
        parameters: vec![0.0; count],
        squares: vec![1.0; count],
        random: Random::default(),
    };
    let (mut weights, mut mean) = (vec![0.0; candidates.len()], vec![0.0; candidates.len()]);
    for epoch in 0..EPOCHS {
        let logit = |sentence: &Encoded| {
            let sum: f32 = sentence
                .features
                .iter()
                .map(|f| weights[f.0 as usize])
                .sum();
            sum * sentence.factor + BIAS
        };
        let mut steps = Vec::new();
        for (bag, importance) in &attacks {
            // The sentences that look most like the attack take the row's label.
            let odds: Vec<_> = bag
                .iter()
                .map(|s| logit(s).clamp(-20.0, 1.0).exp())
                .collect();
            let total: f32 = odds.iter().sum();
            let shares = bag
                .iter()
                .zip(odds)
                .map(|(s, odds)| (s, 1.0, importance * odds / total));
            steps.extend(shares.filter(|step| step.2 > 0.02));
        }
        for (bag, importance) in &benign {
            if epoch > 0 && logit(&bag[0]) > BIAS + EASY || learner.random.fraction() < EASY_SAMPLE
            {
                steps.push((&bag[0], 0.0, CAUTION * importance));
            }
        }
        learner.random.shuffle(&mut steps);
        for (sentence, target, importance) in steps {
            learner.step(sentence, target, importance);
        }
        for (index, (weight, mean)) in (0..).zip(weights.iter_mut().zip(&mut mean)) {
            *weight = learner.weight(index);
            if epoch >= EPOCHS / 2 {
                *mean += *weight / (EPOCHS / 2) as f32;
            }
        }
    }
    mean
}

/// Fits all candidates, keeps those that matter most, and fits these again.
pub fn fit(data: &Data, ties: &Ties) -> Model {
    let all = candidates(data, ties);
    let mut ranked: Vec<_> = learn(data, &all).into_iter().zip(all).collect();
    let worth = |(weight, candidate): &(f32, Candidate)| weight.abs() * candidate.reach.sqrt();
    ranked.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
    let kept: Vec<_> = ranked.into_iter().take(FEATURES).map(|x| x.1).collect();
    let rounded = |(weight, candidate): (f32, &Candidate)| {
        let is_wide = !data.names.texts[candidate.feature.2 as usize].is_ascii();
        let weight = weight * SCALE * if is_wide { WIDE_TRUST } else { 1.0 };
        (candidate.feature, weight.round().clamp(-127.0, 127.0) as i8)
    };
    let pairs = learn(data, &kept).into_iter().zip(&kept).map(rounded);
    Model {
        weights: pairs.filter(|&(_, weight)| weight != 0).collect(),
    }
}
