# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Build this checkout for a test kernel.  Kbuild puts objects beside their sources,
# so each kernel gets a copy of them in the cache, and the checkout stays clean.

builds=$cache/build/$(key <<<"$top")

# mirror_tree FROM TO: copy the sources that differ, and drop those that are gone.
mirror_tree() {
	mkdir -p "$2"
	rsync -rL --checksum --delete --exclude={'.*','*.o','*.ko','*.mod','*.mod.c'} \
		--exclude={'*.gcno',Module.symvers,modules.order} "$1/" "$2"
}

# use_kernel NAME: set $kernel_dir, and $out and $tree, which this shell then holds locked.
# With $FJQ_VARIANT set, the objects are kept apart.  The variant "gcov" counts lines.
use_kernel() {
	kernel_name=$1
	kernel_dir=$("$vm/kernel" "$1")
	out=$builds/${kernel_dir##*/}${FJQ_VARIANT:+-$FJQ_VARIANT}
	tree=$out/tree
	need make gcc rsync
	lock "$out"
	mirror_tree "$top" "$tree"
}

# kbuild DIR ARG...
kbuild() {
	local flags=-I$tree/include arch=x86_64 extra=()

	[[ $kernel_name != uml* ]] || arch=um
	[[ $kernel_name != *-debug ]] || flags+=" -DCONFIG_FJQ_RACE_DELAYS"
	# Debug information doubles the time, and its BTF form needs pahole.
	[[ $kernel_name != stock-* ]] || extra=(KCFLAGS=-g0 CONFIG_DEBUG_INFO_BTF_MODULES=)
	[ "$kernel_name" != stock-7.3 ] || extra+=(CC="$vm/older-gcc")
	[ "${FJQ_VARIANT:-}" != gcov ] || extra=(GCOV_PROFILE=y)
	# "make lint" judges the warnings on these, and its objects then serve the tests too.
	[[ ! $kernel_name =~ ^(uml|stock-6.*)$ ]] || extra+=(W=1)
	env -u MAKEFLAGS make -s -C "$kernel_dir/build" -j"$(nproc)" ARCH=$arch M="$1" \
		KCPPFLAGS="$flags" "${extra[@]}" "${@:2}"
}

# kbuild_client DIR ARG...
kbuild_client() {
	# Kbuild does not notice when fjq's symbol versions change.
	[ "$1/Module.symvers" -nt "$tree/Module.symvers" ] || rm -f "$1/Module.symvers"
	kbuild "$@" CONFIG_FJQ_KUNIT_TEST=m CONFIG_FJQ_DEV=y \
		KBUILD_EXTRA_SYMBOLS="$tree/Module.symvers" modules
}

build_fjq() {
	step "building fjq.ko for $kernel_name" kbuild "$tree" modules
}

# build_module DIR: an outside module.  Prints where its objects are.
build_module() {
	local from dir

	from=$(realpath "$1")
	if [[ $from == "$top"/* ]]; then
		dir=$tree${from#"$top"}
	fi
	if [[ ! -d ${dir:-} || $dir == *' '* ]]; then
		dir=$out/outside-$(key <<<"$from")
		mirror_tree "$from" "$dir"
	fi
	step "building $1 for $kernel_name" kbuild_client "$dir"
	echo "$dir"
}

# build_bpf SOURCE OBJECT [FLAG]...
# The BPF target has no <asm/types.h> of its own, so it borrows the host's.
build_bpf() {
	need clang gcc
	clang -O2 -g -target bpf -Wall -I"$top/tools/libfjq" -I"$top/include/uapi" \
		-idirafter "/usr/include/$(gcc -print-multiarch)" "${@:3}" \
		-c "$(realpath -- "$1")" -o "$2" || die "$1 does not compile"
}

# build_tools TARGET...: static programs, in $builds/tools.
build_tools() (
	lock "$builds/tools"
	step "building $*" env -u MAKEFLAGS make -C "$top/tools" -j"$(nproc)" O="$builds/tools" \
		LDFLAGS=-static "${@/#/$builds/tools/}"
)
