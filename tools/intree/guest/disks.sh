# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034
# Mounts and tables, for the tests and the benchmark.  ../storage.sh makes /images.

switch=/sys/module/fjq_switch/parameters
mib=$(($(cat /images/large.blocks) / 256))
if [ -e /dev/vda ]; then
	data=/dev/vda hash=/dev/vdb fec=/dev/vdc
else
	data=/dev/ram0 hash=/dev/ram1 fec=/dev/ram2
fi

# use CONTENDER: only while nothing is mounted and there is no table.  See ../switch.patch.
use() {
	contender=$1
	echo "$1" >$switch/contender
}

# put FILE DEVICE
put() {
	dd if="$1" of="$2" bs=1M conv=fsync status=none
}

# The patch changes the default of "threads", so the stock path has to ask for the old one.
mount_squashfs() {
	local options=ro

	[ "$contender" != stock ] || options=ro,threads=single
	mount -t squashfs -o $options "$1" /mnt
}

# verity_table IMAGE DATA HASH [OPTION]...
verity_table() {
	local blocks table

	blocks=$(cat "/images/$1.blocks")
	table="0 $((blocks * 8)) verity 1 $2 $3 4096 4096 $blocks 0 sha256"
	table="$table $(cat "/images/$1.root") 5a17"
	shift 3
	echo "$table ${1:+$# $*}"
}

# crypt_table DEVICE MIB [OPTION]...
crypt_table() {
	local table

	table="0 $(($2 * 2048)) crypt aes-xts-plain64 $(echo key | sha512sum | cut -c1-128) 0 $1 0"
	shift 2
	echo "$table ${1:+$# $*}"
}
