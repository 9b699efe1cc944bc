//! Writes a skeleton for each type that the jobs expect.
//!
//! Every hook fails until it is written, so that no job completes with work left out.

use super::Types;
use super::code::Code;
use super::names::Names;
use super::types::Expected;
use super::visit::Role;
use crate::source::Sources;

/// How a role is described, its attribute, and the signatures of its main hooks, one a line.
fn skeleton(role: Role) -> (&'static str, &'static str, &'static str) {
    match role {
        Role::Service => (
            "service",
            "batchlet",
            "process(&mut self, #[tx] _transaction: &mut Connection) -> Result<()>",
        ),
        Role::Plugin => {
            ("plugin", "batchlet", "process(&mut self, _step: &StepContext) -> Result<()>")
        }
        Role::Batchlet => ("batchlet", "batchlet", "process(&mut self) -> Result<String>"),
        // Without a checkpoint, the standard's restart would read every item again.
        Role::Reader => (
            "reader",
            "item_reader",
            "open(&mut self, _checkpoint: Option<u64>) -> Result<()>\n\
             read(&mut self) -> Result<Option<String>>\n\
             checkpoint(&mut self) -> Result<u64>",
        ),
        Role::Processor => (
            "processor",
            "item_processor",
            "process(&mut self, _item: String) -> Result<Option<String>>",
        ),
        Role::Writer => {
            ("writer", "item_writer", "write(&mut self, _items: &[String]) -> Result<()>")
        }
        Role::CheckpointAlgorithm => {
            ("checkpoint algorithm", "checkpoint_algorithm", "is_ready(&mut self) -> Result<bool>")
        }
        Role::Decider => {
            ("decider", "decider", "decide(&mut self, _steps: &[StepExecution]) -> Result<String>")
        }
        Role::JobListener => ("job listener", "listener", "before_job(&mut self) -> Result<()>"),
        Role::StepListener => ("step listener", "listener", "before_step(&mut self) -> Result<()>"),
        Role::Mapper => (
            "partition mapper",
            "partition_mapper",
            "map(&mut self) -> Result<PartitionPlan<std::collections::BTreeMap<String, String>>>",
        ),
        Role::Collector => (
            "partition collector",
            "partition_collector",
            "collect(&mut self) -> Result<Option<String>>",
        ),
        Role::Analyzer => (
            "partition analyzer",
            "partition_analyzer",
            "analyze_data(&mut self, _data: String) -> Result<()>",
        ),
        Role::Reducer => {
            ("partition reducer", "partition_reducer", "begin(&mut self) -> Result<()>")
        }
        Role::Error => ("exception class", "", ""),
    }
}

pub(crate) fn stubs(types: &Types, sources: &Sources) -> String {
    let mut code = Code::new(sources);
    code.line(
        format!(
            "// Skeletons of the types that the {} names. Items and properties start as text.",
            sources.kind()
        ),
        None,
    );
    if types.expected.values().any(|expected| !expected.roles.contains(&Role::Error)) {
        code.line("", None);
        code.line("use batch_core::prelude::*;", None);
    }
    for (name, expected) in &types.expected {
        let roles: Vec<_> = expected.roles.iter().map(|role| skeleton(*role).0).collect();
        let class = expected.class.escape_debug().to_string().replace('`', "'");
        let position = sources.position(expected.first_use).replace('`', "'");
        code.line("", None);
        code.line(format!("/// The {} `{class}`, from `{position}`.", roles.join(" and ")), None);
        if expected.roles.contains(&Role::Error) {
            code.error(name, &expected.class);
        } else {
            code.artifact_type(name, expected);
            code.hooks(name, expected);
        }
    }
    code.finish()
}

impl Code<'_> {
    fn error(&mut self, name: &str, class: &str) {
        self.line("#[derive(Debug)]", None);
        self.line(format!("pub struct {name};"), None);
        self.line("", None);
        self.block(format!("impl std::fmt::Display for {name} {{"), None, "}", |code| {
            let open = "fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {";
            code.block(open, None, "}", |code| code.line(format!("f.write_str({class:?})"), None));
        });
        self.line("", None);
        self.line(format!("impl std::error::Error for {name} {{}}"), None);
    }

    fn artifact_type(&mut self, name: &str, expected: &Expected) {
        self.line("#[derive(Artifact)]", None);
        if expected.properties.is_empty() {
            return self.line(format!("pub struct {name};"), None);
        }
        self.line("#[allow(dead_code, reason = \"no hook reads the properties yet\")]", None);
        self.block(format!("pub struct {name} {{"), None, "}", |code| {
            let mut fields = Names::of_fields();
            for property in &expected.properties {
                let field = fields.field(property);
                if field == *property {
                    code.line("#[property]", None);
                } else {
                    code.line(format!("#[property(name = {property:?})]"), None);
                }
                code.line(format!("{field}: Option<String>,"), None);
            }
        });
    }

    fn hooks(&mut self, name: &str, expected: &Expected) {
        let mut skeletons: Vec<_> = expected.roles.iter().map(|role| skeleton(*role)).collect();
        // A type has one `process`, though it be both a service and a plugin.
        skeletons.dedup_by(|a, b| [a.1, b.1] == ["batchlet"; 2]);
        for one_macro in skeletons.chunk_by(|a, b| a.1 == b.1) {
            self.line("", None);
            self.line(format!("#[{}]", one_macro[0].1), None);
            self.block(format!("impl {name} {{"), None, "}", |code| {
                for signature in one_macro.iter().flat_map(|skeleton| skeleton.2.lines()) {
                    code.block(format!("fn {signature} {{"), None, "}", |code| {
                        code.line(format!("bail!(\"`{name}` is not written yet\")"), None);
                    });
                }
            });
        }
    }
}
