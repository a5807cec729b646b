# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash

# shellcheck source=tools/intree/guest/checks.sh
. /checks.sh

large=$(sum </images/large)
files=$(cat /images/files.md5)
# In each image, this block is among the large file's.
middle=128

# mounted DEVICE COMMAND...
mounted() {
	mount_squashfs "$1" || return
	shift
	"$@"
	umount /mnt
}

all_files() (
	cd /mnt && find . -type f | sort | xargs md5sum | md5sum
)

four_readers() (
	for _ in 1 2 3 4; do
		outcome /mnt/large &
	done | uniq -c | xargs
)

# by COMMAND...: read the large file, as started by that.
by() {
	counting items mounted "$data" "$@" md5sum /mnt/large | sed 's|  /mnt/large||'
}

# charged CGROUP: how much that new group reads from the disk, for the large file.
charged() {
	mkdir "/sys/fs/cgroup/$1"
	by within "$1" >/dev/null
	sed -n 's/.*rbytes=\([0-9]*\).*/\1/p' "/sys/fs/cgroup/$1/io.stat"
}

# The last user of the mount is killed while a block that it asked for is on its way.
unmount_under_load() {
	local reader

	mount_squashfs /dev/mapper/faulty
	md5sum /mnt/large &
	reader=$!
	soon held && echo held
	umount -l /mnt
	kill -KILL $reader
	sleep 1
	let_go
	wait $reader
	echo $?
	dmsetup remove faulty && echo removed
}

plan 16
make_cgroups

for kind in zstd xz gzip; do
	put /images/$kind "$data"
	is "$kind: a default mount gives the host's files" \
		"$(counting items mounted "$data" all_files)" "$files on fjq"
done
use stock
is 'so does the stock path' "$(counting items mounted "$data" all_files)" "$files alone"
stock=$(charged stock)
use fjq
is 'four readers of a file agree' "$(mounted "$data" four_readers)" "4 $large"

is "the reader's cgroup is charged for the I/O" "$(charged fjq)" "$stock"
is 'a reader in a cgroup without a quota gets help' "$(by within free)" "$large on fjq"
is 'one under cpu.max stays in its own thread' "$(by within limited/child)" "$large alone"
is 'so does one that is bound to a CPU' "$(by taskset 1)" "$large alone"
matches 'one under memory.max gets its data' "$(by within small)" "$large *"

mount -t squashfs -o ro,threads=single "$data" /mnt
is 'threads=single keeps fjq out' "$(counting items outcome /mnt/large)" "$large alone"
umount /mnt

faulty $middle hold
is 'an unmount waits for readahead' "$(unmount_under_load | xargs)" 'held 137 removed'

faulty $middle error
alike 'an I/O error reaches the reader' "$EIO" mounted /dev/mapper/faulty outcome /mnt/large
dmsetup remove faulty

for kind in gzip xz; do
	put /images/$kind "$data"
	spoil "$data" $middle
	alike "$kind: a corrupt block is an error" "$EIO" mounted "$data" outcome /mnt/large
done
is 'and the blocks behind it can be read' "$(mounted "$data" outcome /mnt/large skip=5)" \
	"$(outcome /images/large skip=5)"
