//! Tasks that stand as a bracketed list in source code, read by the patterns that the grammar gives their runner.

use std::ops::Range;

use super::{Runner, ShellText, Task, TaskFile};
use crate::catalog::TaskTable;
use crate::facts::{Declarations, syntax_of};
use crate::parse::code::{blank, closing};
use crate::parse::text::LineIndex;

/// A file has one list or a few. The limit keeps a damaged one cheap.
const MAX_LISTS: usize = 20;

pub(super) fn read<'a>(facts: &Declarations<'a>, runner: Runner, table: &TaskTable, file: &mut TaskFile<'a>) {
    let code = facts.code(file.path);
    // Brackets and commas inside strings say nothing about the list.
    let strings = syntax_of(facts.catalog, file.path).regions(&code).into_iter().map(|(_, range)| range);
    let outline = blank(&code, strings);
    let lines = LineIndex::new(&code);
    for opening in table.opens.finds(&outline).take(MAX_LISTS) {
        let list_start = opening.start() + opening.as_str().len().saturating_sub(1);
        for item in items(outline.as_bytes(), list_start) {
            let Some(text) = code.get(item.clone()) else { continue };
            let Some(name) = table.name.finds(text).next() else { continue };
            let mut task = Task::new(name.as_str(), file.path, lines.line(item.start + name.start()));
            let name_end = name.start() + name.as_str().len();
            // A quoted name looks like a step too.
            for step in table.step.finds(text).filter(|step| step.start() > name_end) {
                let command = format!("{} {}", runner.command(), step.as_str().replace("\\\"", "\""));
                task.scripts.push(ShellText::new(file.path, lines.line(item.start + step.start()), &command));
            }
            // A task that only calls functions cannot be followed, and is left to count as the runner's own command.
            if !task.scripts.is_empty() {
                file.tasks.push(task);
            }
        }
    }
}

/// The items of the list whose `[` is at `start`.
fn items(outline: &[u8], start: usize) -> Vec<Range<usize>> {
    let Some(end) = closing(outline, start, b'[', b']') else { return Vec::new() };
    let (mut found, mut item_start, mut depth) = (Vec::new(), start + 1, 0_usize);
    for (at, byte) in outline.iter().enumerate().take(end - 1).skip(start + 1) {
        match byte {
            b'[' | b'(' | b'{' => depth += 1,
            b']' | b')' | b'}' => depth = depth.saturating_sub(1),
            b',' if depth == 0 => {
                found.push(item_start..at);
                item_start = at + 1;
            }
            _ => {}
        }
    }
    found.push(item_start..end - 1);
    found
}
