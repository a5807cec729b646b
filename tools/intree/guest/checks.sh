# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# What the tests of the storage patches share.

# shellcheck source=tools/selftests/guest/lib.sh
. /tap.sh
# shellcheck source=tools/intree/guest/disks.sh
. /disks.sh

# shellcheck disable=SC2034
EIO='*Input/output error*'

use fjq
echo '+cpu +memory +io' >/sys/fs/cgroup/cgroup.subtree_control

sum() {
	md5sum | cut -c1-32
}

# outcome FILE [OPERAND]...: the sum of all that a reader is given, and the error that ends it.
outcome() {
	local file=$1

	shift
	{
		dd if="$file" bs=1M status=none "$@" 2>/tmp/complaint | sum
		sed 's/.*: //' /tmp/complaint
	} | xargs
}

# alike TITLE PATTERN COMMAND...: it prints the same on both paths, and something like PATTERN.
alike() {
	local title=$1 pattern=$2 stock

	shift 2
	use stock
	stock=$("$@")
	use fjq
	# shellcheck disable=SC2254
	case $stock in
	$pattern) is "$title" "$("$@")" "$stock" ;;
	*) matches "$title, on the stock path" "$stock" "$pattern" ;;
	esac
}

# differs COUNTER VALUE
differs() {
	[ "$(cat "$switch/$1")" != "$2" ]
}

# counting items|loops|pipelines COMMAND...: what it prints, and whether it gave fjq any of those.
counting() {
	local counter=$1 before output

	shift
	before=$(cat "$switch/$counter")
	output=$("$@")
	if differs "$counter" "$before"; then
		echo "$output on fjq"
	else
		echo "$output alone"
	fi
}

# within CGROUP COMMAND...
within() (
	echo 0 >"/sys/fs/cgroup/$1/cgroup.procs" && shift && "$@"
)

# The quota of "limited/child" is its parent's.  "free" has the cpu controller, but no quota.
make_cgroups() (
	cd /sys/fs/cgroup || exit
	mkdir free limited limited/child small
	echo +cpu >limited/cgroup.subtree_control
	echo '80000 100000' >limited/cpu.max
	echo 8M >small/memory.max
)

# spoil DEVICE BLOCK
spoil() {
	yes | dd of="$1" bs=4096 seek="$2" count=1 iflag=fullblock conv=notrunc,fsync status=none
}

# faulty BLOCK error|hold: make /dev/mapper/faulty, which is the data disk but for that block.
faulty() {
	local at=$(($1 * 8)) target=error

	[ "$2" = error ] || target="delay $data $at 3600000"
	dmsetup create faulty <<-EOF
		0 $at linear $data 0
		$at 8 $target
		$((at + 8)) $(($(blockdev --getsz "$data") - at - 8)) linear $data $((at + 8))
	EOF
}

held() {
	dmsetup status faulty | grep -q 'delay [1-9]'
}

# retable NAME TARGET: put that in the place of the device's table, which is destroyed.
retable() {
	dmsetup load "$1" --table "0 $(blockdev --getsz "/dev/mapper/$1") $2" &&
		dmsetup resume --nolockfs "$1"
}

# Suspending a delay target lets its reads go.
let_go() {
	retable faulty "linear $data 0"
}

# remove_under_load NAME OPERANDS...: each OPERANDS is for a dd that repeats until it fails.
remove_under_load() (
	name=$1
	shift
	before=$(cat "$switch/items")
	for operands; do
		# shellcheck disable=SC2086
		while dd $operands bs=1M count="$mib" 2>/dev/null; do :; done &
	done
	soon differs items "$before" && echo loaded
	retable "$name" error
	wait
	dmsetup remove "$name" && echo removed
)
