# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Usage: packaging.sh CHECKOUT
# What the Makefile and dkms.conf make of a kernel, on mock kernels, and what they install.
# It runs on the host.

# shellcheck source=tools/selftests/guest/lib.sh
. "${0%/*}/guest/lib.sh"

plan 9

top=$1
kernel=$(mktemp -d)
trap 'rm -r "$kernel"' EXIT
unset MAKEFLAGS LLVM

# dkms_says VARIABLE
dkms_says() {
	kernel_source_dir=$kernel bash -c '. "$0" && echo "${!1}"' "$top/dkms.conf" "$1"
}

# shellcheck disable=SC2016
echo 'modules: ; @echo "LLVM=$(LLVM)"' >"$kernel/Makefile"
echo CONFIG_CC_IS_GCC=y >"$kernel/.config"
is 'make uses gcc for a kernel that gcc built' "$(make -sC "$top" module KDIR="$kernel")" LLVM=
echo CONFIG_CC_IS_CLANG=y >"$kernel/.config"
is 'and clang for one that clang built' "$(make -sC "$top" module KDIR="$kernel")" LLVM=1
is 'or the clang that it is told' "$(make -sC "$top" module KDIR="$kernel" LLVM=-19)" LLVM=-19
matches 'DKMS uses clang too' "$(dkms_says 'MAKE[0]')" '* LLVM=1'
is 'DKMS skips kernels before 6.1' \
	"$(printf '%s\n' 4.19.0-27 5.10.0-32 5.16.1 6.0.12 6.1.0-9 6.12.1+deb12 7.3.8 10.0 |
		grep -E "$(dkms_says BUILD_EXCLUSIVE_KERNEL)" | xargs)" \
	'6.1.0-9 6.12.1+deb12 7.3.8 10.0'

version=$("$top/tools/packaging/version")
make -sC "$top" install-dkms DESTDIR="$kernel"
source=$kernel/usr/src/fjq-$version
is "DKMS gets the module's version" "$(sed -n 's/^PACKAGE_VERSION=//p' "$source/dkms.conf")" "$version"
is 'and the changelog begins with it' \
	"$(grep -Em1 '^[0-9]+\.[0-9]+\.[0-9]+$' "$top/Documentation/changelog.rst")" "$version"
is 'DKMS gets every header' "$(diff -r "$top/include" "$source/include" && echo all)" all
"$source/tools/packaging/devel-files" add "$kernel" "$kernel/.config"
is 'and passes them on to dependent modules' \
	"$(diff -r "$top/include" "$kernel/fjq/include" && echo all)" all
