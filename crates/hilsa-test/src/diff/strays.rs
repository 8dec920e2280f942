//! Accesses out of bounds, which excuse a difference only as long as the inputs may be to blame.

use super::probe::{Footprint, Specimen};
use super::report::Difference;
use hilsa_cpu::Site;
use rustc_hash::FxHashMap;

/// An instruction is at fault if it strays in this share of the trials that run it.
const SHARE_AT_FAULT: f64 = 0.9;
const LEAST_TRIALS: u32 = 3;

#[derive(Default)]
struct Record {
    /// For each function and instruction, how many trials have run it.
    runs: Vec<Vec<u32>>,
    /// In how many of them it went out of bounds.
    strays: FxHashMap<Site, u32>,
    /// A difference that was excused in a trial in which only this shader strayed.
    excused: Option<Difference>,
}

pub(super) struct Strays([Record; 2]);

impl Strays {
    pub fn new(specimens: &[Specimen; 2]) -> Strays {
        let zeros =
            |it: &Specimen| it.module().functions.iter().map(|function| vec![0; function.insts().len()]).collect();
        Strays(specimens.each_ref().map(|specimen| Record { runs: zeros(specimen), ..Record::default() }))
    }

    pub fn add(&mut self, side: usize, footprint: &Footprint) {
        let Record { runs, strays, .. } = &mut self.0[side];
        for (count, &is_reached) in runs.iter_mut().flatten().zip(footprint.reached.iter().flatten()) {
            *count += u32::from(is_reached);
        }
        footprint.strays.iter().for_each(|&site| *strays.entry(site).or_default() += 1);
    }

    pub fn excused(&mut self, side: usize) -> &mut Option<Difference> {
        &mut self.0[side].excused
    }

    /// A difference that stands after all, because one shader goes out of bounds whatever it is given, and the other
    /// does not.
    pub fn fault(&self) -> Option<Difference> {
        let always_strays = self.0.each_ref().map(|record| {
            let runs = |site: &Site| f64::from(record.runs[site.function][site.inst.index()]);
            record
                .strays
                .iter()
                .any(|(site, &count)| count >= LEAST_TRIALS && f64::from(count) >= SHARE_AT_FAULT * runs(site))
        });
        let side = (0..2).find(|&side| always_strays[side] && !always_strays[1 - side])?;
        let mut difference = self.0[side].excused.clone()?;
        difference.values[side] += ", after an access out of bounds";
        Some(difference)
    }
}
