"""What the front, the zygote and a run say to each other."""

import struct

# A run's descriptors are four pipes: the job arrives on standard input, and the input after it.
JOB, STDOUT, STDERR, REPORT = range(4)
DESCRIPTORS = 4

# A job is this header (seconds, bytes of memory, bytes of program), then the program in UTF-8.
JOB_HEADER = struct.Struct("dQI")
# A report is "STATUS KIND LENGTH\n", then LENGTH bytes of UTF-8: the value or the error.
REPORT_HEADER_LIMIT = 64

# The limit on each of the code, the two output streams and the value.
TEXT_LIMIT = 64 * 1024
INPUT_LIMIT = 256 * 1024

# Front and zygote exchange packets of a verb, a process id and a number:
#   READY  zygote only; the number is the Landlock ABI in use.
#   FORK   the request carries the pipes; the reply has the process id, or 0 and an errno.
#   REAP   the request names a killed run; the reply has its wait status.
PACKET = struct.Struct("cii")
READY, FORK, REAP = b"Y", b"F", b"R"
