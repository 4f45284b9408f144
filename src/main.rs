//! The `draftfit` command.

fn main() -> std::process::ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    reuse_freed_memory();
    draftfit::cli::run()
}

/// An analysis makes and drops many lists of a few megabytes. By default glibc gives each back to the system at once,
/// and getting the pages again takes a tenth of the time on a large log.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn reuse_freed_memory() {
    // SAFETY: no other thread is running yet, and a setting that is refused changes nothing.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TOP_PAD, 16 << 20);
    }
}
