# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Swap on dm-crypt, so that reclaim waits for fjq.

# shellcheck source=tools/intree/guest/checks.sh
. /checks.sh

SWAP_MIB=120
EXCESS_MIB=32

plan 3

rm -r /images
# A RAM disk would otherwise take a page for each one that is swapped out.
dd if=/dev/zero of="$data" bs=1M count=$SWAP_MIB conv=fsync status=none
crypt_table "$data" $SWAP_MIB | dmsetup create volume
mkswap /dev/mapper/volume >/dev/null
swapon /dev/mapper/volume

free=$(awk '$1 == "MemFree:" { print int($2 / 1024) }' /proc/meminfo)
is 'a program that needs more memory than there is keeps its data' \
	"$(counting items swap $((free + EXCESS_MIB)))" 'intact on fjq'
is 'much of which came back from the disk' \
	"$(awk -v pages=$((EXCESS_MIB * 128)) '$1 == "pswpin" { print ($2 >= pages) }' /proc/vmstat)" 1
is 'the swap can be taken away' \
	"$(swapoff /dev/mapper/volume && dmsetup remove volume && echo gone)" gone
