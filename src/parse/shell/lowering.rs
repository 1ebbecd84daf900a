//! From tree-sitter-bash's syntax tree to statements.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use tree_sitter::{Node as Syntax, Parser};

use super::{Assignment, Block, Command, Connector, Part, Script, Statement, Word};
use crate::parse::{MAX_DEPTH, ParseError};

pub(crate) fn parse(text: &str) -> Script {
    let plain = |statements| Script { source: text.into(), statements, error: None };
    super::plain::statements(text).map_or_else(|| with_parser(text), plain)
}

pub(super) fn with_parser(text: &str) -> Script {
    thread_local! {
        static PARSER: RefCell<Parser> = RefCell::new({
            let mut parser = Parser::new();
            parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("the grammar fits this tree-sitter");
            parser
        });
    }
    // The grammar's scanner hands whole code points to `isdigit`, which reads out of bounds. Offsets stay the same.
    let ascii: Vec<u8> = text.bytes().map(|byte| if byte.is_ascii() { byte } else { b'_' }).collect();
    let tree = match PARSER.with_borrow_mut(|parser| crate::parse::syntax_tree::parse(parser, &ascii)) {
        Ok(tree) => tree,
        Err(error) => return Script { source: text.into(), statements: Vec::new(), error: Some(error) },
    };
    let lowering = Lowering { text, too_deep_at: Cell::new(None) };
    let statements = lowering.inside(tree.root_node(), 0);
    Script {
        source: text.into(),
        statements,
        error: lowering.too_deep_at.get().map(|row| ParseError::too_deep(row + 1)),
    }
}

pub(super) fn children(syntax: Syntax<'_>) -> Vec<Syntax<'_>> {
    syntax.named_children(&mut syntax.walk()).collect()
}

fn field<'t>(syntax: Syntax<'t>, name: &str) -> Vec<Syntax<'t>> {
    syntax.children_by_field_name(name, &mut syntax.walk()).filter(Syntax::is_named).collect()
}

fn as_one(mut block: Block) -> Statement {
    if block.len() == 1 { block.remove(0) } else { Statement::Group(block) }
}

pub(super) struct Lowering<'a> {
    pub(super) text: &'a str,
    too_deep_at: Cell<Option<usize>>,
}

