# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Offsets beyond 32 bits.  Emulated, getting that far takes minutes.

# shellcheck source=tools/selftests/guest/bpf_lib.sh
. "${0%/*}/bpf_lib.sh"

plan 1

plant sparse 0 'one
'
plant sparse 4294967290 'two
three
'
is 'lines on both sides of 4 GiB' "$(fjqctl bpf lines.bpf.o sparse)" 3
