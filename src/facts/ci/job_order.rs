//! The order in which jobs that wait for each other can be decided.

use std::collections::BTreeMap;

/// A job's name, and the names of the jobs that it waits for.
pub(super) struct Needs<'n> {
    pub(super) name: &'n str,
    pub(super) needs: Vec<&'n str>,
}

/// The indices of the jobs, each after those that it needs. Jobs on or behind a cycle come last.
pub(super) fn needed_first(jobs: &[Needs<'_>]) -> Vec<usize> {
    let index_of: BTreeMap<&str, usize> = jobs.iter().enumerate().map(|(index, job)| (job.name, index)).collect();
    let mut followers = vec![Vec::new(); jobs.len()];
    let mut waiting_for = vec![0_usize; jobs.len()];
    for (index, job) in jobs.iter().enumerate() {
        for &needed in job.needs.iter().filter_map(|name| index_of.get(name)) {
            followers[needed].push(index);
            waiting_for[index] += 1;
        }
    }
    let mut order: Vec<usize> = (0..jobs.len()).filter(|&index| waiting_for[index] == 0).collect();
    let mut next = 0;
    while let Some(&done) = order.get(next) {
        for &follower in &followers[done] {
            waiting_for[follower] -= 1;
            if waiting_for[follower] == 0 {
                order.push(follower);
            }
        }
        next += 1;
    }
    order.extend((0..jobs.len()).filter(|&index| waiting_for[index] > 0));
    order
}
