# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The samples on a file of 1 GiB.  Emulated, it takes minutes.

# shellcheck source=tools/selftests/guest/bpf_lib.sh
. "${0%/*}/bpf_lib.sh"

size=1073741824
text='a needle'

plan 4

head -c 1048573 /dev/urandom >block
while cat block; do :; done 2>/dev/null | head -c $size >large
lines=$(by_wc large)
is 'lines agrees with wc -l, on every CPU' "$(everywhere lines.bpf.o large && cat out)" "$lines"
is 'and on lent threads' "$(fjqctl bpf lines.bpf.o large)" "$lines"
is 'search finds nothing, on every CPU' "$(everywhere search.bpf.o text="$text" large && cat out)" \
	"$(by_grep "$text" large)"
plant large $((size - 131075)) "$text"
plant large $((size - 8)) "$text"
is 'search agrees with grep -b' "$(fjqctl bpf search.bpf.o text="$text" large)" \
	"$(by_grep "$text" large)"
