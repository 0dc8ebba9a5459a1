//! Two faults of Zenoh's TLS link that its configuration cannot mend.

#![allow(
    unsafe_code,
    reason = "the environment and the sockets are the only way in"
)]

/// Puts all of Zenoh's tasks on one thread. Its TLS link reads and writes one `rustls` stream from two threads with
/// no common lock (eclipse-zenoh/zenoh#2557), which crashes a busy agent within seconds.
pub(super) fn confine_to_one_thread() {
    const RUNTIME: &str = "(app: (worker_threads: 1), acc: (handover: app), tx: (handover: app), \
                           rx: (handover: app), net: (handover: app))";
    static DONE: std::sync::Once = std::sync::Once::new();
    // SAFETY: only C code that reads the environment at this moment could race with it, and an agent has no
    // other thread yet.
    DONE.call_once(|| unsafe { std::env::set_var("ZENOH_RUNTIME", RUNTIME) });
}

/// Clears `SO_LINGER`, which Zenoh sets to 10 s. With it, closing a link that was cut blocks Zenoh's thread, and so
/// every other link. A cut link is closed only after its lease, so call this several times a lease.
pub(super) fn stop_lingering() {
    #[cfg(unix)]
    for entry in std::fs::read_dir("/dev/fd").into_iter().flatten().flatten() {
        let Some(number) = entry
            .file_name()
            .to_str()
            .and_then(|name| name.parse().ok())
        else {
            continue;
        };
        // SAFETY: only a socket option is read and cleared. If the descriptor has been closed meanwhile, that fails,
        // or reaches another file of this process, on which the option is unset or does not exist.
        let borrowed = unsafe { std::os::fd::BorrowedFd::borrow_raw(number) };
        let socket = socket2::SockRef::from(&borrowed);
        if let Ok(Some(_)) = socket.linger() {
            let _ = socket.set_linger(None);
        }
    }
}
