# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Unload fjq and scan for leaks, if the kernel can.  The rig sees a report in the log.

[ -e /sys/kernel/debug/kmemleak ] || exit 0
rmmod fjq
# An object is reported once it is five seconds old, and unchanged between two scans.
echo scan >/sys/kernel/debug/kmemleak
sleep 6
echo scan >/sys/kernel/debug/kmemleak
head -n 60 /sys/kernel/debug/kmemleak >&2
insmod /fjq.ko
