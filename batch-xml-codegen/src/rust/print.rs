//! Prints jobs as `job!` source.
//!
//! Text from the XML is printed with `{:?}`, which makes a string literal of anything.

use batch_model::{
    Action, Artifact, At, Choice, Element, Filter, Job, Kind, Partition, Pattern, Property, Rules,
    Step, Transition, Value, Writer,
};

use super::Types;
use super::code::Code;
use super::names::{Names, id};
use crate::jobs::Imported;
use crate::source::{Sources, Span};
use crate::tasks::ClockSettings;

pub(crate) fn jobs(
    jobs: &[Imported],
    clock: Option<&ClockSettings>,
    types: &Types,
    sources: &Sources,
) -> String {
    let mut code = Code::new(sources);
    code.line(format!("// Generated from {} by batch-xml-codegen.", sources.kind()), None);
    for (Imported { launch_name, job, .. }, name) in jobs.iter().zip(&types.jobs) {
        code.line("", None);
        code.block("::batch_core::job! {", None, "}", |code| code.job(name, launch_name, job));
    }
    code.line("", None);
    code.line("/// The imported jobs, for `App::jobs` and `OperatorBuilder::jobs`.", None);
    code.line(
        "#[allow(dead_code, unreachable_pub, reason = \"a program may not use or export it\")]",
        None,
    );
    let open = "pub fn imported_jobs() -> Vec<::batch_core::definition::JobDefinition> {";
    code.block(open, None, "}", |code| {
        code.block("vec![", None, "]", |code| {
            for name in &types.jobs {
                code.line(format!("<{name} as ::batch_core::Job>::definition(),"), None);
            }
        });
    });
    clock.into_iter().for_each(|clock| code.clock(clock));
    code.finish()
}

fn value(value: &Value<Span>) -> String {
    match value {
        Value::Template(template) => format!("{:?}", template.text),
        Value::Code(code) => code.text.clone(),
    }
}

