//! A server's process. None outlives draftfit, however that ends.
//!
//! The server runs in a process group of its own, with all its workers. A second copy of draftfit, the guard, holds a pipe
//! from the first, and ends that group when the pipe closes. On Linux the kernel also signals the server when its parent dies.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, PipeReader, Read};
use std::process::{self, Child, ExitCode, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::command::Command;

/// The first argument of the copies of draftfit that start a server and guard it.
const LAUNCH: &str = "--launch-server";
const GUARD: &str = "--guard-server";
/// How long a server has to free its GPU before it is killed.
const GRACE: Duration = Duration::from_secs(10);
pub(super) const POLL: Duration = Duration::from_millis(20);
const LOG_LINES: usize = 15;
const LONGEST_LINE: u64 = 64 << 10;

pub(super) struct Server {
    process: Child,
    guard: Child,
    /// Only its end is kept, and only in memory: a log may hold keys and prompts.
    log: Arc<Mutex<VecDeque<String>>>,
    reader: JoinHandle<()>,
}

impl Server {
    pub fn start(command: &Command) -> io::Result<Self> {
        let (variables, words) = command.parts();
        let (output, input) = io::pipe()?;
        let mut launcher = own_copy(LAUNCH)?;
        launcher.args(words).envs(variables.iter().filter_map(|it| it.split_once('=')));
        let mut process = launcher.stdin(Stdio::null()).stdout(input.try_clone()?).stderr(input).spawn()?;
        let guard = own_copy(GUARD)?
            .arg(process.id().to_string())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        let guard = guard.inspect_err(|_| drop(process.kill()))?;
        let log = Arc::default();
        let reader = thread::spawn({
            let log = Arc::clone(&log);
            move || keep_end(output, &log)
        });
        Ok(Self { process, guard, log, reader })
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.process.try_wait().ok().flatten()
    }

    /// Returns when the server and its workers are gone.
    pub fn stop(&mut self) {
        drop(self.guard.stdin.take());
        // The guard waits for the group to be empty, which it is not until the server has been reaped here.
        while self.guard.try_wait().is_ok_and(|status| status.is_none()) {
            self.exit_status();
            thread::sleep(POLL);
        }
        // Someone may have killed the guard.
        if !self.guard.wait().is_ok_and(|status| status.success()) && self.exit_status().is_none() {
            system::end_group(self.process.id() as i32);
        }
        let _ = self.process.kill();
        let _ = self.process.wait();
    }

    pub fn into_log(mut self) -> Vec<String> {
        self.stop();
        // A worker that left the group may hold the pipe open for good.
        let until = Instant::now() + Duration::from_secs(1);
        while !self.reader.is_finished() && Instant::now() < until {
            thread::sleep(POLL);
        }
        self.log.lock().unwrap_or_else(PoisonError::into_inner).drain(..).collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
    }
}

fn keep_end(output: PipeReader, log: &Mutex<VecDeque<String>>) {
    let (mut output, mut line) = (BufReader::new(output), Vec::new());
    while output.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
        let text = String::from_utf8_lossy(&line);
        // A progress bar writes over its own line.
        let shown = text.trim_end().rsplit('\r').next().unwrap_or_default();
        let mut log = log.lock().unwrap_or_else(PoisonError::into_inner);
        log.extend((!shown.is_empty()).then(|| shown.to_owned()));
        if log.len() > LOG_LINES {
            log.pop_front();
        }
        line.clear();
    }
}

/// In a process group of its own, which Ctrl-C does not reach.
fn own_copy(role: &str) -> io::Result<process::Command> {
    let mut command = process::Command::new(std::env::current_exe()?);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command.arg(role);
    Ok(command)
}

/// Does the work of such a copy, if this process is one.
pub(crate) fn run_as_helper() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(1);
    match (arguments.next()?.to_str()?, arguments.next()?) {
        (LAUNCH, program) => {
            let cause = system::become_server(process::Command::new(&program).args(arguments));
            eprintln!("cannot run {}: {cause}", program.display());
            Some(ExitCode::from(127))
        }
        (GUARD, group) => {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            system::end_group(group.to_str()?.parse().ok()?);
            Some(ExitCode::SUCCESS)
        }
        _ => None,
    }
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
mod system {
    use std::os::unix::process::CommandExt;

    use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

    use super::{GRACE, Instant, POLL, io, process, thread};

    pub fn become_server(command: &mut process::Command) -> io::Error {
        #[cfg(target_os = "linux")]
        let _ = rustix::process::set_parent_process_death_signal(Some(Signal::TERM));
        command.exec()
    }

    pub fn end_group(id: i32) {
        // To signal group 1 would be to signal every process.
        let Some(group) = Pid::from_raw(id.max(0)).filter(|_| id > 1) else { return };
        let (_, until) = (kill_process_group(group, Signal::TERM), Instant::now() + GRACE);
        while test_kill_process_group(group).is_ok() {
            if Instant::now() > until {
                let _ = kill_process_group(group, Signal::KILL);
                return;
            }
            thread::sleep(POLL);
        }
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
mod system {
    use super::{io, process};

    pub fn become_server(_: &mut process::Command) -> io::Error {
        io::Error::other("`tune` needs Linux or macOS, where it can stop a server's workers")
    }

    pub fn end_group(_: i32) {}
}
