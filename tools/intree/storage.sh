# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The kernels, images and guests that ./paths and ./bench share.

# shellcheck source=tools/intree/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

DISK_MIB=128

# hash_tree FILE BLOCKS: what dm-verity needs to check and to repair that much of FILE.
hash_tree() {
	veritysetup format --no-superblock --salt=5a17 --data-blocks="$2" --fec-device="$1.fec" \
		--fec-roots=2 "$1" "$1.hash" | awk '/^Root hash/ { print $3 }' >"$1.root"
	test -s "$1.root" && echo "$2" >"$1.blocks"
}

# make_images DIR MIB: filesystems of real files, and the host's word on what is in them.
# The large file is half compiler and half source, and has an odd tail beyond MIB.
make_images() (
	local half=$(($2 << 19)) size=$((2 * $2 + 24)) kind

	mkdir -p "$1/files"
	cd "$1" || exit
	{
		head -c $half "$(gcc -print-prog-name=cc1)"
		head -c $((half + 5000)) < <(tar -C "$source_dir" --sort=name -c fs 2>/dev/null)
	} >large
	[ "$(stat -c %s large)" = $((2 * half + 5000)) ] || die "gcc's cc1 is too small"
	cp large files
	{ head -c 1M large; head -c 512K /dev/zero; tail -c 1M large; } >files/sparse
	cp -r "$source_dir/include/uapi" files/tree
	(cd files && find . -type f | LC_ALL=C sort | xargs md5sum | md5sum) >files.md5

	for kind in gzip xz zstd; do
		step "making the $kind image" mksquashfs files $kind -comp $kind -all-root -no-xattrs
	done
	step "making the ext4 image" \
		mkfs.ext4 -q -b 4096 -N 4096 -O verity -d files ext4 ${size}M
	# The filesystem's block that holds the middle of the large file.
	debugfs -R "bmap large $((half / 4096))" ext4 2>/dev/null >ext4.middle
	step "hashing the large file" hash_tree large $(($2 * 256))
	step "hashing the ext4 image" hash_tree ext4 $((size * 256))
	rm -r files
)

# prepare uml|kasan MIB: build that kernel, and a guest whose large file has that size.
prepare() {
	local images

	need mksquashfs mkfs.ext4 debugfs veritysetup dmsetup fsverity setsid
	kernel=$1
	enter paths
	images=images-$2-$(declare -f make_images hash_tree | key)
	if [ ! -d "$images" ]; then
		rm -rf "images-$2-"* images.new
		make_images images.new "$2"
		mv images.new "$images"
	fi

	update_source "${series[@]}" switch.patch
	case $kernel in
	uml) build build-uml um linux base uml fast paths ;;
	kasan) build build-kasan x86_64 bzImage base x86 paths paths-kasan ;;
	esac

	new_root "$here/guest/init"
	add_programs dmsetup fsverity
	compile load
	compile swap
	cp "$here"/guest/*.sh root
	cp "$top/tools/selftests/guest/lib.sh" root/tap.sh
	ln -s "../$images" root/images
	pack_root
}

# run_guest NAME SCRIPT CPUS MIB [VARIABLE=VALUE]...: leave what guest/SCRIPT.sh prints in NAME.out.
run_guest() {
	local arguments=(rootfstype=tmpfs "script=$2" "${@:5}") drives=() n

	if [ "$kernel" = uml ]; then
		boot_uml "$1" build-uml/linux ncpus="$3" mem="$4M" brd.rd_size=$((DISK_MIB << 10)) \
			"${arguments[@]}"
		return
	fi
	for n in 0 1 2; do
		rm -f disk$n
		truncate -s ${DISK_MIB}M disk$n
		drives+=(-drive "file=disk$n,format=raw,if=virtio,cache=unsafe")
	done
	boot_qemu "$1" build-kasan/arch/x86/boot/bzImage "${arguments[*]}" -smp "$3" -m "$4" \
		"${drives[@]}"
}
