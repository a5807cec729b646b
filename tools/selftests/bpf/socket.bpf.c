// SPDX-License-Identifier: GPL-2.0
/* Has the right name, and the wrong type. */

#include <fjq.bpf.h>

SEC("socket") int fjq_tree(struct __sk_buff *skb)
{
	return 0;
}
