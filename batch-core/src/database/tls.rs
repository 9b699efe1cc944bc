//! Verified TLS for a server on another machine, unless its URL says otherwise.
//!
//! Left alone, libpq takes any certificate or none, and MariaDB's library may not try TLS at all.

use std::net::IpAddr;

use super::Dialect;

const POSTGRES: &str = "sslmode=verify-full";
const MYSQL: &str = "ssl_mode=verify_identity";

/// The option to add to a URL, given its `user:password@hosts/name` and its own options.
pub(super) fn default_option(
    dialect: Dialect,
    address: &str,
    options: &[&str],
) -> Option<&'static str> {
    let option = |key| options.iter().rev().find_map(|it| it.strip_prefix(key)?.strip_prefix('='));
    let authority = address.split('/').next().unwrap_or_default();
    let hosts = authority.rsplit('@').next().unwrap_or_default();
    if dialect != Dialect::Postgres {
        return (option("ssl_mode").is_none() && !are_local(hosts)).then_some(MYSQL);
    }
    let setting = |given: Option<&str>, variable| {
        given
            .map(str::to_owned)
            .or_else(|| std::env::var(variable).ok())
            .filter(|it| !it.is_empty())
    };
    let named = Some(hosts).filter(|hosts| !hosts.is_empty() && !hosts.starts_with(':'));
    let hosts = setting(option("hostaddr"), "PGHOSTADDR")
        .or_else(|| setting(option("host").or(named), "PGHOST"))?;
    (setting(option("sslmode"), "PGSSLMODE").is_none() && !are_local(&hosts)).then_some(POSTGRES)
}

/// Whether each `host:port` of a list is loopback, or the folder of a socket.
fn are_local(hosts: &str) -> bool {
    hosts.split(',').all(|host| {
        let name = host.rsplit_once(':').map_or(host, |(name, _)| name);
        let is_socket = ["/", "%2F", "%2f"].iter().any(|start| host.starts_with(start));
        is_socket || host.is_empty() || is_loopback(host) || is_loopback(name)
    })
}

/// Whether a host's name or address stands for this machine, without asking a resolver.
pub(crate) fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost")
        || address.is_ok_and(|it| it.to_canonical().is_loopback())
}

/// What to add to a driver's error if the verification of this URL's server caused it.
pub(super) fn advice(url: &str, error: &str) -> &'static str {
    if !["SSL", "TLS", "certificate"].iter().any(|word| error.contains(word)) {
        ""
    } else if url.contains(POSTGRES) {
        "\nTLS is verified: name the server's authority with `sslrootcert=FILE` in the URL, or \
         choose another `sslmode` there"
    } else if url.contains(MYSQL) {
        "\nTLS is verified: name the server's authority with `ssl_ca=FILE` in the URL, or choose \
         another `ssl_mode` there"
    } else {
        ""
    }
}
