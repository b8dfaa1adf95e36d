//! Gives each expected element of a `+.` list an actual element of its own: a maximum bipartite
//! matching.

use std::collections::VecDeque;

/// For each row, the column that it gets. `fits[row]` lists the columns, all below `columns`, that
/// it can have. As many rows as possible get one, and earlier rows come first.
pub fn assign(fits: &[Vec<usize>], columns: usize) -> Vec<Option<usize>> {
    let mut assigned = vec![None; fits.len()];
    let mut holders: Vec<Option<usize>> = vec![None; columns];
    for row in 0..fits.len() {
        let mut reached_from = vec![None; columns];
        let mut next = nearest_free(row, fits, &holders, &mut reached_from);
        // Each row on the way moves over, and frees the column that the one before it needs.
        while let Some((column, mover)) =
            next.and_then(|column| Some((column, reached_from[column]?)))
        {
            holders[column] = Some(mover);
            next = assigned[mover].replace(column);
        }
    }
    assigned
}

/// Searches breadth first for a free column that `start` can have, if need be by moving other rows.
fn nearest_free(
    start: usize,
    fits: &[Vec<usize>],
    holders: &[Option<usize>],
    reached_from: &mut [Option<usize>],
) -> Option<usize> {
    let mut rows = VecDeque::from([start]);
    while let Some(row) = rows.pop_front() {
        for &column in &fits[row] {
            if reached_from[column].is_none() {
                reached_from[column] = Some(row);
                match holders[column] {
                    Some(holder) => rows.push_back(holder),
                    None => return Some(column),
                }
            }
        }
    }
    None
}
