"""The messages between the front, the zygote and a run, and the limits that both sides know."""

import struct

# A run's input is a file in memory, as in `python program.py < input`, and its outputs are pipes.
# Jobs and reports pass over a socket, which has the highest number so that it is in no one's way.
STDIN, STDOUT, STDERR = range(3)
OPEN_FILES = 64
CHANNEL = OPEN_FILES - 1

MIB = 1024 * 1024
CODE_LIMIT = MIB
VALUE_LIMIT = 64 * 1024
# On each of: the input with its files, standard output, and the files and figures that come back.
# It leaves a contest's 16 MiB room for line ends.
DATA_LIMIT = 17 * MIB
SCRATCH_BYTES, SCRATCH_ENTRIES = 64 * MIB, 1024

# A job is this header, then the program in UTF-8. The header has seconds, bytes of memory, bytes
# of program, and three flags: it is part of a session; report `result`; show the last expression.
JOB_HEADER = struct.Struct("dQI???")

# A report is its length, then parts that each follow their own length. The parts are the status,
# the exit status, the kind and text of `result`, the exception's name and message, a line that
# explains the failure, and then any figures.
LENGTH = struct.Struct("I")
REPORT_TEXTS = 7
FIGURE_LIMIT = 32
REPORT_LIMIT = DATA_LIMIT + MIB
# The kind of a `result` that cannot be sent.
OMITTED = "omitted"

# At the time limit, this real-time signal has a run flush its output before it is killed.
FLUSH_SIGNAL = 63

# Front and zygote exchange packets of a verb, a process id and a number:
#   READY  zygote only; the number is the Landlock ABI in use.
#   FORK   the request carries the run's four descriptors, then its scratch folder if it has one.
#          The reply has the process id, or 0 and an errno. The request may name a killed run, to
#          be reaped without a reply. Its number is 1 under load, when a run does not rehearse.
#   REAP   the request names a killed run; the reply has its wait status.
PACKET = struct.Struct("cii")
READY, FORK, REAP = b"Y", b"F", b"R"


def pack_report(parts: list[bytes]) -> bytes:
    """Joins the parts of a report into the bytes that a run sends."""
    body = b"".join([LENGTH.pack(len(part)) + part for part in parts])
    return LENGTH.pack(len(body)) + body
