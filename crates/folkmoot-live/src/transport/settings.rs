//! Zenoh's configuration. Its defaults would scout by multicast, listen on every interface and admit anyone.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::certificates::Credentials;
use crate::config::Config;
use crate::protocol::MOST_BYTES;

/// How long a peer may be mute before its link is closed and dialled anew, in milliseconds.
const LEASE: u64 = 2000;

/// The key under which one agent writes to another.
pub fn key(from: usize, to: usize) -> String {
    format!("folkmoot/{from}/{to}")
}

/// The whole configuration of one agent's session.
pub fn settings(config: &Config, credentials: &Credentials) -> Value {
    let [authority, certificate, own_key] = [
        &credentials.authority,
        &credentials.certificate,
        &credentials.key,
    ]
    .map(|pem| BASE64_STANDARD.encode(pem));
    let dialled: Vec<String> = config
        .peers
        .iter()
        .filter_map(|peer| Some(format!("tls/{}", peer.dial.as_ref()?)))
        .collect();
    json!({
        "mode": "peer",
        "listen": { "endpoints": [format!("tls/{}", config.listen)], "exit_on_failure": true, "timeout_ms": 0 },
        "connect": {
            "endpoints": dialled,
            "exit_on_failure": false,
            "timeout_ms": -1,
            "retry": { "period_init_ms": 50, "period_max_ms": 500, "period_increase_factor": 1.5 },
        },
        "open": { "return_conditions": { "connect_scouted": false, "declares": false } },
        "scouting": { "multicast": { "enabled": false }, "gossip": { "enabled": false } },
        "adminspace": { "enabled": false },
        "transport": {
            "unicast": {
                "open_timeout": 2 * LEASE,
                "accept_timeout": 2 * LEASE,
                "max_sessions": 2 * config.peers.len() + 16,
                "qos": { "enabled": false },
            },
            "link": {
                "protocols": ["tls"],
                "tx": { "lease": LEASE, "queue": { "size": { "data": 8 } } },
                "rx": { "max_message_size": 2 * MOST_BYTES },
                "tls": {
                    "root_ca_certificate_base64": authority,
                    "listen_certificate_base64": certificate,
                    "listen_private_key_base64": own_key,
                    "connect_certificate_base64": certificate,
                    "connect_private_key_base64": own_key,
                    "enable_mtls": true,
                    "verify_name_on_connect": true,
                    "close_link_on_expiration": true,
                },
            },
        },
        "access_control": access_control(config),
    })
}

/// Each peer's certificate may write its own key to this agent, and read this agent's key to it. Nothing else passes.
fn access_control(config: &Config) -> Value {
    let (mut rules, mut subjects, mut policies) = (Vec::new(), Vec::new(), Vec::new());
    // An agent alone is its own subject, since Zenoh takes no empty list.
    let numbers = config
        .peers
        .iter()
        .map(|peer| peer.number)
        .chain(config.peers.is_empty().then_some(config.number));
    for number in numbers {
        let (subject, inward, outward) = (
            config.common_name(number),
            key(number, config.number),
            key(config.number, number),
        );
        let allowed = [
            ("put", "ingress", &inward),
            ("declare_subscriber", "egress", &inward),
            ("put", "egress", &outward),
            ("declare_subscriber", "ingress", &outward),
        ];
        let ids = allowed.map(|(message, flow, key)| {
            let id = format!("{number} {message} {flow}");
            rules.push(json!({ "id": id, "permission": "allow", "messages": [message], "flows": [flow], "key_exprs": [key] }));
            id
        });
        subjects.push(json!({ "id": subject, "cert_common_names": [subject] }));
        policies.push(json!({ "rules": ids, "subjects": [subject] }));
    }
    json!({ "enabled": true, "default_permission": "deny", "rules": rules, "subjects": subjects, "policies": policies })
}
