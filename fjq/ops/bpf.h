/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_BPF_H
#define _FJQ_BPF_H

#ifdef CONFIG_FJQ_BPF
int fjq_bpf_init(void);
void fjq_bpf_exit(void);
#else
static inline int fjq_bpf_init(void) { return 0; }
static inline void fjq_bpf_exit(void) { }
#endif

#endif /* _FJQ_BPF_H */
