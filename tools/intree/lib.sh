# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Building and booting a kernel that has fjq built in.  Source it, and call enter.

# shellcheck source=tools/vm/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../vm/lib.sh"

here=$top/tools/intree
mapfile -t series <"$here/series"

# enter NAME: from now on, work in that directory of the cache, and keep other runs out.
enter() {
	local work

	need make gcc flex bison bc perl patch rsync busybox cpio
	source_dir=$("$vm/kernel" source)
	work=$cache/$1/$(key <<<"$source_dir")
	lock "$work"
	cd "$work" || exit
}

# update_source [PATCH]...: make ./linux the kernel's source with fjq and just those patches.
#
# It is made of links to the source's files, so the changes are made to copies in ./changed.
# rsync then replaces the files that differ, links included, and make rebuilds only those.
update_source() {
	local file

	if [ ! -d linux ]; then
		rm -rf linux.new
		cp -al "$source_dir" linux.new 2>/dev/null || cp -a "$source_dir/." linux.new
		mv linux.new linux
	fi
	# A file that an earlier patch changed, and today's do not, must be restored.
	touch touched
	printf '%s\n' drivers/misc/{Makefile,Kconfig} >>touched
	sed -n 's|^--- a/||p' "$here"/*.patch >>touched
	sort -uo touched touched
	rm -rf changed
	rsync -r --files-from=touched "$source_dir/" changed
	"$top/tools/packaging/add-to-kernel" changed >/dev/null
	for file; do
		step "applying $file, which is for Linux 7.3," patch -d changed -p1 --forward \
			--batch --no-backup-if-mismatch -i "$here/$file"
	done
	rsync -r --checksum changed/ linux
	for file in drivers/misc/fjq include/linux/fjq; do
		rsync -r --checksum --delete "changed/$file/" "linux/$file"
	done
}

# build DIR ARCH TARGETS FRAGMENT...: build ./linux in DIR, with those of tools/vm/configs.
build() {
	local make=(env -u MAKEFLAGS make -C linux O="$PWD/$1" ARCH="$2" -j"$(nproc)") lost targets

	(cd "$vm/configs" && grep -h ^CONFIG_ "${@:4}") >"$1.wanted"
	step "configuring the kernel" "${make[@]}" KCONFIG_ALLCONFIG="$PWD/$1.wanted" allnoconfig
	if lost=$(grep -Fxvf "$1/.config" "$1.wanted"); then
		die "the kernel cannot be configured with: $lost"
	fi
	read -ra targets <<<"$3"
	step "building the kernel" "${make[@]}" "${targets[@]}"
}

# new_root INIT: start the guest's files in ./root.
new_root() {
	rm -rf root
	mkdir -p root/bin
	cp "$1" root/init
	add_programs busybox
}

# add_programs NAME...: the host's, with their libraries.
add_programs() {
	local name path

	for name; do
		path=$(command -v "$name")
		cp "$path" root/bin
		{ ldd "$path" 2>/dev/null || true; } |
			awk '{ for (i = 1; i <= NF; i++) if ($i ~ /^\//) print $i }' |
			xargs -r cp --parents -t root
	done
}

# compile NAME: NAME.c of this directory, for the guest.
compile() {
	step "building $1" gcc -O2 -Wall -static -o "root/bin/$1" "$here/$1.c"
}

pack_root() {
	(cd root && find -L . | cpio -oL --quiet -H newc -R 0:0) >initramfs
}

# A guest's console goes to NAME.log, and its second serial line to NAME.out.  It says
# "guest: finished" on the console at its end, which a warning keeps it from reaching.
STRICT='panic=-1 panic_on_warn=1 oops=panic printk.devkmsg=on'

# check_log NAME
check_log() {
	local trouble='BUG:|Oops|Kernel panic|rcu: INFO|Call Trace'

	if grep -aE -m1 -B20 -A100 "$trouble" "$1.log" >&2; then
		die "the kernel warned or oopsed: see $PWD/$1.log"
	elif ! grep -aq 'guest: finished' "$1.log"; then
		tail -n 40 "$1.out" "$1.log" >&2
		die "the guest did not finish: see $PWD/$1.log"
	fi
}

# boot_qemu NAME IMAGE ARGUMENTS OPTION...
boot_qemu() {
	local machine=(-accel "tcg,thread=multi" -cpu Nehalem)

	need qemu-system-x86_64
	! have_kvm || machine=(-accel kvm -cpu host)
	step "running the guest whose log is $PWD/$1.log" \
		timeout --foreground "${TIMEOUT:-600}" qemu-system-x86_64 "${machine[@]}" \
		-nodefaults -display none -nic none -no-reboot -kernel "$2" -initrd initramfs \
		-serial "file:$1.log" -serial "file:$1.out" -append "console=ttyS0 $STRICT $3" "${@:4}"
	check_log "$1"
}

# boot_uml NAME IMAGE ARGUMENT...
#
# UML polls its lines, so they must be pipes.  At its end it signals its whole process group.
boot_uml() {
	say "running the guest whose log is $PWD/$1.log"
	{
		# shellcheck disable=SC2086
		timeout --foreground -s KILL "${TIMEOUT:-600}" setsid "$2" seccomp=on uml_dir="$PWD" \
			initrd=initramfs con=null con0=null,fd:1 ssl=null ssl1=null,fd:3 $STRICT \
			"${@:3}" </dev/null 3>&1 >&4 2>&4 | cat >"$1.out"
	} 4>&1 | cat >"$1.log" || true
	check_log "$1"
}
