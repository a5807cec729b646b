# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash

# shellcheck source=tools/intree/guest/checks.sh
. /checks.sh

large=$(sum </images/large)
middle=$(cat /images/ext4.middle)

# fresh DEVICE COMMAND...: on a new filesystem.  DEVICE is the data disk, or leads to it.
fresh() {
	put /images/ext4 "$data"
	mount -t ext4 -o nodelalloc "$1" /mnt || return
	shift
	"$@"
	umount /mnt
}

# digest [OPTION]...: as the fsverity program works it out.
digest() {
	fsverity digest "$@" /images/large | cut -d' ' -f1
}

# enabled [OPTION]...: the digest that the kernel works out, or its complaint.
# shellcheck disable=SC2120
enabled() {
	fsverity enable "$@" /mnt/large 2>&1 && fsverity measure /mnt/large | cut -d' ' -f1
}

# The kernel checks what it reads against the tree that was written.
read_back() {
	mount -t ext4 "$data" /mnt || return
	outcome /mnt/large
	umount /mnt
}

# Root could still write the tree, to the reserved blocks.
on_a_full_disk() {
	chown 65534 /mnt /mnt/large
	dmesg -c >/dev/null
	as_nobody 'dd if=/dev/zero of=/mnt/filler bs=64k; fsverity enable /mnt/large' 2>/dev/null
	dmesg | grep -o 'Error .* writing Merkle tree block .*'
}

killed() {
	local enabler

	dmesg -c >/dev/null
	fsverity enable /mnt/large &
	enabler=$!
	soon held
	kill -KILL $enabler
	let_go
	wait $enabler
	dmesg | grep -o 'Error .* building Merkle tree'
	enabled
}

plan 12
make_cgroups

for options in --hash-alg=sha256 '--hash-alg=sha512 --salt=5a17' --block-size=1024; do
	# shellcheck disable=SC2086
	is "$options: the digest is fsverity's" \
		"$(counting pipelines fresh "$data" enabled $options)" "$(digest $options) on fjq"
	is 'and the file reads back through its tree' "$(read_back)" "$large"
done
use stock
is "the stock path's digest is too" "$(counting pipelines fresh "$data" enabled)" "$(digest) alone"
use fjq

is 'an enabler under cpu.max stays in its own thread' \
	"$(counting pipelines fresh "$data" within limited/child enabled)" "$(digest) alone"
is 'one under memory.max gets its digest' "$(fresh "$data" within small enabled)" "$(digest)"

# fs-verity logs ten messages in five seconds at most, so the checks that read them come first.
faulty "$middle" hold
is 'a kill undoes the enabling, which can be done again' \
	"$(fresh /dev/mapper/faulty killed | xargs)" "Error -4 building Merkle tree $(digest)"
dmsetup remove faulty
alike "a user's tree takes no reserved block" 'Error -28 *' fresh "$data" on_a_full_disk

faulty "$middle" error
alike 'an I/O error reaches the enabler' "$EIO" fresh /dev/mapper/faulty enabled
dmsetup remove faulty
