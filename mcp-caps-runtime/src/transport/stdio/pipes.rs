//! Taking the process's standard input and output for the protocol alone.

use std::{
    fs::File,
    io,
    sync::atomic::{AtomicBool, Ordering},
};

pub(super) use system::wait_for_hang_up;

/// The only handles that still reach the client. Child processes do not inherit them.
pub(crate) struct Pipes {
    pub(super) input: File,
    pub(super) output: File,
}

impl Pipes {
    /// Afterwards the process's stdout leads to stderr, and its stdin is empty.
    pub fn take() -> io::Result<Self> {
        static IS_TAKEN: AtomicBool = AtomicBool::new(false);
        if IS_TAKEN.swap(true, Ordering::SeqCst) {
            return Err(io::Error::other("standard input and output can be served only once"));
        }
        system::take()
    }
}

#[cfg(unix)]
mod system {
    use std::{
        fs::File,
        io,
        os::fd::{AsFd, AsRawFd},
    };

    use super::Pipes;

    pub fn take() -> io::Result<Pipes> {
        let input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        let null = File::open("/dev/null")?;
        // SAFETY: std cannot replace a standard stream or change a pipe's mode. These calls touch
        // no memory, and every descriptor is open and stays so.
        unsafe {
            checked(libc::dup2(null.as_raw_fd(), libc::STDIN_FILENO))?;
            checked(libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO))?;
            // A parent may hand down non-blocking pipes, which our threads would spin on.
            for pipe in [input.as_raw_fd(), output.as_raw_fd()] {
                let mode = checked(libc::fcntl(pipe, libc::F_GETFL))?;
                checked(libc::fcntl(pipe, libc::F_SETFL, mode & !libc::O_NONBLOCK))?;
            }
        }
        Ok(Pipes { input, output })
    }

    /// Waits until no one is left to read `output`; `false` if that cannot be told.
    pub fn wait_for_hang_up(output: &File) -> bool {
        let mut watched = libc::pollfd { fd: output.as_raw_fd(), events: 0, revents: 0 };
        loop {
            // SAFETY: std has no `poll`. The pointer is to one live `pollfd`.
            match checked(unsafe { libc::poll(&raw mut watched, 1, -1) }) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => return watched.revents & (libc::POLLERR | libc::POLLHUP) != 0,
            }
        }
    }

    fn checked(status: libc::c_int) -> io::Result<libc::c_int> {
        if status < 0 { Err(io::Error::last_os_error()) } else { Ok(status) }
    }
}

#[cfg(windows)]
mod system {
    use std::{
        fs::File,
        io,
        os::windows::io::{AsHandle, AsRawHandle, IntoRawHandle, RawHandle},
    };

    use super::Pipes;

    const STD_INPUT_HANDLE: u32 = -10_i32 as u32;
    const STD_OUTPUT_HANDLE: u32 = -11_i32 as u32;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn SetStdHandle(which: u32, handle: RawHandle) -> i32;
    }

    pub fn take() -> io::Result<Pipes> {
        let input = File::from(io::stdin().as_handle().try_clone_to_owned()?);
        let output = File::from(io::stdout().as_handle().try_clone_to_owned()?);
        let null = File::open("NUL")?.into_raw_handle();
        for (which, handle) in
            [(STD_INPUT_HANDLE, null), (STD_OUTPUT_HANDLE, io::stderr().as_raw_handle())]
        {
            // SAFETY: std cannot replace a standard stream. Both handles stay open until the process ends.
            if unsafe { SetStdHandle(which, handle) } == 0 {
                return Err(io::Error::last_os_error());
            }
        }
        Ok(Pipes { input, output })
    }

    /// Windows tells of a closed pipe only at the next write.
    pub fn wait_for_hang_up(_: &File) -> bool {
        false
    }
}
