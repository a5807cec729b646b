# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Unload fjq and scan for leaks, if the kernel can.

[ -e /sys/kernel/debug/kmemleak ] || exit 0
rmmod fjq
# An object is reported once it is five seconds old, and unchanged between two scans.
echo scan >/sys/kernel/debug/kmemleak
sleep 6
echo scan >/sys/kernel/debug/kmemleak
# kmemleak's own notice is too mild for the console, which is what the rig reads.
if grep -m 60 . /sys/kernel/debug/kmemleak >&2; then
	echo '<2>fjq-vm: memory leaks' >/dev/kmsg
fi
insmod /fjq.ko
