//! A step: its work, its settings and its partitions.

use batch_model::{Artifact, At, Choice, Filter, Partition, Step, Value, Writer};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;

use super::artifact::probe;
use super::{Expander, forbid, optional};
use crate::class::Class;
use crate::syntax::{at, at_name, mentions};

impl<'a> Expander<'a> {
    /// Statements that leave the step's plan in `__step`, and its level in `__level`.
    pub(super) fn step(self, step: &'a Step<TokenStream>) -> TokenStream {
        let mapper = step.partition.as_ref().and_then(|partition| partition.mapper.as_ref());
        let inside = Self { mapper: mapper.map(|mapper| &mapper.name.at), ..self };
        let start_limit = self.setting("start_limit", "Count", step.start_limit.as_ref());
        let again =
            self.setting("allow_start_if_complete", "Flag", step.allow_start_if_complete.as_ref());
        let level = inside.level(step.partition.is_some(), &step.properties);
        let database =
            step.database.as_ref().map_or(quote!(__private::None), |it| self.database(it));
        let partition =
            optional(step.partition.as_ref().map(|partition| self.partitioning(partition, inside)));
        let work = match (&step.batchlet, &step.reader, &step.writer) {
            (Some(batchlet), ..) => inside.batchlet(step, batchlet),
            (None, Some(reader), Some(writer)) => inside.chunk(step, reader, writer),
            _ => quote!(::core::unreachable!()),
        };
        quote! {
            let __start_limit: __private::Option<u64> = #start_limit;
            let __again = #again == __private::Some(true);
            #level
            let __step = __private::StepPlan {
                properties: __level.own_properties(),
                start_limit: __start_limit.filter(|limit| *limit > 0),
                allow_start_if_complete: __again,
                database: #database,
                partition: #partition,
                work: #work,
            };
        }
    }

