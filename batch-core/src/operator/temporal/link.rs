//! Where Temporal is, and the connection to it.

use std::fmt;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use temporalio_client::tonic::IntoRequest;
use temporalio_client::{Client, ClientOptions, Connection, ConnectionOptions, TlsOptions};
use temporalio_common::envconfig::load_client_config_profile;
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeNamespaceRequest;

use crate::Result;
use crate::database::{Database, Dialect, mask_passwords};

const CONNECT_WITHIN: Duration = Duration::from_secs(10);

/// A Temporal service, and a task queue on it.
///
/// The namespace, TLS and the API key come from Temporal's own settings: its configuration file,
/// and variables such as `TEMPORAL_NAMESPACE`, `TEMPORAL_TLS` and `TEMPORAL_API_KEY`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Temporal {
    address: String,
    task_queue: String,
}

impl Temporal {
    /// The service at `host:port`, or at an `http:` or `https:` URL, and its task queue `batch`.
    pub fn new(address: impl Into<String>) -> Self {
        Self { address: address.into(), task_queue: "batch".to_owned() }
    }

    /// Names the task queue. All of its workers must have the same jobs and the same repository.
    pub fn task_queue(self, name: impl Into<String>) -> Self {
        Self { task_queue: name.into(), ..self }
    }
}

/// A service's settings, once they have been checked.
pub(crate) struct Link {
    options: ConnectionOptions,
    namespace: String,
    pub(crate) task_queue: String,
    /// How long a silent worker keeps its partition.
    pub(crate) lease: Duration,
    shown: String,
}

impl Link {
    pub(crate) fn new(temporal: Temporal, repository: &Database, lease: Duration) -> Result<Self> {
        ensure!(
            repository.dialect() != Dialect::Sqlite,
            "workers cannot share the SQLite repository {repository}; with Temporal, give `--db` a \
             PostgreSQL or MySQL URL"
        );
        let Temporal { address, task_queue } = temporal;
        ensure!(!task_queue.trim().is_empty(), "the task queue needs a name");
        let shown = format!("Temporal at {}", mask_passwords(&address));
        let unfit = |why: &dyn fmt::Display| anyhow!("the settings for {shown} are wrong: {why}");
        let mut profile =
            load_client_config_profile(Default::default(), None).map_err(|error| unfit(&error))?;
        profile.address = Some(address);
        let namespace = profile.namespace.take().unwrap_or_else(|| "default".to_owned());
        let mut options = ConnectionOptions::try_from(profile).map_err(|error| unfit(&error))?;
        match options.target.scheme() {
            "https" => drop(options.tls_options.get_or_insert_with(TlsOptions::default)),
            // The URL would win, and the API key would travel in the clear.
            "http" => ensure!(
                options.tls_options.is_none(),
                "{shown} has no TLS, which an API key or the TLS settings ask for; use `https:`, \
                 or set TEMPORAL_TLS=false"
            ),
            _ => return Err(unfit(&"give `host:port`, or an `http:` or `https:` URL")),
        }
        Ok(Self { options, namespace, task_queue, lease, shown })
    }

    /// Connects, under a name that Temporal shows, and makes sure of the namespace.
    pub(crate) async fn connect(&self, identity: String) -> Result<Client> {
        let mut options = self.options.clone();
        options.identity = identity;
        let connection = tokio::time::timeout(CONNECT_WITHIN, Connection::connect(options)).await;
        let connection = connection
            .map_err(|_| anyhow!("it has not answered in {} s", CONNECT_WITHIN.as_secs()))
            // The client's own text is a dump of its causes.
            .and_then(|it| it.map_err(|error| root_cause(error.into())))
            .with_context(|| format!("cannot reach {self}"))?;

        let namespace = self.namespace.clone();
        let request = DescribeNamespaceRequest { namespace, ..Default::default() }.into_request();
        if let Err(status) = connection.workflow_service().describe_namespace(request).await {
            let refusal = format!("cannot use the namespace `{}` of {self}", self.namespace);
            return Err(anyhow!("{}", status.message()).context(refusal));
        }
        Ok(Client::new(connection, ClientOptions::new(self.namespace.clone()).build())?)
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)
    }
}

fn root_cause(error: crate::Error) -> crate::Error {
    anyhow!("{}", error.root_cause())
}

/// `pid@host`, as Temporal's SDKs name a process.
pub(crate) fn this_process() -> String {
    format!("{}@{}", std::process::id(), gethostname::gethostname().to_string_lossy())
}
