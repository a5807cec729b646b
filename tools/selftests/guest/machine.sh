# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The rig gives the machine that it was asked for: 7.3, four CPUs on two nodes, and overlayfs.

# shellcheck source=tools/selftests/guest/lib.sh
. "${0%/*}/lib.sh"

plan 4

matches 'the kernel' "$(uname -r)" '7.3.*'
is 'the nodes' "$(cat /sys/devices/system/node/node*/cpulist | xargs)" '0-1 2-3'
is 'both have memory' "$(cat /sys/devices/system/node/has_memory)" 0-1
is 'the filesystems' "$(awk '$2 ~ /^\/(mnt|root|tmp)$/ { print $3 }' /proc/mounts | xargs)" \
	'ext4 overlay overlay'
