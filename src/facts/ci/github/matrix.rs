//! The cells of a GitHub Actions matrix.

use crate::facts::ci::Environment;
use crate::parse::Node;

/// GitHub's own limit on the jobs of one matrix.
const MAX_CELLS: usize = 256;

/// The key of a cell in which every value is known, so that a missing one is empty.
pub(super) const COMPLETE: &str = "matrix";

/// Each cell's values under their `matrix.…` names, and whether the job runs more than once.
pub(super) fn cells(matrix: &Node) -> (Vec<Environment>, bool) {
    let axes: Vec<_> = matrix.entries().iter().filter(|(name, _)| name != "include" && name != "exclude").collect();
    let is_computed = |node: &Node| node.text().is_some_and(|text| text.contains("${{"));
    let has_computed_part = is_computed(matrix) || matrix.entries().iter().any(|(_, node)| is_computed(node));
    let mut cells = vec![Environment::default()];
    for (name, axis) in axes.iter().filter(|(_, axis)| axis.is_list()) {
        let extended = |cell: &Environment, value: &Node| {
            let mut cell = cell.clone();
            flatten(&format!("matrix.{name}"), value, &mut cell);
            cell
        };
        cells = cells
            .iter()
            .flat_map(|cell| axis.items().iter().map(move |it| extended(cell, it)))
            .take(MAX_CELLS)
            .collect();
    }
    let entries = |key: &str| {
        matrix[key].items().iter().filter(|it| it.is_map()).take(MAX_CELLS).map(flattened).collect::<Vec<_>>()
    };
    for excluded in entries("exclude") {
        cells.retain(|cell| excluded.iter().any(|(name, value)| cell.get(name) != Some(value)));
    }
    cells.retain(|cell| cell.iter().next().is_some());
    let is_axis = |key: &str| axes.iter().any(|(name, _)| key.split('.').nth(1) == Some(name));
    let original = cells.len();
    for included in entries("include") {
        let fits =
            |cell: &&mut Environment| included.iter().all(|(key, value)| !is_axis(key) || cell.get(key) == Some(value));
        if cells[..original].iter_mut().filter(fits).map(|cell| cell.extend(included.iter())).count() == 0 {
            cells.push(included);
        }
    }
    let is_parallel = cells.len() > 1 || has_computed_part;
    if cells.is_empty() {
        cells.push(Environment::default());
    }
    if !has_computed_part {
        cells.iter_mut().for_each(|cell| cell.set(COMPLETE, String::new()));
    }
    (cells, is_parallel)
}

fn flattened(node: &Node) -> Environment {
    let mut cell = Environment::default();
    flatten("matrix", node, &mut cell);
    cell
}

fn flatten(prefix: &str, node: &Node, cell: &mut Environment) {
    cell.extend(node.text().map(|text| (prefix.to_owned(), text.to_owned())));
    for (name, child) in node.entries() {
        flatten(&format!("{prefix}.{name}"), child, cell);
    }
}