impl Code<'_> {
    fn clock(&mut self, settings: &ClockSettings) {
        const CLOCK: &str = "::batch_core::schedule::Clock";
        self.line("", None);
        self.line(
            "/// The clock that the tasks ask for, for `App::clock` and `Clock::start`.",
            None,
        );
        self.line("#[allow(dead_code, unreachable_pub)]", None);
        self.block(format!("pub fn imported_clock() -> {CLOCK} {{"), None, "}", |code| {
            let every = |ms| format!("every(::std::time::Duration::from_millis({ms}))");
            let made = settings.interval_ms.map_or("default()".to_owned(), every);
            let skipped = settings.skipped_ticks.unwrap_or(0);
            code.line(format!("{CLOCK}::{made}.skip_first({skipped})"), None);
        });
    }

    fn job(&mut self, name: &str, launch_name: &str, job: &Job<Span>) {
        self.line(format!("/// The imported job `{}`.", job.name.text.escape_debug()), None);
        let head = format!("pub job {name} as {launch_name:?}");
        let open = if job.parameters.is_empty() {
            format!("{head} {{")
        } else {
            self.line(format!("{head} ("), None);
            self.indented(|code| code.parameters(job));
            ") {".to_owned()
        };
        self.block(open, job.name.at, "}", |code| {
            if job.rules == Rules::Jsr352 {
                code.line("rules: jsr352,", None);
            }
            code.line(format!("name: {:?},", job.name.text), None);
            code.setting("restartable", &job.restartable);
            code.own_properties(&job.properties);
            code.listeners(&job.listeners);
            job.elements.iter().for_each(|element| code.element(element));
        });
    }

    fn parameters(&mut self, job: &Job<Span>) {
        let mut fields = Names::of_fields();
        for parameter in &job.parameters {
            let At { text: name, at } = &parameter.name;
            let field = fields.field(name);
            self.line(if parameter.secret { "#[secret]" } else { "#[non_identifying]" }, None);
            if field != *name {
                self.line(format!("#[name = {name:?}]"), None);
            }
            self.line(format!("{field}: Option<String>,"), *at);
        }
    }

    fn element(&mut self, element: &Element<Span>) {
        let next = element.next.as_ref().map(|next| format!(" -> {}", id(&next.text)));
        let open = format!(
            "{} {}{} {{",
            element.keyword(),
            id(&element.id.text),
            next.unwrap_or_default()
        );
        self.block(open, element.id.at, "}", |code| {
            match &element.kind {
                Kind::Step(step) => code.step(step),
                Kind::Decision(decision) => {
                    decision
                        .decider
                        .iter()
                        .for_each(|one| code.choice("decider: ", one, Self::artifact));
                }
                Kind::Flow(_) | Kind::Split(_) => {
                    element.children().iter().for_each(|child| code.element(child));
                }
            }
            element.transitions.iter().for_each(|transition| code.transition(transition));
        });
    }

    fn transition(&mut self, Transition { on, action }: &Transition<Span>) {
        let (word, exit_status, restart) = match action {
            Action::Next(target) => (id(&target.text), &None, &None),
            Action::End(exit_status) => ("end".to_owned(), exit_status, &None),
            Action::Fail(exit_status) => ("fail".to_owned(), exit_status, &None),
            Action::Stop { exit_status, restart } => ("stop".to_owned(), exit_status, restart),
        };
        let restart = restart.iter().map(|target| format!("restart = {}", id(&target.text)));
        let arguments = exit_status.iter().map(value).chain(restart).collect::<Vec<_>>().join(", ");
        let action = if arguments.is_empty() { word } else { format!("{word}({arguments})") };
        match on {
            Pattern::Glob(on) => self.line(format!("on {:?} => {action},", on.text), on.at),
            Pattern::Variant(on) => self.line(format!("on {} => {action},", on.text), on.at),
        }
    }

    fn step(&mut self, step: &Step<Span>) {
        self.setting("start_limit", &step.start_limit);
        self.setting("allow_start_if_complete", &step.allow_start_if_complete);
        self.own_properties(&step.properties);
        self.listeners(&step.listeners);
        step.batchlet.iter().for_each(|one| self.choice("batchlet: ", one, Self::artifact));
        self.entry("reader", &step.reader);
        self.entry("processor", &step.processors);
        self.entry("writer", step.writer.iter().flat_map(Writer::artifacts));
        self.setting("chunk", &step.chunk);
        self.setting("time_limit", &step.time_limit);
        self.entry("checkpoint", &step.checkpoint);
        self.filter("skip", &step.skip);
        self.filter("retry", &step.retry);
        self.filter("no_rollback", &step.no_rollback);
        if let Some(partition) = &step.partition {
            self.block("partition: {", None, "},", |code| code.partition(partition));
        }
    }

    fn filter(&mut self, key: &str, filter: &Option<Filter<Span>>) {
        let Some(filter) = filter else { return };
        self.block(format!("{key}: {{"), filter.at, "},", |code| {
            code.list("on", &filter.on, Self::class);
            code.list("except", &filter.except, Self::class);
            code.setting("limit", &filter.limit);
        });
    }

    fn partition(&mut self, partition: &Partition<Span>) {
        self.entry("mapper", &partition.mapper);
        self.setting("partitions", &partition.partitions);
        self.setting("threads", &partition.threads);
        if !partition.properties.is_empty() {
            self.block("properties: {", None, "},", |code| {
                for one in &partition.properties {
                    let head = format!("{}:", value(&one.index));
                    code.properties(&head, Some(one.index.source().at), &one.properties);
                }
            });
        }
        self.entry("collector", &partition.collector);
        self.entry("analyzer", &partition.analyzer);
        self.entry("reducer", &partition.reducer);
    }

    fn listeners(&mut self, listeners: &[Choice<Artifact<Span>, Span>]) {
        self.list("listeners", listeners, Self::artifact);
    }

    fn list<T>(&mut self, key: &str, choices: &[Choice<T, Span>], print: fn(&mut Self, &str, &T)) {
        if !choices.is_empty() {
            self.block(format!("{key}: ["), None, "],", |code| {
                choices.iter().for_each(|choice| code.choice("", choice, print));
            });
        }
    }

    fn choice<T>(
        &mut self,
        before: &str,
        choice: &Choice<T, Span>,
        print: fn(&mut Self, &str, &T),
    ) {
        match choice {
            Choice::Fixed(only) => print(self, before, only),
            Choice::Match { value: picks, arms } => {
                let open = format!("{before}match {} {{", value(picks));
                self.block(open, picks.source().at, "},", |code| {
                    for (text, option) in arms {
                        let text = text.as_ref().map(|text| format!("{:?}", text.text));
                        print(code, &format!("{} => ", text.as_deref().unwrap_or("_")), option);
                    }
                });
            }
        }
    }

    fn class(&mut self, before: &str, class: &At<Span>) {
        self.line(format!("{before}{},", class.text), class.at);
    }

    fn entry<'a>(&mut self, key: &str, artifact: impl IntoIterator<Item = &'a Artifact<Span>>) {
        artifact.into_iter().for_each(|artifact| self.artifact(&format!("{key}: "), artifact));
    }

    fn artifact(&mut self, before: &str, Artifact { name, properties }: &Artifact<Span>) {
        if properties.is_empty() {
            self.class(before, name);
        } else {
            self.properties(&format!("{before}{}", name.text), Some(name.at), properties);
        }
    }

    fn own_properties(&mut self, properties: &[Property<Span>]) {
        if !properties.is_empty() {
            self.properties("properties:", None, properties);
        }
    }

    fn properties(&mut self, head: &str, from: Option<Span>, properties: &[Property<Span>]) {
        self.block(format!("{head} {{"), from, "},", |code| {
            for Property { name, value: given } in properties {
                code.line(format!("{:?}: {},", name.text, value(given)), name.at);
            }
        });
    }

    fn setting(&mut self, key: &str, setting: &Option<Value<Span>>) {
        if let Some(setting) = setting {
            self.line(format!("{key}: {},", value(setting)), setting.source().at);
        }
    }
}