impl Lowering<'_> {
    pub(super) fn source(&self, syntax: Syntax<'_>) -> &str {
        self.text.get(syntax.byte_range()).unwrap_or_default()
    }

    pub(super) fn is_too_deep(&self, syntax: Syntax<'_>, depth: usize) -> bool {
        if depth > MAX_DEPTH {
            self.too_deep_at.set(Some(syntax.start_position().row));
        }
        depth > MAX_DEPTH
    }

    pub(super) fn inside(&self, syntax: Syntax<'_>, depth: usize) -> Block {
        self.sequence(children(syntax), depth)
    }

    fn sequence<'t>(&self, nodes: impl IntoIterator<Item = Syntax<'t>>, depth: usize) -> Block {
        let mut block = Vec::new();
        for node in nodes {
            let lowered = self.block(node, depth + 1);
            let after = self.text.get(node.end_byte()..).unwrap_or_default().trim_start_matches([' ', '\t']);
            if after.starts_with('&') && !after.starts_with("&&") && !after.starts_with("&>") && !lowered.is_empty() {
                block.push(Statement::Background(Box::new(as_one(lowered))));
            } else {
                block.extend(lowered);
            }
        }
        block
    }

    fn block(&self, syntax: Syntax<'_>, depth: usize) -> Block {
        if self.is_too_deep(syntax, depth) {
            return Vec::new();
        }
        let name =
            || self.source(field(syntax, "name").into_iter().chain(field(syntax, "variable")).next().unwrap_or(syntax));
        let statement = match syntax.kind() {
            "test_command" | "compound_statement" | "command"
                if self.source(syntax).starts_with("((") && !self.source(syntax).contains("$(") =>
            {
                Statement::Arithmetic(self.source(syntax).to_owned())
            }
            "command" => return self.command(syntax, depth),
            "test_command" => self.test(syntax, depth),
            "variable_assignment" => {
                let value = syntax.child_by_field_name("value");
                let items = value.map_or(Vec::new(), |it| if it.kind() == "array" { children(it) } else { vec![it] });
                let appends = self.source(syntax).split('=').next().is_some_and(|name| name.ends_with('+'));
                let values = self.words(items, depth);
                Statement::Assign(Assignment { name: name().to_owned(), values, appends, is_declaration: false })
            }
            "declaration_command" => return self.declaration(syntax, depth),
            "list" | "pipeline" | "negated_command" | "redirected_statement" => self.chain(syntax, depth),
            "subshell" => Statement::Subshell(self.inside(syntax, depth)),
            "compound_statement" => Statement::Group(self.inside(syntax, depth)),
            "if_statement" => self.branches(children(syntax), syntax, depth),
            "while_statement" => {
                let mut condition = self.sequence(field(syntax, "condition"), depth);
                if self.source(syntax).starts_with("until") {
                    condition = vec![Statement::Not(Box::new(as_one(condition)))];
                }
                Statement::While { condition, body: self.sequence(field(syntax, "body"), depth) }
            }
            "for_statement" => Statement::For {
                offset: syntax.start_byte(),
                name: name().to_owned(),
                items: self.words(field(syntax, "value"), depth),
                body: self.sequence(field(syntax, "body"), depth),
            },
            "c_style_for_statement" => {
                Statement::While { condition: Vec::new(), body: self.sequence(field(syntax, "body"), depth) }
            }
            "case_statement" => self.case(syntax, depth),
            "function_definition" => {
                let body = Arc::new(self.sequence(field(syntax, "body"), depth));
                Statement::Function { name: name().to_owned(), body }
            }
            "comment" | "heredoc_body" => return Vec::new(),
            "ERROR" => Statement::If { condition: Vec::new(), then: self.inside(syntax, depth), otherwise: Vec::new() },
            _ => return self.inside(syntax, depth),
        };
        vec![statement]
    }

    fn declaration(&self, syntax: Syntax<'_>, depth: usize) -> Block {
        let mut block = self.inside(syntax, depth);
        for statement in &mut block {
            if let Statement::Assign(assignment) = statement {
                assignment.is_declaration = true;
            }
        }
        block
    }

    /// `nodes` are those of an `if` or an `elif`, followed by the clauses that come after it.
    fn branches(&self, nodes: Vec<Syntax<'_>>, clause: Syntax<'_>, depth: usize) -> Statement {
        let then_at =
            clause.children(&mut clause.walk()).find(|it| it.kind() == "then").map_or(0, |it| it.start_byte());
        let (mut later, own): (Vec<_>, Vec<_>) =
            nodes.into_iter().partition(|node| matches!(node.kind(), "elif_clause" | "else_clause"));
        let (condition, then): (Vec<_>, Vec<_>) = own.into_iter().partition(|node| node.start_byte() < then_at);
        let otherwise = match later.first().copied() {
            // A long row of `elif` is not nested in the source, so its far end is kept as if it stood alone.
            Some(next) if next.kind() == "elif_clause" && depth < MAX_DEPTH / 2 => {
                later.splice(..1, children(next));
                vec![self.branches(later, next, depth + 1)]
            }
            Some(next) if next.kind() == "elif_clause" => {
                later.into_iter().map(|clause| self.branches(children(clause), clause, depth + 1)).collect()
            }
            _ => self.sequence(later, depth),
        };
        Statement::If { condition: self.sequence(condition, depth), then: self.sequence(then, depth), otherwise }
    }

    fn case(&self, syntax: Syntax<'_>, depth: usize) -> Statement {
        let arms = children(syntax).into_iter().filter(|child| child.kind() == "case_item").map(|arm| {
            let values = field(arm, "value");
            let patterns = values.iter().map(|it| self.source(*it).replace(['"', '\''], "")).collect();
            (patterns, self.sequence(children(arm).into_iter().filter(|it| !values.contains(it)), depth))
        });
        let subject = self.words(field(syntax, "value"), depth).pop().unwrap_or_default();
        Statement::Case { subject, arms: arms.collect() }
    }

    /// The grammar gets the precedence of `!`, `|`, `&&` and redirections wrong wherever they meet: it reads
    /// `a && b >f | c` as `(a && b) >f | c`. So they are laid out in a row, and grouped again.
    fn chain(&self, syntax: Syntax<'_>, depth: usize) -> Statement {
        let mut chain = Chain::default();
        let mut pending = vec![syntax];
        while let Some(node) = pending.pop() {
            match node.kind() {
                "list" | "pipeline" | "negated_command" | "redirected_statement" | "heredoc_redirect" => {
                    let parts: Vec<_> = node.children(&mut node.walk()).collect();
                    pending.extend(parts.into_iter().rev());
                }
                "&&" => chain.end_pipeline(Connector::And),
                "||" => chain.end_pipeline(Connector::Or),
                "!" => chain.is_negated = !chain.is_negated,
                "file_redirect" | "herestring_redirect" => self.redirect(node, chain.stages.last_mut(), depth),
                _ if node.is_named() => {
                    let block = self.block(node, depth + 1);
                    if !block.is_empty() {
                        chain.stages.push(as_one(block));
                    }
                }
                _ => {}
            }
        }
        chain.end_pipeline(Connector::And);
        if chain.items.len() == 1 { chain.items.remove(0).1 } else { Statement::List(chain.items) }
    }

    fn redirect(&self, syntax: Syntax<'_>, statement: Option<&mut Statement>, depth: usize) {
        let Some(Statement::Command(command)) = statement else { return };
        let mut targets = self.words(field(syntax, "destination"), depth).into_iter();
        command.redirects.extend(targets.next());
        // The grammar files arguments that follow a redirection under it.
        command.words.extend(targets);
    }

    /// `[ … ]` and `[[ … ]]` as the command `test`.
    fn test(&self, syntax: Syntax<'_>, depth: usize) -> Statement {
        let (mut operands, mut pending) = (Vec::new(), children(syntax));
        pending.reverse();
        while let Some(node) = pending.pop() {
            if node.kind().ends_with("_expression") {
                let parts: Vec<_> = node.children(&mut node.walk()).collect();
                pending.extend(parts.into_iter().rev());
            } else {
                operands.push(node);
            }
        }
        let mut words: Vec<Word> = vec![vec![Part::Literal("test".to_owned())]];
        words.extend(self.words(operands, depth));
        let (row, span) = (syntax.start_position().row, syntax.byte_range());
        Statement::Command(Command { row, span, words, ..Command::default() })
    }

    fn command(&self, syntax: Syntax<'_>, depth: usize) -> Block {
        let mut nodes = [field(syntax, "name"), field(syntax, "argument")].concat();
        let mut environment = Vec::new();
        for assignment in children(syntax).into_iter().filter(|child| child.kind() == "variable_assignment") {
            let Some(name) = assignment.child_by_field_name("name") else { continue };
            // The grammar ends `A=$B:$C/bin` at its second `$`, and takes the rest for the command's name.
            let (mut value, mut end) = (field(assignment, "value"), assignment.end_byte());
            while nodes.first().is_some_and(|it| it.start_byte() == end) {
                end = nodes[0].end_byte();
                value.push(nodes.remove(0));
            }
            environment.push((self.source(name).to_owned(), self.words(value, depth).pop().unwrap_or_default()));
        }
        if nodes.is_empty() {
            let assign = |(name, value)| {
                Statement::Assign(Assignment { name, values: vec![value], appends: false, is_declaration: false })
            };
            return environment.into_iter().map(assign).collect();
        }
        let (row, words) = (syntax.start_position().row, self.words(nodes, depth));
        vec![Statement::Command(Command { row, span: syntax.byte_range(), environment, words, redirects: Vec::new() })]
    }
}

/// A list of pipelines, as far as it has been read.
struct Chain {
    items: Vec<(Connector, Statement)>,
    /// What stands before the open pipeline, whether that starts with `!`, and its commands.
    connector: Connector,
    is_negated: bool,
    stages: Block,
}

impl Default for Chain {
    fn default() -> Self {
        Self { items: Vec::new(), connector: Connector::And, is_negated: false, stages: Vec::new() }
    }
}

impl Chain {
    fn end_pipeline(&mut self, next: Connector) {
        let stages = std::mem::take(&mut self.stages);
        let mut statement = if stages.len() > 1 { Statement::Pipeline(stages) } else { as_one(stages) };
        if std::mem::take(&mut self.is_negated) {
            statement = Statement::Not(Box::new(statement));
        }
        self.items.push((std::mem::replace(&mut self.connector, next), statement));
    }
}
