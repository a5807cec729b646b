# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash

# shellcheck source=tools/intree/guest/checks.sh
. /checks.sh

volume=/dev/mapper/volume
whole=$(outcome /images/large count="$mib")

# writing [OPTION]...: the sum of the ciphertext.
writing() {
	dd if=/dev/zero of="$data" bs=1M count="$mib" conv=fsync status=none
	crypt_table "$data" "$mib" "$@" | dmsetup create volume || return
	dd if=/images/large of=$volume bs=1M count="$mib" conv=fsync status=none
	dmsetup remove volume
	outcome "$data" count="$mib"
}

# reading DEVICE [OPTION]...: the outcome of a direct read and of a buffered one.
reading() {
	local device=$1

	shift
	crypt_table "$device" "$mib" "$@" | dmsetup create volume || return
	echo "$(outcome $volume iflag=direct) $(outcome $volume)"
	dmsetup remove volume
}

# both_ways WHERE [OPTION]...: each path reads what the other wrote.
both_ways() {
	local where=$1 title ciphertext

	shift
	title=${*:-no option}
	use stock
	ciphertext=$(writing "$@")
	use fjq
	is "$title: reads what the stock path wrote" "$(counting items reading "$data" "$@")" \
		"$whole $whole $where"
	is "$title: writes the same ciphertext" "$(counting items writing "$@")" "$ciphertext $where"
	use stock
	is "$title: which the stock path reads" "$(reading "$data" "$@")" "$whole $whole"
	use fjq
}

# window SECTORS: with that read-ahead, is a reader of 2 MiB given more than 256 KiB besides?
window() {
	local sectors

	crypt_table "$data" "$mib" | dmsetup create volume
	blockdev --setra "$1" $volume
	dd if=$volume of=/dev/null bs=128K count=16 status=none
	dmsetup suspend volume
	read -r _ _ sectors _ </sys/block/dm-0/stat
	if [ $((sectors / 2)) -gt $((2048 + 256)) ]; then echo wide; else echo narrow; fi
	dmsetup remove volume
}

# sorter [OPTION]...: does the thread that puts writes in order get any?
sorter() {
	local status before

	crypt_table "$data" "$mib" "$@" | dmsetup create volume
	status=$(grep -ls '^Name:.dmcrypt_write' /proc/[0-9]*/status)
	soon grep -q '^State:.*S' "$status"
	before=$(grep ctxt "$status")
	dd if=/images/large of=$volume bs=1M count=2 conv=fsync status=none
	if [ "$(grep ctxt "$status")" = "$before" ]; then echo idle; else echo used; fi
	dmsetup remove volume
}

plan 24

both_ways 'on fjq' sector_size:4096
both_ways 'on fjq' high_priority
both_ways 'on fjq' submit_from_crypt_cpus
both_ways alone same_cpu_crypt
both_ways alone no_read_workqueue no_write_workqueue
both_ways 'on fjq'

is 'writes go through the thread that sorts them, unless the table says not' \
	"$(sorter) $(sorter submit_from_crypt_cpus)" 'used idle'
is 'a sequential reader gets a wider window' "$(window 256)" wide
is 'unless read_ahead_kb was lowered' "$(window 128)" narrow
use stock
is 'or fjq is not used' "$(window 256)" narrow
use fjq

faulty 653 error
alike 'an I/O error reaches the reader' "$EIO$EIO" reading /dev/mapper/faulty
dmsetup remove faulty

crypt_table "$data" "$mib" | dmsetup create volume
reader="if=$volume of=/dev/null iflag=direct"
writer="if=/images/large of=$volume oflag=direct"
is 'a table can be removed under load' \
	"$(remove_under_load volume "$reader" "$reader" "$writer" "$writer" | xargs)" 'loaded removed'
