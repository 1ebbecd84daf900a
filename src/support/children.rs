//! Programs that readylint starts end with it, on Ctrl-C too.

use std::process::Child;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

use anyhow::{Result, anyhow};
use signal_hook::consts::{SIGINT, SIGTERM};

static IDLE: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(AtomicBool::new(true)));
static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// While this lives, Ctrl-C only sets `is_interrupted`, so that its owner can stop a program and remove its files.
pub(crate) struct Interruptible;

impl Interruptible {
    pub(crate) fn start() -> Result<Self> {
        static REGISTERED: OnceLock<std::io::Result<()>> = OnceLock::new();
        let register = |signal| {
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&IDLE))?;
            signal_hook::flag::register(signal, Arc::clone(&INTERRUPTED)).map(drop)
        };
        let registered = REGISTERED.get_or_init(|| [SIGINT, SIGTERM].into_iter().try_for_each(register));
        registered.as_ref().map_err(|error| anyhow!("cannot watch for Ctrl-C: {error}"))?;
        IDLE.store(false, Ordering::SeqCst);
        Ok(Self)
    }
}

impl Drop for Interruptible {
    fn drop(&mut self) {
        IDLE.store(true, Ordering::SeqCst);
    }
}

pub(crate) fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::SeqCst)
}

/// Each of these fails only where nothing is left to end.
pub(crate) fn end_with_children(child: &mut Child) {
    #[cfg(unix)]
    let _ = rustix::process::kill_process_group(rustix::process::Pid::from_child(child), rustix::process::Signal::KILL);
    #[cfg(windows)]
    let _ = std::process::Command::new("taskkill").args(["/F", "/T", "/PID", &child.id().to_string()]).output();
    let _ = child.kill().and_then(|()| child.wait());
}
