# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Prints CASE,CONTENDER,MEASURE,VALUE.  $rounds and $paths come from the kernel's command line.

set -e
# shellcheck source=tools/intree/guest/disks.sh
. /disks.sh

cpus=$(nproc)
volume=/dev/mapper/volume
ext4_mib=$(($(cat /images/ext4.blocks) / 256))
ext4=/dev/ram0 ext4_hash=/dev/ram1 encrypted=/dev/ram2 scratch=/dev/ram3
gzip=/dev/ram4 xz=/dev/ram5 zstd=/dev/ram6 encrypted_zstd=/dev/ram7

# warm CASE ARGUMENT...: time a run of ../load.c.
warm() {
	local name=$path-$1 times

	shift
	times=$(load "$@")
	echo "$name,$contender,ns,${times% *}"
	echo "$name,$contender,cpu,${times#* }"
}

cold() {
	echo 3 >/proc/sys/vm/drop_caches
	warm "$@"
}

# busy COMMAND...: beside a program that spins on each CPU.
busy() {
	local cpu hogs=

	for cpu in $(seq 0 $((cpus - 1))); do
		taskset -c "$cpu" sh -c 'while :; do :; done' &
		hogs="$hogs $!"
	done
	"$@"
	# shellcheck disable=SC2086
	kill $hogs
	wait
}

bench_squashfs() {
	mount_squashfs $zstd
	if [ "$cpus" = 1 ]; then
		cold one-cpu read /mnt/large "$mib"
		umount /mnt
		return
	fi
	cold zstd read /mnt/large "$mib"
	cold random random /mnt/large "$mib" $((mib * 4))
	cold tree tree /mnt/tree
	cold each -e read /mnt/large "$mib"
	busy cold busy read /mnt/large "$mib"
	umount /mnt
	mount_squashfs $gzip
	cold gzip read /mnt/large "$mib"
	umount /mnt
	mount_squashfs $xz
	cold xz read /mnt/large "$mib"
	umount /mnt
	crypt_table $encrypted_zstd "$mib" | dmsetup create --readonly volume
	mount_squashfs $volume
	cold on-dm-crypt read /mnt/large "$mib"
	umount /mnt
	dmsetup remove volume
}

# copies COUNT: cut the large file into new ones in /mnt/new, which are clean and cached.
copies() {
	local n size=$(((mib << 8) / $1 << 12))

	rm -rf /mnt/new
	sync
	mkdir /mnt/new
	for n in $(seq 0 $(($1 - 1))); do
		dd if=/images/large of="/mnt/new/$n" bs=$size skip="$n" count=1 conv=fsync status=none
	done
}

bench_fsverity() {
	put /images/ext4 $scratch
	mount -t ext4 $scratch /mnt
	copies 1
	if [ "$cpus" = 1 ]; then
		warm one-cpu verity /mnt/new
		umount /mnt
		return
	fi
	warm cached verity /mnt/new
	copies 1
	cold cold verity /mnt/new
	copies "$cpus"
	warm each -e verity /mnt/new
	copies 1
	busy warm busy verity /mnt/new
	rm -r /mnt/new
	sync
	cold tree verity /mnt/tree
	umount /mnt

	crypt_table $encrypted $ext4_mib | dmsetup create volume
	mount -t ext4 $volume /mnt
	dd if=/images/large of=/mnt/new bs=1M count=$((mib / 3)) conv=fsync status=none
	cold on-dm-crypt verity /mnt/new
	rm /mnt/new
	umount /mnt
	dmsetup remove volume
}

# The cases that dm-verity and dm-crypt share.
read_volume() {
	if [ "$cpus" = 1 ]; then
		cold one-cpu read $volume "$mib"
		cold one-cpu-4k direct-4k $volume 4
		return
	fi
	cold buffered read $volume "$mib"
	cold direct-1m direct-1m $volume "$mib"
	cold direct-4k direct-4k $volume 4
	cold random random $volume "$mib" 1024
	cold each -e read $volume "$mib"
	busy cold busy read $volume "$mib"
	mount -t ext4 -o ro $volume /mnt
	cold tree tree /mnt/tree
	umount /mnt
}

bench_dm_verity() {
	verity_table ext4 $ext4 $ext4_hash | dmsetup create --readonly volume
	read_volume
	dmsetup remove volume
}

bench_dm_crypt() {
	crypt_table $encrypted $ext4_mib | dmsetup create --readonly volume
	read_volume
	dmsetup remove volume
	[ "$cpus" != 1 ] || return 0
	crypt_table $scratch "$mib" | dmsetup create volume
	cold write write $volume "$mib"
	cold write-4k write-4k $volume 4
	dmsetup remove volume
}

put /images/gzip $gzip
put /images/xz $xz
put /images/zstd $zstd
put /images/ext4 $ext4
put /images/ext4 $scratch
put /images/ext4.hash $ext4_hash
crypt_table $encrypted $ext4_mib | dmsetup create volume
put /images/ext4 $volume
dmsetup remove volume
crypt_table $encrypted_zstd "$mib" | dmsetup create volume
put /images/zstd $volume
dmsetup remove volume
# The host finds UML's memory when it is first touched, which would slow the first contender.
mount -t ramfs ramfs /mnt
echo 3 >/proc/sys/vm/drop_caches
dd if=/dev/zero of=/mnt/zeros bs=1M status=none \
	count=$(($(awk '/^MemFree/ { print $2 }' /proc/meminfo) / 1024 - 32))
umount /mnt

order='stock fjq unbound in-turn'
for _ in $(seq "${rounds:?}"); do
	for path in $(echo "${paths:?}" | tr , ' '); do
		for each in $order; do
			use "$each"
			"bench_$(echo "$path" | tr - _)"
		done
	done
	order="${order#* } ${order%% *}"
done
