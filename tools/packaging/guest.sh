# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The steps of tools/packaging/test that run in the Debian guest.

set -euo pipefail
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin
# Or udevadm would do nothing in a chroot.
export SYSTEMD_IGNORE_CHROOT=1
trap 'echo "failed: $BASH_COMMAND"; tail -n 40 /tmp/log' ERR
set -E

quietly() {
	"$@" >/tmp/log 2>&1
}

# Every file and group, but for the records that dpkg and dkms keep of their own.
inventory() {
	find /etc /usr /var/lib ! -type d ! -path '/var/lib/dpkg/*' ! -name 'mok.*' ! -name '*-' | sort
	find /etc /usr /var/lib -name '*fjq*'
	cut -d: -f1 /etc/group
}

use_it() {
	modprobe fjq
	udevadm settle
	usermod -aG fjq member
	[ "$(su member -c 'fjqctl verity /bin/bash')" = "$(fsverity digest /bin/bash)" ]
	echo "ok a member of the group digests a file"
	[[ $(su stranger -c 'fjqctl verity /bin/bash' 2>&1 || true) == *'no permission'* ]]
	echo "ok anyone else is refused"

	rm -rf /tmp/tutorial
	mkdir /tmp/tutorial
	git -C /given/fjq.git archive HEAD:tools/samples client digest.c | tar -C /tmp/tutorial -x
	cd /tmp/tutorial/client
	quietly make
	dmesg --clear
	insmod fjq_client.ko
	[[ $(dmesg) == *'78498 primes'* ]]
	echo "ok the tutorial's module builds and runs"
	# shellcheck disable=SC2046
	cc ../digest.c $(pkg-config --cflags --libs libfjq)
	[ "$(./a.out '')" = "$(: >empty && fsverity digest --compact empty)" ]
	echo "ok a program builds against libfjq and runs"
	cd /
	rmmod fjq_client fjq
}

nothing_is_left() {
	inventory | diff /tmp/before -
	echo "ok nothing is left behind"
}

/lib/systemd/systemd-udevd --daemon 2>/dev/null
useradd member
useradd stranger
inventory >/tmp/before

echo "# the packages"
quietly dpkg -i /given/*.deb
[[ $(dkms status) == *installed* ]]
echo "ok DKMS builds"
use_it
quietly dpkg --purge fjq-dkms fjqctl libfjq1 libfjq-dev
nothing_is_left

echo "# make install"
git clone -q file:///given/fjq.git /tmp/fjq
quietly make -C /tmp/fjq -j"$(nproc)"
quietly make -C /tmp/fjq install
use_it
quietly make -C /tmp/fjq uninstall
nothing_is_left
