//! Damages seed files at random, without coverage, and reports each place that panics once.
#![forbid(unsafe_code)]

use clap::Parser;
use fastrand::Rng;
use hilsa::Format;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};

/// The stack on which the library promises to work.
const STACK_BYTES: usize = 1 << 20;

#[derive(Parser)]
struct Arguments {
    /// A folder of inputs
    seeds: PathBuf,
    /// How many damaged inputs to try. With 0, each seed is tried as it is
    #[arg(long)]
    count: usize,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Keep the input in hand, and those that panic, in this folder
    #[arg(long)]
    keep: Option<PathBuf>,
}

/// The place and the message of the latest panic.
static PANIC: Mutex<(String, String)> = Mutex::new((String::new(), String::new()));

fn main() -> std::io::Result<ExitCode> {
    std::panic::set_hook(Box::new(|info| {
        let text = info.to_string();
        let (place, message) = text.split_once('\n').unwrap_or_default();
        let message = message.lines().next().unwrap_or_default();
        // The validator panics in one place, whatever it finds.
        let finding = if message.starts_with("after ") { message.replace(char::is_numeric, "") } else { String::new() };
        *PANIC.lock().unwrap_or_else(PoisonError::into_inner) = (format!("{place}{finding}"), message.into());
    }));
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| run(&Arguments::parse()))?;
    worker.join().unwrap_or(Ok(ExitCode::FAILURE))
}

fn run(arguments: &Arguments) -> std::io::Result<ExitCode> {
    let paths = arguments.seeds.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<BTreeSet<_>>>()?;
    let seeds = paths.iter().map(std::fs::read).collect::<std::io::Result<Vec<_>>>()?;
    if seeds.is_empty() {
        return Err(std::io::Error::other("there are no seeds"));
    }
    let (mut random, mut places) = (Rng::with_seed(arguments.seed), BTreeSet::new());
    let keep = |name: &str, input: &[u8]| arguments.keep.iter().try_for_each(|it| std::fs::write(it.join(name), input));
    for number in 0..if arguments.count == 0 { seeds.len() } else { arguments.count } {
        let mut input = seeds[if arguments.count == 0 { number } else { random.usize(..seeds.len()) }].clone();
        if arguments.count != 0 {
            let other = &seeds[random.usize(..seeds.len())];
            (0..random.u32(1..4)).for_each(|_| damage(&mut input, other, &mut random));
        }
        keep("latest", &input)?;
        if std::panic::catch_unwind(|| hilsa_fuzz::exercise(&input)).is_err() {
            let (place, message) = PANIC.lock().unwrap_or_else(PoisonError::into_inner).clone();
            if places.insert(place.clone()) {
                println!("input {number} {place} {message}");
                keep(&number.to_string(), &input)?;
            }
        }
    }
    Ok(ExitCode::from(u8::from(!places.is_empty())))
}

fn damage(input: &mut Vec<u8>, other: &[u8], random: &mut Rng) {
    if input.len() < 16 || other.len() < 16 {
        return;
    }
    if Format::of(input) == Format::Hlsl {
        return damage_text(input, other, random);
    }
    let (byte, word) = (random.usize(4..input.len()), 4 * random.usize(1..input.len() / 4));
    let mut set_word = |value: [u8; 4]| input[word..word + 4].copy_from_slice(&value);
    match random.u32(..8) {
        0 => set_word([0, 1, 0xffff, 0x7fff_ffff, 0x8000_0000, u32::MAX][random.usize(..6)].to_le_bytes()),
        1 | 2 => set_word(other.as_chunks().0[random.usize(..other.len() / 4)]),
        3 => input[word] = input[word].wrapping_add_signed(random.i8(-4..=4)),
        4 => input[byte] = random.u8(..),
        _ => input[byte] ^= 1 << random.u32(..8),
    }
}

/// Whole words change, so that the text often gets past the parser.
fn damage_text(input: &mut Vec<u8>, other: &[u8], random: &mut Rng) {
    const NUMBERS: [&str; 8] = ["0", "-1", "5", "65536", "2147483647", "4294967295", "1e39", "0.5"];
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    let word_in = |text: &[u8], random: &mut Rng| {
        let at = random.usize(..text.len());
        let start = at - text[..at].iter().rev().take_while(|&&byte| is_word(text[at]) && is_word(byte)).count();
        start..at + text[at..].iter().take_while(|&&byte| is_word(byte)).count().max(1)
    };
    let line_in = |text: &[u8], random: &mut Rng| {
        let at = random.usize(..text.len());
        let start = at - text[..at].iter().rev().take_while(|&&byte| byte != b'\n').count();
        start..at + text[at..].iter().take_while(|&&byte| byte != b'\n').count()
    };
    let (word, line) = (word_in(input, random), line_in(input, random));
    let (place, new) = match random.u32(..8) {
        0 => (word, Vec::new()),
        1 => (word, NUMBERS[random.usize(..NUMBERS.len())].into()),
        2 => (word, other[word_in(other, random)].to_vec()),
        3 => (line, Vec::new()),
        4 => (line.start..line.start, input[line_in(input, random)].to_vec()),
        _ => (word, input[word_in(input, random)].to_vec()),
    };
    input.splice(place, new);
}