    /// An `Option` of the URL. Only Rust code can give `None`, which is the repository's.
    fn database(self, value: &Value<TokenStream>) -> TokenStream {
        let (source, url, uses) = match value {
            Value::Template(At { text, .. }) => {
                let url = quote!(__private::Some(__scope.template(#text)?.unwrap_or_default()));
                (text.clone(), url, Vec::new())
            }
            Value::Code(At { at: code, .. }) => {
                let url = quote_spanned!(at(code)=> __private::Text::optional(#code)?);
                let parameters = self.job.parameters.iter();
                let used = parameters.filter(|it| mentions(code, &it.ident.unraw().to_string()));
                let uses = used.map(|it| &it.name.text).collect();
                (code.to_string(), self.evaluate(code, &url, &quote!(__private::None)), uses)
            }
        };
        quote!({ let __url = #url; __scope.database(#source, &[#(#uses),*], __url)? })
    }

    fn batchlet(
        self,
        step: &Step<TokenStream>,
        batchlet: &Choice<Artifact<TokenStream>, TokenStream>,
    ) -> TokenStream {
        let batchlet = self.choice(batchlet, None, |batchlet| self.in_role("IsBatchlet", batchlet));
        let listeners = step.listeners.iter().map(|choice| {
            self.choice(choice, None, |listener| {
                let problem = "has no `before_step` or `after_step`, so on a batchlet's step";
                let (check, probe) =
                    (self.placed(listener, quote!(__hooks.watches.step), problem), probe(listener));
                let factory = self.in_role("IsStepListener", listener);
quote!({ #check __private::ListenerPlan { factory: #factory, watches: #probe::HOOKS.watches } })
            })
        });
        quote!(__private::Work::batchlet(__private::BatchletPlan { batchlet: #batchlet, listeners: ::std::vec![#(#listeners),*] }))
    }

    /// `__read` is the type of the reader's items, and `__items` that of the latest stage's.
    fn chunk(
        self,
        step: &Step<TokenStream>,
        reader: &Artifact<TokenStream>,
        writer: &Writer<TokenStream>,
    ) -> TokenStream {
        let reader = self.in_role("IsReader", reader);
        let mut processors =
            step.processors.iter().map(|processor| self.joined("IsProcessor", processor));
        let first = processors
            .next()
            .unwrap_or_else(|| quote!((__private::pass_through(__items), __items)));
        let writer = self.writer(writer);
        let listeners = step.listeners.iter().map(|choice| {
            self.choice(choice, None, |listener| {
                let heard = quote!(__hooks.watches.step || __hooks.chunk);
                let (check, probe) = (
                    self.placed(listener, heard, "has only hooks of a job, so on a step"),
                    probe(listener),
                );
                let recipe = self.recipe(listener);
let factory = quote_spanned!(at_name(&listener.name.at)=> __private::Listening(#recipe, __read, __items).join());
quote!({ #check __private::ListenerPlan { factory: #factory, watches: #probe::HOOKS.watches } })
            })
        });
        let rejects = optional(step.rejects.as_ref().map(|rejects| {
            let joined = self.joined("IsWriter", rejects);
            quote!({ let __items = __private::REJECTS; __private::rejects((#joined).0) })
        }));
        let algorithm = self.optional_role("IsAlgorithm", step.checkpoint.as_ref());
        let concurrent = step.concurrency.as_ref().map(
            |value| quote_spanned!(at(&value.source().at)=> __private::concurrent(&__processor)),
        );
        let (concurrent, settings, checks) =
            (optional(concurrent), self.chunk_settings(step), self.check_processors(step));
        quote!({
            #checks
            let (__reader, __read) = __private::begin(#reader);
            let __items = __read;
            let (__processor, __items) = #first;
            #(
                let (__next, __items) = #processors;
                let __processor = __private::pair(__processor, __next);
            )*
            __private::Work::chunk(__private::ChunkPlan {
                concurrent: #concurrent,
                reader: __reader,
                processor: __processor,
                writer: #writer,
                rejects: #rejects,
                algorithm: #algorithm,
                listeners: ::std::vec![#(#listeners),*],
                settings: __level.chunk_settings(|__scope| __private::Ok(#settings))?,
                clone_input: __read.cloner(),
            })
        })
    }

    fn optional_role(self, role: &str, artifact: Option<&Artifact<TokenStream>>) -> TokenStream {
        optional(artifact.map(|artifact| self.in_role(role, artifact)))
    }

    /// A factory that takes `__items`, and the items that it yields.
    fn joined(self, role: &str, artifact: &Artifact<TokenStream>) -> TokenStream {
        let stage = self.in_role(role, artifact);
        quote_spanned!(at_name(&artifact.name.at)=> __private::Joint(#stage, __items).join())
    }

    fn writer(self, writer: &Writer<TokenStream>) -> TokenStream {
        let pair = |[first, second]: &[Writer<TokenStream>; 2]| {
            let (first, second) = (self.writer(first), self.writer(second));
            quote!(__private::pair(#first, #second))
        };
        match writer {
            Writer::One(artifact) => {
                let joined = self.joined("IsWriter", artifact);
                quote!((#joined).0)
            }
            Writer::Both(writers) => pair(writers),
            Writer::Route(At { at: code, .. }, writers) => {
                let writers = pair(writers);
                let capture =
                    matches!(syn::parse2(code.clone()), Ok(syn::ExprClosure { capture: None, .. }))
                        .then(|| quote!(move));
                let route =
                    quote_spanned!(at(code)=> __private::route(__items, #writers, #capture #code));
                Self { mapper: None, ..self }.evaluate(code, &route, &quote!())
            }
        }
    }

    /// Refuses a processor that cannot do what the rest of its step asks of it.
    fn check_processors(self, step: &Step<TokenStream>) -> TokenStream {
        let mut checks = TokenStream::new();
        for processor in step.processors.iter().filter(|_| step.concurrency.is_some()) {
            let (At { text: name, at }, probe) = (&processor.name, probe(processor));
            let message = format!(
                "`{name}` has `#[tx]` or a checkpoint, so it cannot run with `concurrency`"
            );
            checks.extend(forbid(
                at_name(at),
                &quote!(#probe::USES_TRANSACTION || #probe::KEEPS_STATE),
                &message,
            ));
        }
        if let Some(first) = step.processors.first() {
            let retries_in_place =
                step.retry.is_some() && (self.strict() || step.no_rollback.is_some());
            let listeners = step.listeners.iter().flat_map(Choice::options).map(probe);
            let (At { text: name, at }, probe) = (&first.name, probe(first));
            let lost = quote! {
                (#retries_in_place #(|| #listeners::HOOKS.watches.inputs)*) && #probe::CONSUMES_INPUT && !#probe::INPUT_CLONES
            };
            let need = if retries_in_place { "a retry" } else { "a listener" };
            let message = format!(
                "{need} needs the item after `{name}` has consumed it; let the processor take `&In`, or derive `Clone` for the item"
            );
            checks.extend(forbid(at_name(at), &lost, &message));
        }
        checks
    }

    fn chunk_settings(self, step: &Step<TokenStream>) -> TokenStream {
        let of =
            |filter: &Option<Filter<_>>, name, kind, get: fn(&Filter<_>) -> &Option<Value<_>>| {
                self.setting(name, kind, filter.as_ref().and_then(|filter| get(filter).as_ref()))
            };
        let items = self.setting("chunk", "Count", step.chunk.as_ref());
        let time_limit = self.setting("time_limit", "Time", step.time_limit.as_ref());
        let concurrency = self.setting("concurrency", "Count", step.concurrency.as_ref());
        let skip_limit = of(&step.skip, "skip limit", "Count", |filter| &filter.limit);
        let retry_limit = of(&step.retry, "retry limit", "Count", |filter| &filter.limit);
        let backoff = of(&step.retry, "backoff", "Time", |filter| &filter.backoff);
        let [skip, retry, no_rollback] =
            [&step.skip, &step.retry, &step.no_rollback].map(|filter| self.filter(filter.as_ref()));
        // A limit that turns out to be `None` must not mean that any number of records may be dropped.
        let skip_limit = if self.strict() {
            quote!(__private::Option::or(#skip_limit, __private::Some(0)))
        } else {
            skip_limit
        };
        quote!(__private::ChunkSettings {
            items: #items,
            time_limit: __private::Option::<::core::time::Duration>::filter(#time_limit, |limit| !limit.is_zero()),
            skip: #skip,
            skip_limit: #skip_limit,
            retry: #retry,
            retry_limit: #retry_limit,
            backoff: #backoff,
            no_rollback: #no_rollback,
            concurrency: #concurrency,
        })
    }

    fn filter(self, filter: Option<&Filter<TokenStream>>) -> TokenStream {
        let Some(filter) = filter else { return quote!(::core::default::Default::default()) };
        let class = |source: &At<TokenStream>| {
            let distance =
                syn::parse2(source.at.clone()).map_or_default(|class: Class| class.distance());
            self.evaluate(
                &source.at,
                &quote!(__private::class(move |__error| #distance)),
                &quote!(__private::None),
            )
        };
        let [on, except] = [&filter.on, &filter.except].map(|choices| {
            let classes = choices
                .iter()
                .map(|choice| self.choice(choice, Some(quote!(__private::None)), class));
            quote!(::std::vec![#(#classes),*])
        });
        quote!(__private::filter(#on, #except))
    }

    fn partitioning(self, partition: &Partition<TokenStream>, inside: Self) -> TokenStream {
        let mapper = partition.mapper.as_ref().map(|mapper| self.in_role("IsMapper", mapper));
        let mapper = mapper.unwrap_or_else(|| {
            let count = self.setting("partitions", "Count", partition.partitions.as_ref());
            let indexes = partition.properties.iter().map(|one| self.setting("partition", "Count", Some(&one.index)));
            let lists = partition.properties.iter().map(|one| self.definitions(&one.properties));
            quote!(__private::fixed_plan(#count, ::std::vec![#((#indexes, __level.list(#lists)?)),*])?)
        });
        let threads = self.setting("threads", "Count", partition.threads.as_ref());
        let collector = inside.optional_role("IsCollector", partition.collector.as_ref());
        let analyzer = self.optional_role("IsAnalyzer", partition.analyzer.as_ref());
        let reducer = self.optional_role("IsReducer", partition.reducer.as_ref());
        let exchange = partition.collector.as_ref().zip(partition.analyzer.as_ref());
        let agreement = exchange.map(|(collector, analyzer)| {
            let (collector, analyzer) = (&collector.name.at, &analyzer.name.at);
            quote_spanned! {at_name(analyzer)=>
                __private::Exchange::<#collector, #analyzer>(::core::marker::PhantomData).sides().agree();
            }
        });
        quote!(__private::Partitioning {
            mapper: #mapper,
            threads: __private::Option::and_then(#threads, ::core::num::NonZeroUsize::new),
            collector: #collector,
            analyzer: { #agreement #analyzer },
            reducer: #reducer,
        })
    }
}
